"""The action mask, and its enforcement on every policy."""

from itertools import product
from random import Random
from typing import get_args

import pytest

from saywell import SaywellError
from saywell.coach.history import ACTIONS, METHODS, MOVES, ErrorType, History, State, Turn
from saywell.coach.policy import LONGEST_STAY, MemoryValues, Policy, allowed_actions, decide
from saywell.components import Options
from saywell.engine.registry import Registry
from saywell.results import Grade
from tests.support.observations import observe_th


@pytest.fixture(scope="module")
def registry():
    return Registry({})


def test_action_mask_invariants_hold_in_every_state():
    impossible_sets = [(), ("review", "minimal_pair"), [action for action in ACTIONS if action != "advance"]]
    cases = product(get_args(Grade), get_args(ErrorType), (0, 1), ACTIONS, (0, LONGEST_STAY), impossible_sets)
    for severity, error, tries, repeated_action, sentence_turn_count, impossible in cases:
        state = State("early", severity, error, "flat", tries)
        allowed = set(allowed_actions(state, [repeated_action] * 2, sentence_turn_count, impossible))
        assert allowed
        assert allowed.isdisjoint(impossible)
        assert repeated_action == "advance" or repeated_action not in allowed
        if error == "none":
            assert allowed.isdisjoint(METHODS)
        if error != "none" or severity == "error":
            assert "encourage" not in allowed
        if sentence_turn_count:
            assert allowed <= set(MOVES)


@pytest.mark.parametrize("name", ["qlearning", "rules", "random"])
def test_persistent_error_gets_varied_methods_then_new_sentence(registry, name):
    policy, values, rng, history = registry.get_component(name, Policy), MemoryValues(), Random(0), History()
    for minute in range(60):
        observation = observe_th(10, time=60 * minute)
        history.add_turn(
            Turn(observation=observation, action=decide(policy, history, observation, values, rng).action)
        )
    actions = history.actions
    assert actions[0] in METHODS
    assert "encourage" not in actions
    assert not any(
        a == b == c != "advance" for a, b, c in zip(actions, actions[1:], actions[2:], strict=False)
    )
    assert all(set(actions[start : start + LONGEST_STAY + 1]) & set(MOVES) for start in range(50))


def test_masked_action_raises_error():
    class AlwaysEncouragePolicy(Policy):
        def choose(self, state, allowed, values, rng):
            return "encourage"

    with pytest.raises(SaywellError, match="returned 'encourage'"):
        decide(AlwaysEncouragePolicy(Options()), History(), observe_th(10), MemoryValues(), Random(0))
