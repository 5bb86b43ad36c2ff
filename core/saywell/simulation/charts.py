"""Reward curves and score box plots for a simulated study."""

from itertools import cycle
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from saywell.simulation.course import PRACTICE_DAYS_PER_WEEK
from saywell.simulation.study import StudyResult

# The Okabe-Ito palette. Each series also has its own marker, so that it is distinguishable without colour.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9")
MARKERS = "os^Dv*"


def save_charts(study: StudyResult, output_directory: Path) -> list[Path]:
    """Write `rewards.png` and `scores.png` into `output_directory`, and return their paths."""
    paths = []
    for filename, plot in (("rewards.png", _plot_rewards), ("scores.png", _plot_scores)):
        figure = Figure(figsize=(8, 4.5), layout="constrained")
        axes = figure.subplots()
        plot(axes, study)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.25)
        figure.supxlabel(
            f"{study.learners} simulated learners, seed {study.seed}. {study.note}", size="small"
        )
        figure.savefig(output_directory / filename, dpi=130)
        paths.append(output_directory / filename)
    return paths


def _plot_rewards(axes: Axes, study: StudyResult) -> None:
    for (name, rewards), colour, marker in zip(study.rewards.items(), cycle(COLOURS), cycle(MARKERS)):
        weeks = [(day + 1) / PRACTICE_DAYS_PER_WEEK for day in range(len(rewards))]
        axes.plot(weeks, rewards, color=colour, marker=marker, markersize=4, label=name)
    axes.set(title="Reward on each day of practice", xlabel="Weeks", ylabel="Mean reward for an attempt")
    axes.legend(frameon=False)


def _plot_scores(axes: Axes, study: StudyResult) -> None:
    group_positions = range(0, 3 * len(study.gain), 3)
    for x, name, colour in zip(group_positions, study.gain, cycle(COLOURS)):
        artists = axes.boxplot(
            [study.before[name], study.after[name]],
            positions=[x, x + 1],
            widths=0.7,
            patch_artist=True,
            medianprops={"color": "black"},
        )
        artists["boxes"][0].set_facecolor("#DDDDDD")
        artists["boxes"][1].set_facecolor(colour)
    box_positions = [x + offset for x in group_positions for offset in (0, 1)]
    axes.set_xticks(box_positions, ["before", "after"] * len(study.gain))
    policy_axis = axes.secondary_xaxis(-0.07)
    policy_axis.set_xticks(
        [x + 0.5 for x in group_positions], [f"{name} ({gain:+.1f})" for name, gain in study.gain.items()]
    )
    policy_axis.tick_params(length=0, labelsize="large")
    policy_axis.spines["bottom"].set_visible(False)
    axes.set(title=f"Scores before and after {study.weeks} weeks", ylabel="Score on a test of every sound")
