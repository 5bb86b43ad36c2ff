"""A fixed rule-based policy. `python -m benchmarks.policy --tune` selected the option defaults."""

from collections.abc import Sequence
from random import Random
from typing import override

from pydantic import Field

from saywell.coach.history import ACTIONS, Action, ErrorType, State
from saywell.coach.policy import Policy, Values
from saywell.components import Options

#: The methods for each error type, most effective first.
METHOD_RANKINGS: dict[ErrorType, tuple[Action, ...]] = {
    "vowel": ("minimal_pair", "demonstrate", "isolate", "explain"),
    "consonant": ("explain", "minimal_pair", "isolate", "demonstrate"),
    "distorted": ("explain", "demonstrate", "isolate", "minimal_pair"),
    "omitted": ("isolate", "demonstrate", "minimal_pair", "explain"),
    "added": ("isolate", "demonstrate", "explain"),
    "stress": ("demonstrate", "isolate", "explain"),
}


class RulesOptions(Options):
    #: The number of top-ranked methods to cycle through.
    methods: int = Field(1, ge=1, le=4)
    #: The maximum tries on one sound in a session before moving on, at severity `deviation` and `error`.
    patience: int = Field(1, ge=1)
    patience_with_errors: int = Field(1, ge=1)
    #: At severity `error`, rank `demonstrate` and `explain` before the drills.
    instruct_first: bool = True
    #: After a drill without errors, retry the sentence that it came from.
    return_to_sentence: bool = False
    #: The actions that move to another sentence, in order of preference.
    moves: tuple[Action, ...] = ("review", "encourage", "advance")


class RuleBasedPolicy(Policy):
    options_type = RulesOptions
    options: RulesOptions

    @override
    def choose(self, state: State, allowed: Sequence[Action], values: Values, rng: Random) -> Action:
        return next(action for action in (*self.rank_actions(state), *ACTIONS) if action in allowed)

    def rank_actions(self, state: State) -> Sequence[Action]:
        """Return the preferred actions in `state`, best first, ignoring the action mask."""
        options = self.options
        if state.error == "none":
            return ("retry", *options.moves) if state.drill and options.return_to_sentence else options.moves
        methods, is_severe = METHOD_RANKINGS[state.error], state.severity == "error"
        if is_severe and options.instruct_first:
            methods = tuple(sorted(methods, key=lambda method: method not in ("demonstrate", "explain")))
        if state.tries >= (options.patience_with_errors if is_severe else options.patience):
            return (*options.moves, *methods)
        return (methods[state.tries % min(options.methods, len(methods))], *methods, *options.moves)
