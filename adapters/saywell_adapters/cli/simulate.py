"""`saywell simulate`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from saywell.simulation.study import StudyResult, TTestSummary

_BUILT_IN_POLICIES = ("qlearning", "rules", "random")


@click.command()
@click.option("--seed", type=int, default=0, show_default=True, help="The same seed gives the same study.")
@click.option("--json", "as_json", is_flag=True, help="Print the whole result as JSON.")
@click.option(
    "--policy", "extra_policies", multiple=True, metavar="NAME", help="Also try this policy. May be repeated."
)
@click.option(
    "--learners",
    "learner_count",
    type=click.IntRange(3, 2000),
    default=50,
    show_default=True,
    help="The number of simulated learners.",
)
@click.option(
    "--output",
    "output_directory",
    type=click.Path(file_okay=False, path_type=Path),
    default="saywell-simulation",
    show_default=True,
    help="The directory for the plots.",
)
def simulate(
    seed: int, as_json: bool, extra_policies: tuple[str, ...], learner_count: int, output_directory: Path
) -> None:
    """Compare feedback policies over eight weeks of simulated lessons."""
    from saywell import load_settings
    from saywell.coach.policy import Policy
    from saywell.engine.registry import Registry
    from saywell.simulation.charts import save_charts
    from saywell.simulation.study import run_study

    registry = Registry(load_settings().components)
    names = [registry.get_entry(name, "policies").name for name in (*_BUILT_IN_POLICIES, *extra_policies)]
    policies: dict[str, Policy] = {name: registry.get_component(name, Policy) for name in names}
    output_directory.mkdir(parents=True, exist_ok=True)
    study = run_study(policies, seed=seed, learner_count=learner_count)
    chart_paths = [str(path) for path in save_charts(study, output_directory.absolute())]
    if as_json:
        click.echo(json.dumps({**study.model_dump(mode="json"), "pictures": chart_paths}))
    else:
        _print_study(study)
        click.echo(f"Reward curves and box plots: {output_directory.absolute()}")


def _print_study(study: StudyResult) -> None:
    from statistics import fmean

    from rich import box
    from rich.console import Console
    from rich.table import Table

    gain_table = Table("Policy", "Before", "After", "Gain", "Paired t-test", box=box.SIMPLE_HEAD)
    for name, test in study.within.items():
        means = (f"{fmean(scores[name]):.1f}" for scores in (study.before, study.after))
        gain_table.add_row(name, *means, f"{test.difference:+.2f}", _format_t_test(test))
    comparison_table = Table(
        "Final scores", "Lead", "Paired t-test", "Independent t-test", box=box.SIMPLE_HEAD
    )
    for pair in study.between:
        difference = f"{pair.paired.difference:+.2f}"
        comparison_table.add_row(
            " - ".join(pair.policies),
            difference,
            _format_t_test(pair.paired),
            _format_t_test(pair.independent),
        )
    click.echo(f"{study.learners} simulated learners, {study.weeks} weeks, seed {study.seed}. {study.note}")
    Console(markup=False, highlight=False).print(gain_table, comparison_table)


def _format_t_test(test: TTestSummary) -> str:
    if test.p is None:
        return "no difference"
    return f"t = {test.t:.1f}, " + ("p < 0.001" if test.p < 0.001 else f"p = {test.p:.3f}")
