"""Compares several configurations on identical trials."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from saywell.corpus.corpora import Corpora
from saywell.engine import Engine
from saywell.engine.registry import wrap_plugin_errors
from saywell.errors import SaywellError
from saywell.evaluation.metrics import METRICS, MetricResult
from saywell.evaluation.suite import build_comparison_suite, run_suite
from saywell.settings import load_settings

type ExperimentRow = Mapping[str, str | float]


@dataclass(frozen=True)
class ComparisonRun:
    """The results of one configuration at one noise level. The fields appear in the JSON output."""

    configuration: str
    #: The signal-to-noise ratio of the added white noise, in decibels; None for clean audio.
    snr: float | None
    results: dict[str, MetricResult]

    @property
    def noise_label(self) -> str:
        return "clean" if self.snr is None else f"{self.snr:g} dB"


def create_engine(configuration: str) -> Engine:
    """Create an engine from a preset name, or from the path of a `.toml` settings file."""
    if configuration.endswith(".toml"):
        return Engine(load_settings(configuration))
    return Engine(preset=configuration)


def compare_engines(
    engines: Mapping[str, Engine], corpora: Corpora, *, snrs: Sequence[float], limit: int | None
) -> list[ComparisonRun]:
    """Evaluate each engine on clean audio, and then at each of `snrs`, in decibels."""
    suite = build_comparison_suite(corpora)
    runs = []
    for snr in (None, *snrs):
        for configuration, engine in engines.items():
            results = run_suite(engine, suite, limit=limit, snr=snr)
            runs.append(ComparisonRun(configuration, snr, {result.name: result for result in results}))
    return runs


def tabulate_runs(runs: Sequence[ComparisonRun]) -> tuple[list[str], list[list[str]]]:
    """Return a header with a column per configuration, and a row per noise level and metric."""
    rows = []
    for noise_label in dict.fromkeys(run.noise_label for run in runs):
        columns = [run.results for run in runs if run.noise_label == noise_label]
        for name, metric in METRICS.items():
            if any(name in column for column in columns):
                rows.append(
                    [noise_label, metric.label, *(_format_cell(column.get(name)) for column in columns)]
                )
    return ["noise", "", *dict.fromkeys(run.configuration for run in runs)], rows


def _format_cell(result: MetricResult | None) -> str:
    return f"{result.format_value()} ({result.format_interval()})" if result else "-"


def run_experiment(
    engines: Mapping[str, Engine], corpus_directory: Path, snrs: Sequence[float]
) -> tuple[list[ExperimentRow], str]:
    """Call the first active component's `experiment(corpus, noise)`; return its rows and `experiment_note`."""
    for engine in engines.values():
        for name, component in engine.get_active_components().items():
            if hasattr(component, "experiment"):
                with wrap_plugin_errors(name):
                    rows = component.experiment(corpus_directory, snrs)
                return rows, getattr(component, "experiment_note", "")
    raise SaywellError("None of these configurations watches video. Try `saywell compare audiovisual`.")
