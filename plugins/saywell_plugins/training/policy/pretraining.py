"""Pretrains the initial Q-table by fitted Q-iteration on transitions from many simulated populations."""

from collections.abc import Sequence
from itertools import product
from random import Random
from typing import get_args, override

import numpy as np

from saywell.coach.history import ACTIONS, METHODS, Action, ErrorType, Stage, State, Trend
from saywell.coach.policy import Policy, Step, Values
from saywell.components import Options
from saywell.results import Grade
from saywell.simulation.course import simulate_cohort
from saywell.simulation.populations import sample_populations
from saywell_plugins.models.q_table import QTable, get_state_key

#: Epsilon in each data collection round. Later rounds visit more of the states that a good policy reaches.
EPSILON_SCHEDULE = (0.5, 0.25, 0.25)
ITERATION_COUNT = 40
#: The sample count at which a cell's own mean has the same weight as the additive model's prediction.
PRIOR_WEIGHT = 300
RIDGE_PENALTY = 5


class ExplorationPolicy(Policy):
    """An epsilon-greedy behaviour policy that records every transition and thumb reward."""

    def __init__(self) -> None:
        super().__init__(Options())
        self.table: QTable = {}
        self.epsilon = 1.0
        self.steps: list[Step] = []
        self.thumb_rewards: list[tuple[State, Action, float]] = []

    @override
    def choose(self, state: State, allowed: Sequence[Action], values: Values, rng: Random) -> Action:
        if rng.random() < self.epsilon:
            return rng.choice(allowed)
        q_values = self.table.get(get_state_key(state), {})
        return max(allowed, key=lambda action: q_values.get(action, 0.0))

    @override
    def learn(self, step: Step, values: Values) -> None:
        self.steps.append(step)

    @override
    def credit(self, state: State, action: Action, reward: float, values: Values) -> None:
        self.thumb_rewards.append((state, action, reward))


def pretrain_q_table(*, gamma: float, learner_count: int = 600) -> QTable:
    """Alternate data collection and fitting. Each round simulates `learner_count` learners, one per population."""
    policy = ExplorationPolicy()
    for round_index, epsilon in enumerate(EPSILON_SCHEDULE):
        policy.epsilon, seed = epsilon, f"training {round_index}"
        simulate_cohort(
            policy, sample_populations(learner_count, seed), learner_count=learner_count, seed=seed
        )
        policy.table = fit_q_table(policy.steps, policy.thumb_rewards, gamma=gamma)
    return policy.table


def fit_q_table(
    steps: Sequence[Step], thumb_rewards: Sequence[tuple[State, Action, float]], *, gamma: float
) -> QTable:
    """Run `ITERATION_COUNT` Bellman backups over all `steps`. Masked actions are omitted from the result."""
    keys = _list_state_keys()
    key_features = _encode_multi_hot([key.split() for key in keys])
    # A state component's effect changes once the sound has been practised, so add its interaction with `tries`.
    interaction_features = _encode_multi_hot(
        [[f"{component} {tries}" for component in components] for *components, tries in map(str.split, keys)]
    )
    features = np.hstack([key_features, interaction_features])  # (states, features)
    row_indexes = {key: row_index for row_index, key in enumerate(keys)}
    shape, cell_count = (len(keys), len(ACTIONS)), len(keys) * len(ACTIONS)

    def get_cell_index(state: State, action: Action) -> int:
        return row_indexes[get_state_key(state)] * len(ACTIONS) + ACTIONS.index(action)

    cell_indexes = np.array([get_cell_index(step.state, step.action) for step in steps])
    counts = np.bincount(cell_indexes, minlength=cell_count).reshape(shape)
    reward_sums = np.bincount(cell_indexes, [step.reward for step in steps], cell_count)
    for state, action, reward in thumb_rewards:
        reward_sums[get_cell_index(state, action)] += reward
    # There are few distinct (next state, allowed actions) pairs, so each maximum is computed once per iteration.
    successors: dict[tuple[str, tuple[Action, ...]], int] = {}
    successor_indexes = np.array(
        [
            successors.setdefault((get_state_key(step.next_state), tuple(step.next_allowed)), len(successors))
            for step in steps
        ]
    )
    successor_rows = np.array([row_indexes[key] for key, _ in successors])
    successor_masks = np.array([[action in allowed for action in ACTIONS] for _, allowed in successors])
    # For each action, the (features, states) matrix that solves its count-weighted ridge regression.
    ridge = RIDGE_PENALTY * np.eye(features.shape[1])
    solvers = [np.linalg.solve((features.T * weights) @ features + ridge, features.T) for weights in counts.T]

    q_values = np.zeros(shape)
    for _ in range(ITERATION_COUNT):
        successor_values = np.where(successor_masks, q_values[successor_rows], -np.inf).max(axis=1)
        next_value_sums = np.bincount(cell_indexes, successor_values[successor_indexes], cell_count)
        target_sums = (reward_sums + gamma * next_value_sums).reshape(shape)
        # Most cells have few samples, so shrink each towards an additive model of the state's components.
        mean_target = target_sums.sum() / counts.sum()
        residual_sums = target_sums - mean_target * counts
        coefficients = np.stack(
            [solver @ residual_sums[:, action_index] for action_index, solver in enumerate(solvers)], axis=1
        )
        predictions = mean_target + features @ coefficients
        q_values = (target_sums + PRIOR_WEIGHT * predictions) / (counts + PRIOR_WEIGHT)
    # An action that never occurred with one of a state's components is masked in that state.
    is_masked = key_features @ (key_features.T @ counts == 0) > 0
    return {
        key: {
            action: round(float(q_values[row_index, action_index]), 2)
            for action_index, action in enumerate(ACTIONS)
            if not is_masked[row_index, action_index]
        }
        for row_index, key in enumerate(keys)
    }


def _list_state_keys() -> list[str]:
    """Return the sorted keys of all states in which severity and error type are consistent."""
    combinations = product(
        get_args(Stage),
        get_args(Grade),
        get_args(ErrorType),
        get_args(Trend),
        range(3),
        (None, *METHODS),
        (False, True),
    )
    keys = {
        get_state_key(state)
        for state in map(State._make, combinations)
        if (state.error == "none") == (state.severity in ("correct", "close"))
    }
    return sorted(keys)


def _encode_multi_hot(rows: list[list[str]]) -> np.ndarray:
    """Return a 0/1 matrix of shape (rows, distinct labels), with columns in sorted label order."""
    labels = sorted({label for row in rows for label in row})
    return np.array([[label in row for label in labels] for row in rows], dtype=float)
