"""`saywell compare`."""

import math
from pathlib import Path
from typing import Any

import click
from pydantic_core import to_json
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from saywell_adapters.cli import _options


def _parse_snrs(_context: click.Context, _parameter: click.Parameter, value: str) -> list[float]:
    try:
        snrs = [float(part) for part in value.split(",") if part.strip()]
    except ValueError:
        snrs = [math.nan]
    if not all(-100 <= snr <= 100 for snr in snrs):
        raise click.BadParameter("give signal-to-noise ratios in decibels, as in 20,10,0")
    return snrs


@click.command()
@click.argument("configurations", metavar="A B ...", nargs=-1, required=True)
@_options.add_corpus_options
@_options.split_option
@_options.limit_option
@click.option(
    "--noise",
    "snrs",
    default="",
    callback=_parse_snrs,
    metavar="DB,...",
    help="Also run in white noise at these levels.",
)
@click.option(
    "--output",
    "output_directory",
    type=click.Path(file_okay=False, path_type=Path),
    default="saywell-comparison",
    show_default=True,
    help="The directory for the plots.",
)
@_options.json_option
def compare(
    configurations: tuple[str, ...],
    split: str,
    limit: int | None,
    snrs: list[float],
    output_directory: Path,
    as_json: bool,
    **corpus_options: Any,
) -> None:
    """Run configurations, each a preset or a TOML settings file, on the same recordings.

    With a directory of GRID videos as the corpus, run the audio-visual experiment.
    """
    from saywell.corpus.corpora import load_corpora
    from saywell.evaluation import comparison, plots

    engines = {name: comparison.create_engine(name) for name in configurations}
    grid_directory = next(
        (path for path in corpus_options["learners"] if (path / "transcripts.tsv").exists()), None
    )
    results: object
    if grid_directory:
        experiment_rows, note = comparison.run_experiment(engines, grid_directory, snrs)
        results = experiment_rows
        header = [name.replace("_", " ") for name in experiment_rows[0]]
        table_rows = [
            [f"{value:.1f}" if isinstance(value, float) else str(value) for value in row.values()]
            for row in experiment_rows
        ]
        figure = plots.plot_experiment(experiment_rows)
    else:
        corpora = load_corpora(split, **corpus_options)
        results = runs = comparison.compare_engines(engines, corpora, snrs=snrs, limit=limit)
        note = "In brackets: 95% intervals, bootstrapped by speaker."
        header, table_rows = comparison.tabulate_runs(runs)
        figure = plots.plot_comparison(runs)
    output_directory.mkdir(parents=True, exist_ok=True)
    plot_path = output_directory / "comparison.png"
    figure.savefig(plot_path, dpi=110)
    if as_json:
        click.echo(to_json(results, inf_nan_mode="null"))
    else:
        table = Table(*(Column(Text(name)) for name in header), box=None, pad_edge=False)
        for row in table_rows:
            table.add_row(*map(Text, row))
        Console(width=max(140, 60 + 26 * len(engines))).print(table)
    click.echo(f"\n{note}\nPlots: {plot_path}", err=as_json)
