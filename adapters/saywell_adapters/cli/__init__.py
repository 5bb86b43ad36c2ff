"""The `saywell` command. `saywell NAME` is the click command `NAME` in this package's module `NAME`.

Commands are imported lazily. Modules whose names start with `_` are not commands.
"""

import os
import pkgutil
from pathlib import Path
from typing import Any, override

import click


class LazyCommandGroup(click.Group):
    @override
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(
            module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")
        )

    @override
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = pkgutil.resolve_name(f"{__name__}.{cmd_name}:{cmd_name}")
        return command

    @override
    def invoke(self, ctx: click.Context) -> Any:
        # Each assessment uses one core. This must precede the NumPy import, or idle BLAS threads busy-wait.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        from saywell.errors import SaywellError, one_line

        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (SaywellError, OSError) as error:
            raise click.ClickException(one_line(error)) from error


@click.group(cls=LazyCommandGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--config", type=click.Path(path_type=Path), help="A TOML settings file.")
@click.version_option(package_name="saywell")
def main(config: Path | None) -> None:
    """Saywell, an English pronunciation coach."""
    if config:
        # Worker processes inherit the environment, and so load the same file.
        os.environ["SAYWELL_CONFIG"] = str(config.absolute())
