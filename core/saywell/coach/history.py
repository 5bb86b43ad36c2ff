"""A learner's turn history, and the policy's state and reward, which are computed from it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from saywell.results import Grade, Record

Action = Literal[
    "demonstrate", "explain", "minimal_pair", "isolate", "retry", "review", "encourage", "advance"
]
ACTIONS: tuple[Action, ...] = get_args(Action)
#: The teaching methods: actions that correct an error.
METHODS: tuple[Action, ...] = ("demonstrate", "explain", "minimal_pair", "isolate")
#: The actions that move to another sentence.
MOVES: tuple[Action, ...] = ("review", "encourage", "advance")
Stage = Literal["early", "middle", "late"]
#: `vowel` and `consonant` are substitutions. `stress` is a word with incorrect lexical stress.
ErrorType = Literal["none", "vowel", "consonant", "distorted", "omitted", "added", "stress"]
Trend = Literal["falling", "flat", "rising"]
#: The learner's rating of the feedback: thumbs down, unrated, thumbs up.
Thumb = Literal[-1, 0, 1]

#: The number of most recent turns that the coach loads into a `History`.
MAX_HISTORY_TURNS = 400
#: The attempt counts at which the middle and the late stage begin.
MIDDLE_STAGE_ATTEMPTS, LATE_STAGE_ATTEMPTS = 50, 200
#: A gap of at least this length between attempts starts a new practice session.
SESSION_GAP_SECONDS = 4 * 3600

# Rewards are in score points (0-100 scale).
SEVERITY_WEIGHT: dict[Grade, float] = {"correct": 0.6, "close": 0.6, "deviation": 0.8, "error": 1.0}
PROGRESS_WEIGHT = 5.0
THUMB_REWARD = 10.0
#: The fraction by which a sound's best level decays towards its current level at each new session, so that
#: recovering a lost level is eventually rewarded again.
BEST_LEVEL_DECAY = 0.5
#: Points subtracted from drill scores, so that assigning an easier exercise is not rewarded as improvement.
DRILL_SCORE_OFFSET = 6.0
#: The smoothing factor of a sound's level, the exponential moving average of its scores.
LEVEL_SMOOTHING = 0.25
#: The deviation from the level, in points, beyond which the trend is rising or falling.
TREND_THRESHOLD = 5.0
#: The weight of a method's outcome is multiplied by this for each earlier try on that sound in the session.
REPEATED_TRY_DISCOUNT = 0.75


class Observation(Record):
    """The policy's view of one scored attempt."""

    #: The attempt's timestamp, in seconds since any fixed epoch.
    time: float
    #: The mean score of each sound that was read, keyed by ARPAbet phone without stress digit, or `stress`.
    scores: dict[str, float]
    #: The key in `scores` that the feedback is about: the first correction's, or the weakest if `close`.
    sound: str | None = None
    severity: Grade = "correct"
    error: ErrorType = "none"
    #: The sound that the exercise was assigned to practise, if any.
    target: str | None = None
    #: The text was a word or a minimal pair, which is easier than a sentence.
    drill: bool = False
    #: False if the learner chose another text than the assigned one. The last action then gets no reward.
    followed: bool = True


class Turn(Record):
    """An observation, the action chosen for it, and the learner's rating of that action."""

    observation: Observation
    action: Action
    thumb: Thumb = 0


class State(NamedTuple):
    """The input from which a policy chooses an action."""

    stage: Stage
    severity: Grade
    error: ErrorType
    #: The trend of the observation's `sound` or, if it has none, of the mean score.
    trend: Trend
    #: The number of earlier turns spent on that sound in this session.
    tries: int = 0
    #: The member of `METHODS` that has been most effective for this learner on this error type, if any.
    suits: Action | None = None
    #: The attempt was a drill.
    drill: bool = False


@dataclass(slots=True)
class _SoundStatistics:
    #: The exponential moving average of the sound's scores.
    level: float
    #: The running maximum of `level`, decayed between sessions.
    best_level: float
    latest_score: float

    def compute_next_level(self, score: float) -> float:
        return self.level + LEVEL_SMOOTHING * (score - self.level)


@dataclass(slots=True)
class _WeightedMean:
    total_weight: float = 0.0
    weighted_sum: float = 0.0

    def add_sample(self, value: float, weight: float) -> None:
        self.total_weight += weight
        self.weighted_sum += weight * value

    def compute_mean(self, prior_mean: float, prior_weight: float) -> float:
        """Return the mean shrunk towards `prior_mean`, so that a single outlier does not dominate."""
        return (self.weighted_sum + prior_weight * prior_mean) / (self.total_weight + prior_weight)


class History:
    """Running statistics of one learner's turns, shared by the coach and the simulator.

    Methods that take an `observation` expect a new one, which has not been added yet.
    """

    def __init__(self, turns: Iterable[Turn] = ()) -> None:
        self.actions: list[Action] = []
        #: The state in which the latest turn's action was chosen, and that turn.
        self.last: tuple[State, Turn] | None = None
        #: Turns in this session since the last action in `MOVES`.
        self._sentence_turn_count = 0
        #: Keyed by sound. The key None tracks the mean score of whole attempts.
        self._sound_statistics: dict[str | None, _SoundStatistics] = {}
        self._try_counts: Counter[str | None] = Counter()
        #: Keyed by (method, error type). None aggregates over that dimension.
        self._method_outcomes: defaultdict[tuple[Action | None, ErrorType | None], _WeightedMean] = (
            defaultdict(_WeightedMean)
        )
        for turn in turns:
            self.add_turn(turn)

    def get_level(self, sound: str) -> float | None:
        statistics = self._sound_statistics.get(sound)
        return statistics.level if statistics else None

    def count_sentence_turns(self, observation: Observation) -> int:
        """Return the number of consecutive turns that the learner has spent on the current sentence."""
        return self._sentence_turn_count if self._is_same_session(observation) else 0

    def compute_state(self, observation: Observation) -> State:
        attempt_count, sound = len(self.actions), observation.sound
        stage: Stage = "late"
        if attempt_count < LATE_STAGE_ATTEMPTS:
            stage = "early" if attempt_count < MIDDLE_STAGE_ATTEMPTS else "middle"
        return State(
            stage,
            observation.severity,
            observation.error,
            self._compute_trend(observation),
            tries=self._try_counts[sound] if sound and self._is_same_session(observation) else 0,
            suits=self._select_best_method(observation.error),
            drill=observation.drill,
        )

    def compute_reward(self, observation: Observation) -> float | None:
        """Return the last action's reward, excluding thumbs, or None if `observation` is not its outcome."""
        if self.last is None or not observation.followed:
            return None
        statistics, score = self._get_outcome(observation)
        if statistics is None:
            return 0.0
        state, turn = self.last
        # The baseline is the level, not the last score: a sound selected for a low score regresses to the mean.
        gain = SEVERITY_WEIGHT[state.severity] * (score - statistics.level)
        # Only exceeding the best level counts as progress, so random fluctuation earns little.
        progress = PROGRESS_WEIGHT * max(0.0, statistics.compute_next_level(score) - statistics.best_level)
        # After earlier tries on the sound, much of both is carry-over that has already been rewarded.
        return (gain + progress) / (1 if turn.action == "review" else 1 + state.tries)

    def add_turn(self, turn: Turn) -> None:
        observation, state = turn.observation, self.compute_state(turn.observation)
        if self.last and observation.followed and self.last[1].action in METHODS:
            self._record_method_outcome(*self.last, observation)
        if not self._is_same_session(observation):
            self._start_session()
        if turn.action in MOVES:
            self._sentence_turn_count = 0
        else:
            self._sentence_turn_count += 1
            self._try_counts[observation.sound] += 1
        self._update_sound_statistics(observation)
        self.actions.append(turn.action)
        self.last = state, turn

    def _is_same_session(self, observation: Observation) -> bool:
        return (
            self.last is not None and observation.time - self.last[1].observation.time < SESSION_GAP_SECONDS
        )

    def _start_session(self) -> None:
        self._try_counts.clear()
        self._sentence_turn_count = 0
        for statistics in self._sound_statistics.values():
            statistics.best_level += BEST_LEVEL_DECAY * (statistics.level - statistics.best_level)

    def _compute_trend(self, observation: Observation) -> Trend:
        statistics = self._sound_statistics.get(observation.sound)
        score = _compute_adjusted_score(observation, observation.sound)
        if statistics is None or score is None:
            return "flat"
        change = (score + statistics.latest_score) / 2 - statistics.level
        return "rising" if change > TREND_THRESHOLD else "falling" if change < -TREND_THRESHOLD else "flat"

    def _get_outcome(self, observation: Observation) -> tuple[_SoundStatistics | None, float]:
        """Return the statistics of the sound that the last action addressed, and its score in `observation`."""
        assert self.last
        turn = self.last[1]
        previous_sound = turn.observation.sound or turn.observation.target
        sound = observation.target if turn.action == "review" else previous_sound
        score = _compute_adjusted_score(observation, sound) if sound else None
        return (None, 0.0) if score is None else (self._sound_statistics.get(sound), score)

    def _record_method_outcome(self, state: State, turn: Turn, observation: Observation) -> None:
        statistics, score = self._get_outcome(observation)
        if statistics is None:
            return
        outcome = score - statistics.level + 2 * THUMB_REWARD * turn.thumb
        for key in ((None, None), (turn.action, None), (turn.action, state.error)):
            self._method_outcomes[key].add_sample(outcome, REPEATED_TRY_DISCOUNT**state.tries)

    def _select_best_method(self, error: ErrorType) -> Action | None:
        """Return the method with the best mean outcome on `error`, if it beats the overall mean.

        The means use hierarchical shrinkage: (method, error type) towards the method, and that towards all.
        """
        outcomes = self._method_outcomes
        if error == "none" or not outcomes[None, None].total_weight:
            return None
        overall_mean = outcomes[None, None].compute_mean(0, prior_weight=0)
        estimates = {}
        for method in METHODS:
            method_mean = outcomes[method, None].compute_mean(overall_mean, prior_weight=8)
            estimates[method] = outcomes[method, error].compute_mean(method_mean, prior_weight=15)
        best_method = max(estimates, key=estimates.__getitem__)
        return best_method if estimates[best_method] > overall_mean + 0.1 else None

    def _update_sound_statistics(self, observation: Observation) -> None:
        for sound in (None, *observation.scores):
            score = _compute_adjusted_score(observation, sound)
            if score is None:
                continue
            statistics = self._sound_statistics.get(sound)
            if statistics is None:
                self._sound_statistics[sound] = _SoundStatistics(score, score, score)
            else:
                statistics.level, statistics.latest_score = statistics.compute_next_level(score), score
                if statistics.level > statistics.best_level:
                    statistics.best_level = statistics.level


def _compute_adjusted_score(observation: Observation, sound: str | None) -> float | None:
    """Return the score of `sound` (for None, the mean score) less any drill offset, or None if it is absent."""
    if sound is None and observation.scores:
        score = sum(observation.scores.values()) / len(observation.scores)
    elif sound in observation.scores:
        score = observation.scores[sound]
    else:
        return None
    return score - DRILL_SCORE_OFFSET if observation.drill else score
