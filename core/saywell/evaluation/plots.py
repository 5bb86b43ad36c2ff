"""Matplotlib figures for `saywell compare`."""

import math
from collections.abc import Sequence

from matplotlib.figure import Figure

from saywell.evaluation.comparison import ComparisonRun, ExperimentRow
from saywell.evaluation.metrics import METRICS

_PLOTTED_METRICS = (
    "given_phone",
    "given_word",
    "given_total",
    "planted_flagged",
    "false_flags",
    "learner_rejected",
    "cpu",
)
_MARKERS = "osD^vP"


def plot_comparison(runs: Sequence[ComparisonRun]) -> Figure:
    """Plot one panel per metric, with each configuration's value and interval at each noise level."""
    metric_names = [name for name in _PLOTTED_METRICS if any(name in run.results for run in runs)]
    noise_labels = list(dict.fromkeys(run.noise_label for run in runs))
    configurations = list(dict.fromkeys(run.configuration for run in runs))
    column_count = min(len(metric_names), 4)
    row_count = math.ceil(len(metric_names) / column_count)
    figure = Figure((3.6 * column_count, 3 * row_count + 0.5), layout="constrained")
    for panel_index, name in enumerate(metric_names):
        axes = figure.add_subplot(row_count, column_count, panel_index + 1)
        for series_index, configuration in enumerate(configurations):
            series = [run for run in runs if run.configuration == configuration and name in run.results]
            results = [run.results[name] for run in series]
            offset = 0.12 * (series_index - (len(configurations) - 1) / 2)
            x = [noise_labels.index(run.noise_label) + offset for run in series]
            colour, marker = f"C{series_index % 10}", _MARKERS[series_index % len(_MARKERS)]
            # An unescaped "$" would start mathtext.
            label = configuration.replace("$", r"\$") if panel_index == 0 else None
            axes.plot(x, [result.value for result in results], f"{colour}{marker}-", label=label)
            axes.vlines(x, [result.low for result in results], [result.high for result in results], colour)
        axes.set_title(METRICS[name].label, fontsize=10)
        axes.set_xticks(range(len(noise_labels)), noise_labels)
        axes.set_xlim(-0.5, len(noise_labels) - 0.5)
        axes.yaxis.set_major_formatter(f"{{x:{METRICS[name].format_spec}}}")
        axes.grid(axis="y", alpha=0.3)
    figure.legend(loc="outside upper center", ncols=len(configurations), frameon=False)
    return figure


def plot_experiment(rows: Sequence[ExperimentRow]) -> Figure:
    """Plot the audio-visual experiment: accuracy against noise, by speaker group and input streams."""
    speaker_groups = list(dict.fromkeys(row["faces"] for row in rows))
    figure = Figure((10, 3.4 * len(speaker_groups) + 0.5), layout="constrained")
    axes_grid = figure.subplots(len(speaker_groups), 2, squeeze=False)
    for speaker_group, axes_row in zip(speaker_groups, axes_grid, strict=True):
        for column, axes in zip(("phone_accuracy", "detection_accuracy"), axes_row, strict=True):
            for series_index, streams in enumerate(dict.fromkeys(row["streams"] for row in rows)):
                series = [row for row in rows if (row["faces"], row["streams"]) == (speaker_group, streams)]
                axes.plot(
                    [row["noise"] for row in series],
                    [row[column] for row in series],
                    marker=_MARKERS[series_index % len(_MARKERS)],
                    label=streams,
                )
            axes.set_title(f"{column.replace('_', ' ').capitalize()} (%), {speaker_group}", fontsize=10)
            axes.grid(axis="y", alpha=0.3)
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=5, frameon=False)
    return figure
