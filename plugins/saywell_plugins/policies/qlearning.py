"""Tabular Q-learning, initialized from a table pretrained on simulated learners."""

from collections.abc import Sequence
from functools import cached_property
from random import Random
from typing import TYPE_CHECKING, override

from pydantic import Field

from saywell.coach.history import ACTIONS, Action, State
from saywell.coach.policy import Policy, Step, Value, Values
from saywell.components import Options
from saywell_plugins.models.q_table import QTable, get_state_key, load_q_table, save_q_table
from saywell_plugins.weights import WEIGHTS_DIRECTORY

if TYPE_CHECKING:
    from saywell.engine.training import TrainingJob

#: Epsilon and the per-action learning rate never decay below this fraction, so the table keeps adapting.
MIN_DECAY_FACTOR = 0.1
#: Stored values are offsets from the initial table. As a column, this key holds the offset that all actions
#: of a row share. As a row, it holds the global update count.
SHARED_KEY = "all"
ZERO_VALUE = Value(0.0, 0)


class QLearningOptions(Options):
    alpha: float = Field(0.1, ge=0, le=1)
    gamma: float = Field(0.85, ge=0, lt=1)
    epsilon: float = Field(0.15, ge=0, le=1)
    #: The update count, over all learners, at which epsilon has halved.
    epsilon_halving: int = Field(1000, gt=0)
    #: The pseudo-count of each initial value: the number of real updates that it is equivalent to.
    trust: int = Field(40, ge=0)


class QLearningPolicy(Policy):
    """Epsilon-greedy policy whose learned values are shared by all learners."""

    options_type = QLearningOptions
    options: QLearningOptions
    packaged_weights = WEIGHTS_DIRECTORY / "qlearning"

    @cached_property
    def initial_table(self) -> QTable:
        return load_q_table(self.weights)

    def compute_q_values(self, state: State, values: Values) -> dict[Action, float]:
        """Return Q(state, action) for every action: initial value + action offset + shared row offset."""
        key = get_state_key(state)
        initial_row, offsets = self.initial_table.get(key, {}), values.get(key)
        shared_offset = offsets.get(SHARED_KEY, ZERO_VALUE).value
        return {
            action: initial_row.get(action, 0.0) + offsets.get(action, ZERO_VALUE).value + shared_offset
            for action in ACTIONS
        }

    def compute_epsilon(self, values: Values) -> float:
        update_count = values.get(SHARED_KEY).get(SHARED_KEY, ZERO_VALUE).updates
        decay_factor = 1 / (1 + update_count / self.options.epsilon_halving)
        return self.options.epsilon * max(decay_factor, MIN_DECAY_FACTOR)

    @override
    def choose(self, state: State, allowed: Sequence[Action], values: Values, rng: Random) -> Action:
        if rng.random() < self.compute_epsilon(values):
            return rng.choice(allowed)
        q_values = self.compute_q_values(state, values)
        best_value = max(q_values[action] for action in allowed)
        return rng.choice([action for action in allowed if q_values[action] == best_value])

    @override
    def learn(self, step: Step, values: Values) -> None:
        next_q_values = self.compute_q_values(step.next_state, values)
        target = step.reward + self.options.gamma * max(next_q_values[action] for action in step.next_allowed)
        td_error = target - self.compute_q_values(step.state, values)[step.action]
        self._apply_td_error(step.state, step.action, td_error, values, update_count=1)
        _increment_value(values, SHARED_KEY, SHARED_KEY, 0.0, 1)

    @override
    def credit(self, state: State, action: Action, reward: float, values: Values) -> None:
        # The update is linear in the reward, so a thumb's term can be applied at any time.
        self._apply_td_error(state, action, reward, values, update_count=0)

    @override
    def train(self, job: TrainingJob) -> None:
        from saywell_plugins.training.policy.pretraining import pretrain_q_table

        save_q_table(pretrain_q_table(gamma=self.options.gamma), job.output)

    def _apply_td_error(
        self, state: State, action: Action, td_error: float, values: Values, *, update_count: int
    ) -> None:
        """Add `alpha * td_error` to Q(state, action), split between the action's offset and the row's.

        The row's share grows with the action's sample count. A single reward is mostly noise, and a cohort
        with lower rewards lowers every value; updating only the chosen action would let both reorder the row.
        """
        key, alpha = get_state_key(state), self.options.alpha
        sample_count = values.get(key).get(action, ZERO_VALUE).updates
        if key in self.initial_table:
            sample_count += self.options.trust
        action_rate = alpha * max(1 / (1 + alpha * sample_count), MIN_DECAY_FACTOR)
        _increment_value(values, key, action, action_rate * td_error, update_count)
        _increment_value(values, key, SHARED_KEY, (alpha - action_rate) * td_error, update_count)


def _increment_value(values: Values, key: str, column: str, delta: float, update_count: int) -> None:
    current = values.get(key).get(column, ZERO_VALUE)
    values.put(key, column, Value(current.value + delta, current.updates + update_count))
