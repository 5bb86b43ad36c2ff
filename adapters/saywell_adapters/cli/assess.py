"""`saywell assess`."""

from pathlib import Path
from typing import Any

import click

from saywell.engine import Engine
from saywell_adapters.cli import _options
from saywell_adapters.cli._report import format_report


@click.command()
@click.argument("audio", type=click.Path(path_type=Path))
@click.argument("text", required=False)
@click.option("--question", metavar="TEXT", help="Free speech: what the speaker was asked.")
@click.option("--transcript", metavar="TEXT", help="Free speech: the corrected transcript, to score again.")
@_options.json_option
@_options.preset_option
@_options.accent_option
@_options.strictness_option
@_options.first_language_option
@click.option(
    "--reference",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A model recording of the text, to compare intonation with.",
)
def assess(audio: Path, text: str | None, as_json: bool, preset: str | None, **options: Any) -> None:
    """Assess a recording of someone reading TEXT or, with no TEXT, speaking freely.

    A rejected recording is a result like any other, and the exit status is 0.
    """
    if not audio.exists():
        raise click.ClickException(f"There is no file {audio}.")
    assessment = Engine(preset=preset).assess(audio, text, **options)
    click.echo(assessment.to_json() if as_json else format_report(assessment))
