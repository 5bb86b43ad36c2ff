"""`saywell backup`."""

import os
import signal
from pathlib import Path

import click


@click.command()
@click.argument("target", metavar="[FILE|DIRECTORY]", type=click.Path(), default=".")
def backup(target: str) -> None:
    """Save the database, recordings and LTI keys in one zip file. The server can go on running."""
    from saywell.operations.backup import create_backup
    from saywell.settings import load_settings

    # Like Ctrl-C, so that the temporary files are deleted.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if target.endswith(("/", os.sep)):
        Path(target).mkdir(mode=0o700, parents=True, exist_ok=True)
    path, manifest = create_backup(load_settings().data_dir, Path(target))
    click.echo(
        f"Saved {manifest.attempts} attempt(s) and {manifest.recordings} recording(s) in {path} "
        f"({path.stat().st_size / 2**20:.1f} MB). It holds personal data and private keys: keep it safe."
    )
