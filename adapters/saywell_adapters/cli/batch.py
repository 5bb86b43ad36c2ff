"""`saywell batch`."""

from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from saywell.engine.batch import assess_batch, read_manifest
from saywell_adapters.cli import _options


@click.command()
@click.argument(
    "manifest", metavar="FILE.jsonl", type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@_options.preset_option
@_options.accent_option
@_options.strictness_option
@_options.first_language_option
@click.option(
    "--jobs", "process_count", type=click.IntRange(1), help="How many processes. [default: one for each core]"
)
def batch(manifest: Path, preset: str | None, process_count: int | None, **options: Any) -> None:
    """Assess many recordings: {"audio": path, "text": ...} on each line in, one result on each line out.

    A line with no "text" is free speech, and may have a "question" or a corrected "transcript".
    A line that cannot be used gives a rejected result, and the run goes on.
    """
    entries = read_manifest(manifest)
    results = assess_batch(entries, preset=preset, process_count=process_count, **options)
    error_count = 0
    for result in tqdm(results, total=len(entries), unit=" recordings"):
        click.echo(result.assessment_json)
        error_count += result.is_internal_error
    if error_count:
        raise click.ClickException(
            f"Saywell itself failed on {error_count} of the lines; their results say why."
        )
