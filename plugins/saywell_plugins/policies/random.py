"""The baseline policy: a uniformly random choice among the allowed actions."""

from collections.abc import Sequence
from random import Random
from typing import override

from saywell.coach.history import Action, State
from saywell.coach.policy import Policy, Values


class RandomPolicy(Policy):
    @override
    def choose(self, state: State, allowed: Sequence[Action], values: Values, rng: Random) -> Action:
        return rng.choice(allowed)
