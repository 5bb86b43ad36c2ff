"""Compares the policies' simulated gains over several seeds. With --tune, searches for the `rules` defaults."""

import functools
from collections.abc import Sequence
from statistics import fmean, stdev
from typing import Any

import click

from saywell.coach.history import Action, State
from saywell.coach.policy import Policy
from saywell.components import Options
from saywell.simulation.course import simulate_cohort
from saywell.simulation.populations import HELD_OUT_POPULATIONS, sample_populations
from saywell_plugins.policies.qlearning import QLearningOptions, QLearningPolicy
from saywell_plugins.policies.random import RandomPolicy
from saywell_plugins.policies.rules import RuleBasedPolicy, RulesOptions

INITIAL_OPTIONS: dict[str, Any] = {
    "methods": 2,
    "patience": 2,
    "patience_with_errors": 3,
    "instruct_first": True,
    "return_to_sentence": True,
    "moves": ("review", "encourage", "advance"),
}
SEARCH_SPACE: dict[str, Sequence[Any]] = {
    "methods": (1, 2, 3),
    "patience": (1, 2, 3, 6),
    "patience_with_errors": (1, 2, 3, 6),
    "instruct_first": (True, False),
    "return_to_sentence": (True, False),
    "moves": (
        ("review", "encourage", "advance"),
        ("encourage", "review", "advance"),
        ("encourage", "advance"),
    ),
}


class PersonalizedRuleBasedPolicy(RuleBasedPolicy):
    """Ablation: `rules`, but starting with the learner's most effective method (`state.suits`)."""

    def rank_actions(self, state: State) -> Sequence[Action]:
        actions = super().rank_actions(state)
        return (state.suits, *actions) if state.suits and not state.tries else actions


def tune_rules_options() -> None:
    """Run coordinate ascent on the simulated gain over `SEARCH_SPACE`, until no option changes."""

    @functools.cache
    def measure_gain(options: RulesOptions) -> float:
        populations = sample_populations(60, "tuning")
        return simulate_cohort(RuleBasedPolicy(options), populations, learner_count=60, seed="tuning").gain

    best, previous = RulesOptions(**INITIAL_OPTIONS), None
    while best != previous:
        previous = best
        for name, values in SEARCH_SPACE.items():
            best = max((best.model_copy(update={name: value}) for value in values), key=measure_gain)
            print(f"{name} = {getattr(best, name)}: gain {measure_gain(best):.2f}")
    initial_gain = measure_gain(RulesOptions(**INITIAL_OPTIONS))
    print(f"{measure_gain.cache_info().currsize} configurations evaluated; untuned gain {initial_gain:.2f}")


def compare_policies(seed_count: int, *, validation: bool) -> None:
    policies: dict[str, Policy] = {
        "qlearning": QLearningPolicy(QLearningOptions()),
        "rules": RuleBasedPolicy(RulesOptions()),
        "rules, more tries on severe errors": RuleBasedPolicy(
            RulesOptions(methods=2, patience_with_errors=6)
        ),
        "random": RandomPolicy(Options()),
        "rules, most effective method first": PersonalizedRuleBasedPolicy(RulesOptions()),
    }
    populations_by_seed = [
        sample_populations(3, f"validation {seed}") if validation else HELD_OUT_POPULATIONS
        for seed in range(seed_count)
    ]
    gains_by_policy: dict[str, list[float]] = {}
    for name, policy in policies.items():
        gains = gains_by_policy[name] = [
            simulate_cohort(policy, populations, learner_count=50, seed=seed).gain
            for seed, populations in enumerate(populations_by_seed)
        ]
        pairs = zip(gains_by_policy["qlearning"], gains, strict=True)
        ratios = ", ".join(f"{qlearning_gain / gain:.3f}" for qlearning_gain, gain in pairs)
        print(f"{name}: gain {fmean(gains):.2f} (sd {stdev(gains):.2f}); qlearning ratio by seed: {ratios}")


@click.command(help=__doc__)
@click.option("--tune", is_flag=True)
@click.option(
    "--validation", is_flag=True, help="Compare on sampled populations: use this to choose a design."
)
@click.option("--seeds", "seed_count", type=click.IntRange(min=2), default=16)
def main(tune: bool, validation: bool, seed_count: int) -> None:
    if tune:
        tune_rules_options()
    else:
        compare_policies(seed_count, validation=validation)


if __name__ == "__main__":
    main()
