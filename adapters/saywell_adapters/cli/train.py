"""`saywell train`."""

import json
from pathlib import Path
from typing import Any

import click

from saywell.settings import load_settings
from saywell_adapters.cli import _options


@click.command()
@click.argument("names", metavar="COMPONENT...", nargs=-1, required=True)
@_options.add_corpus_options
@_options.preset_option
@click.option(
    "--output",
    "output_directory",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to put each component's weights directory. [default: models, in the data directory]",
)
def train(
    names: tuple[str, ...], preset: str | None, output_directory: Path | None, **corpus_options: Any
) -> None:
    """Retrain components, in the order given. Each one sees the new weights of those before it."""
    from saywell.corpus.corpora import load_corpora
    from saywell.engine.training import train_components

    settings = load_settings()
    weights_directories = train_components(
        names,
        settings,
        load_corpora("train", **corpus_options),
        preset=preset,
        output=output_directory or settings.data_dir / "models",
        data=corpus_options["data"],
    )
    click.echo("Done. To use the new weights, put this in your settings:")
    for name, weights_directory in weights_directories.items():
        click.echo(
            f"\n[components.{name}]\nweights = {json.dumps(str(weights_directory), ensure_ascii=False)}"
        )
