"""The feedback policy interface, the action mask, and the decision step that the coach and simulator share."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from random import Random
from typing import NamedTuple, Protocol

from saywell.coach.history import (
    ACTIONS,
    METHODS,
    MOVES,
    THUMB_REWARD,
    Action,
    History,
    Observation,
    State,
    Thumb,
    Turn,
)
from saywell.components import Component
from saywell.errors import SaywellError

#: The maximum number of consecutive turns on one sentence.
LONGEST_STAY = 6


class Value(NamedTuple):
    """A learned value and its update count."""

    value: float
    updates: int


class Values(Protocol):
    """Storage for one policy's learned values, shared by all learners. The caller makes each turn atomic."""

    def get(self, key: str) -> Mapping[str, Value]:
        """Return the values stored under `key`, by action; empty if there are none."""

    def put(self, key: str, action: str, value: Value) -> None: ...


class MemoryValues:
    """An in-memory implementation of `Values`."""

    def __init__(self) -> None:
        self._rows: dict[str, dict[str, Value]] = {}

    def get(self, key: str) -> Mapping[str, Value]:
        return self._rows.get(key, {})

    def put(self, key: str, action: str, value: Value) -> None:
        self._rows.setdefault(key, {})[action] = value


class Step(NamedTuple):
    """One transition: a state, the action taken, its reward, and the next state with its allowed actions."""

    state: State
    action: Action
    reward: float
    next_state: State
    next_allowed: Sequence[Action]


class Policy(Component, ABC):
    """Chooses the type of feedback and the next exercise. All learned state must be stored in `values`."""

    @abstractmethod
    def choose(self, state: State, allowed: Sequence[Action], values: Values, rng: Random) -> Action:
        """Return one of `allowed`, which is never empty. Use `rng` as the only source of randomness."""

    def learn(self, step: Step, values: Values) -> None:
        """Update `values` from `step`. Called when the learner's next attempt gives an action's reward."""

    def credit(self, state: State, action: Action, reward: float, values: Values) -> None:
        """Update `values` with additional `reward` from a thumb. May be called before `learn`, or days after."""


class Decision(NamedTuple):
    action: Action
    state: State
    #: The previous action's reward, or None if this attempt is not its outcome.
    reward: float | None


def allowed_actions(
    state: State, recent: Sequence[Action], stayed: int, impossible: Collection[Action] = ()
) -> list[Action]:
    """Return the actions that any policy may choose in `state`. If there is none, return `advance`.

    `recent` is the learner's action history, `stayed` the number of consecutive turns on the current sentence,
    and `impossible` the actions for which no exercise is available.
    """
    excluded = set(impossible)
    if len(recent) >= 2 and recent[-1] == recent[-2]:
        excluded.add(recent[-1])
    if state.error == "none":
        excluded.update(METHODS)  # Correcting an unflagged sound would be a false positive.
        if state.severity == "correct" and not state.drill:
            excluded.add("retry")
    elif state.error in ("stress", "added"):
        excluded.add("minimal_pair")
    if state.error != "none" or state.severity in ("deviation", "error"):
        excluded.add("encourage")
    if "advance" not in impossible:
        excluded.discard("advance")
    if stayed >= LONGEST_STAY:
        excluded.update(action for action in ACTIONS if action not in MOVES)
    elif state.severity == "error" and state.tries == 0 and not excluded.issuperset(METHODS):
        excluded.update(("retry", *MOVES))  # A severe error gets a method at least once per session.
    return [action for action in ACTIONS if action not in excluded] or ["advance"]


def decide(
    policy: Policy,
    history: History,
    seen: Observation,
    values: Values,
    rng: Random,
    *,
    impossible: Collection[Action] = (),
) -> Decision:
    """Reward the previous action from the new observation `seen`, and choose the next action.

    `history` is not modified. `impossible` lists the actions for which no exercise is available. Raises
    `SaywellError` if `policy` returns an action that is not allowed.
    """
    state, reward = history.compute_state(seen), history.compute_reward(seen)
    allowed = tuple(allowed_actions(state, history.actions, history.count_sentence_turns(seen), impossible))
    if history.last and reward is not None:
        previous_state, previous_turn = history.last
        policy.learn(Step(previous_state, previous_turn.action, reward, state, allowed), values)
    action = policy.choose(state, allowed, values, rng)
    if action not in allowed:
        raise SaywellError(f"choose() returned {action!r}, which is not in allowed: {', '.join(allowed)}")
    return Decision(action, state, reward)


def rate(policy: Policy, turns: Sequence[Turn], thumb: Thumb, values: Values) -> None:
    """Credit `policy` with the change from the last turn's stored thumb to the new `thumb`."""
    *earlier_turns, turn = turns
    if thumb != turn.thumb:
        state = History(earlier_turns).compute_state(turn.observation)
        policy.credit(state, turn.action, THUMB_REWARD * (thumb - turn.thumb), values)
