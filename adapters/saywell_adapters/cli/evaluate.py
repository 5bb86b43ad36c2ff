"""`saywell evaluate`."""

from typing import Any

import click
from pydantic_core import to_json
from rich.console import Console
from rich.table import Table

from saywell.engine import Engine
from saywell_adapters.cli import _options

_SECTIONS = (
    "planted",
    "natives",
    "rejection",
    "miscues",
    "agreement",
    "pairs",
    "errors",
    "free",
    "stability",
)
_TARGET_LABELS = {None: "", True: "[green]met", False: "[red]missed"}


@click.command()
@_options.add_corpus_options
@_options.preset_option
@_options.split_option
@_options.limit_option
@click.option(
    "--only",
    "section_names",
    type=click.Choice(_SECTIONS),
    multiple=True,
    help="Just this section. May be repeated.",
)
@_options.json_option
def evaluate(
    preset: str | None,
    split: str,
    limit: int | None,
    section_names: tuple[str, ...],
    as_json: bool,
    **corpus_options: Any,
) -> None:
    """Measure the configuration against Saywell's targets, on held-out speakers."""
    from saywell.corpus.corpora import load_corpora
    from saywell.evaluation.suite import build_full_suite, run_suite

    sections = build_full_suite(load_corpora(split, **corpus_options))
    suite = [trial_set for name in section_names or sections for trial_set in sections[name]]
    results = run_suite(Engine(preset=preset), suite, limit=limit)
    if as_json:
        report = {result.name: {**vars(result), "met": result.meets_target} for result in results}
        click.echo(to_json(report, inf_nan_mode="null"))
        return
    table = Table("", "figure", "95% interval", "n", "target", "", box=None, pad_edge=False)
    for result in results:
        table.add_row(
            result.metric.label,
            result.format_value(),
            result.format_interval(),
            str(result.count),
            result.metric.format_target(),
            _TARGET_LABELS[result.meets_target],
        )
    Console(width=120).print(table)
