from itertools import product
from random import Random
from typing import get_args

import pytest

from saywell.coach.history import ACTIONS, METHODS, ErrorType, State, Turn
from saywell.coach.policy import MemoryValues, Step, allowed_actions, rate
from saywell.results import Grade
from saywell_plugins.models.q_table import get_state_key, save_q_table
from saywell_plugins.policies.qlearning import QLearningOptions, QLearningPolicy
from tests.support.observations import CORRECT_STATE, ERROR_STATE, observe_th


@pytest.fixture
def untrained_policy(tmp_path):
    save_q_table({}, tmp_path)
    return QLearningPolicy(QLearningOptions(weights=tmp_path))


def test_update_follows_q_learning_rule(untrained_policy):
    values = MemoryValues()
    untrained_policy.learn(Step(CORRECT_STATE, "advance", 10, ERROR_STATE, ACTIONS), values)
    untrained_policy.learn(Step(CORRECT_STATE, "review", 90, ERROR_STATE, ACTIONS), values)
    assert untrained_policy.compute_q_values(CORRECT_STATE, values)["advance"] == pytest.approx(1)
    # `review` has the higher value, but is masked, so the maximum excludes it.
    untrained_policy.learn(Step(ERROR_STATE, "explain", 20, CORRECT_STATE, ["advance", "encourage"]), values)
    assert untrained_policy.compute_q_values(ERROR_STATE, values)["explain"] == pytest.approx(
        0.1 * (20 + 0.85 * 1)
    )


def test_epsilon_decays_to_lower_bound(untrained_policy):
    values, epsilons = MemoryValues(), []
    for update_count in (0, 1000, 10000):
        for _ in range(update_count):
            untrained_policy.learn(Step(CORRECT_STATE, "advance", 0, CORRECT_STATE, ["advance"]), values)
        epsilons.append(untrained_policy.compute_epsilon(values))
    assert epsilons == pytest.approx([0.15, 0.075, 0.015])


def test_observed_rewards_override_initial_table():
    policy, values, rng = QLearningPolicy(QLearningOptions()), MemoryValues(), Random(0)
    initially_worst = min(METHODS, key=policy.compute_q_values(ERROR_STATE, values).get)
    actions = []
    for _ in range(1500):
        actions.append(policy.choose(ERROR_STATE, METHODS, values, rng))
        reward = rng.gauss(20 if actions[-1] == initially_worst else 0, 10)
        policy.learn(Step(ERROR_STATE, actions[-1], reward, CORRECT_STATE, ["advance"]), values)
    assert actions[-100:].count(initially_worst) > 80
    # All learned state is in `values`, so a new instance computes the same Q-values.
    assert QLearningPolicy(QLearningOptions()).compute_q_values(
        ERROR_STATE, values
    ) == policy.compute_q_values(ERROR_STATE, values)


def test_thumb_credit_is_idempotent_and_reversible(untrained_policy):
    values, turn, q_values = MemoryValues(), Turn(observation=observe_th(10), action="explain"), []
    for thumb in (1, 1, -1, 0):
        rate(untrained_policy, [turn], thumb, values)
        turn = turn.model_copy(update={"thumb": thumb})
        q_values.append(untrained_policy.compute_q_values(ERROR_STATE, values)["explain"])
    assert q_values == pytest.approx([1, 1, -1, 0])


def test_initial_table_covers_every_allowed_action():
    initial_table = QLearningPolicy(QLearningOptions()).initial_table
    for severity, error, drill in product(get_args(Grade), get_args(ErrorType), (False, True)):
        if (error == "none") == (severity in ("correct", "close")):
            state = State("late", severity, error, "rising", 5, "isolate", drill)
            assert set(initial_table[get_state_key(state)]) >= set(allowed_actions(state, [], 0))
