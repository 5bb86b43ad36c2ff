"""Runs the same simulated cohort under each policy, and tests the differences for significance."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import fmean

import numpy as np

from saywell.coach.policy import Policy
from saywell.engine.registry import wrap_plugin_errors
from saywell.results import Record
from saywell.simulation.course import WEEK_COUNT, CohortOutcome, simulate_cohort
from saywell.simulation.populations import HELD_OUT_POPULATIONS
from saywell.utils.statistics import compute_t_test

DISCLAIMER = "A simulation, not evidence about people."


class TTestSummary(Record):
    """A two-sided t-test of a difference in means. `t` and `p` are None if the variance is zero."""

    difference: float
    t: float | None
    p: float | None


class PolicyComparison(Record):
    """Tests of the first policy's final scores minus the second's."""

    policies: tuple[str, str]
    #: Paired by learner, which is possible because every policy teaches the same simulated learners.
    paired: TTestSummary
    #: Welch's test on two independent groups, the only design available to a study of people.
    independent: TTestSummary


class StudyResult(Record):
    """The output of `saywell simulate --json`. Every dictionary is keyed by policy name."""

    note: str = DISCLAIMER
    seed: int
    learners: int
    weeks: int = WEEK_COUNT
    populations: list[str]
    #: The mean score gain, and the paired test of post-test against pre-test.
    gain: dict[str, float]
    within: dict[str, TTestSummary]
    between: list[PolicyComparison]
    #: Each learner's pre-test and post-test score, and the mean reward per attempt on each practice day.
    before: dict[str, list[float]]
    after: dict[str, list[float]]
    rewards: dict[str, list[float]]


def run_study(policies: Mapping[str, Policy], *, seed: int = 0, learner_count: int = 50) -> StudyResult:
    """Evaluate `policies` on the held-out populations. Each starts with empty values, which are discarded."""
    outcomes: dict[str, CohortOutcome] = {}
    for name, policy in policies.items():
        with wrap_plugin_errors(name):
            outcomes[name] = simulate_cohort(
                policy, HELD_OUT_POPULATIONS, learner_count=learner_count, seed=seed
            )
    final_scores = {name: outcome.scores_after for name, outcome in outcomes.items()}
    return StudyResult(
        seed=seed,
        learners=learner_count,
        populations=[population.name for population in HELD_OUT_POPULATIONS],
        gain={name: round(outcome.gain, 3) for name, outcome in outcomes.items()},
        within={
            name: _summarize_t_test(outcome.scores_after, outcome.scores_before, paired=True)
            for name, outcome in outcomes.items()
        },
        between=[
            PolicyComparison(
                policies=(first, second),
                paired=_summarize_t_test(final_scores[first], final_scores[second], paired=True),
                independent=_summarize_t_test(final_scores[first], final_scores[second], paired=False),
            )
            for first, second in combinations(outcomes, 2)
        ],
        before={name: np.round(outcome.scores_before, 2).tolist() for name, outcome in outcomes.items()},
        after={name: np.round(outcome.scores_after, 2).tolist() for name, outcome in outcomes.items()},
        rewards={name: np.round(outcome.daily_rewards, 3).tolist() for name, outcome in outcomes.items()},
    )


def _summarize_t_test(first: Sequence[float], second: Sequence[float], *, paired: bool) -> TTestSummary:
    difference = round(fmean(first) - fmean(second), 3)
    result = compute_t_test(first, second, paired=paired)
    if result is None:
        return TTestSummary(difference=difference, t=None, p=None)
    return TTestSummary(difference=difference, t=round(result.statistic, 3), p=float(f"{result.p_value:.3g}"))
