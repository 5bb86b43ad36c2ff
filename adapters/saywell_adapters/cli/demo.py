"""`saywell demo`."""

from pathlib import Path

import click

from saywell.audio import encode_audio
from saywell.engine import Engine
from saywell_adapters.cli import _options
from saywell_adapters.cli._report import format_report

_EXPECTED_TEXT = "I think this ship is cheap."
_SPOKEN_TEXT = "I think{S IH1 NG K} this ship is cheap."


@click.command()
@_options.json_option
@_options.preset_option
@click.option(
    "--save",
    "output_path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Keep the voice note in this file.",
)
def demo(as_json: bool, preset: str | None, output_path: Path | None) -> None:
    """Speak a sentence with one mistake in it, then assess it."""
    engine = Engine(preset=preset)
    click.echo(f'A synthetic voice reads "{_EXPECTED_TEXT}", but says "sink".\n', err=as_json)
    voice_note = encode_audio(engine.speak(_SPOKEN_TEXT))
    if output_path:
        output_path.write_bytes(voice_note)
    assessment = engine.assess(voice_note, _EXPECTED_TEXT)
    click.echo(assessment.to_json() if as_json else format_report(assessment))
