"""Simulates an eight-week course, using the coach's real history, action mask and reward."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from statistics import fmean

from saywell.coach.history import MOVES, THUMB_REWARD, Action, History, Observation, Turn
from saywell.coach.policy import MemoryValues, Policy, Values, decide
from saywell.engine.marking import get_grade_for_score
from saywell.simulation.learner import SOUNDS, SimulatedLearner
from saywell.simulation.populations import Population

WEEK_COUNT, PRACTICE_DAYS_PER_WEEK, ATTEMPTS_PER_DAY = 8, 5, 10
SOUNDS_PER_SENTENCE = 14
#: The probability that the assessment flags a mispronounced sound.
DETECTION_RECALL = 0.8
#: A corrected sound is due for review on later days while its level is below this score.
REVIEW_THRESHOLD = 70


@dataclass(frozen=True)
class CohortOutcome:
    """One policy's results on one cohort."""

    #: Test scores, one for each learner.
    scores_before: list[float]
    scores_after: list[float]
    #: The mean reward per attempt, one for each practice day.
    daily_rewards: list[float]

    @property
    def gain(self) -> float:
        return fmean(self.scores_after) - fmean(self.scores_before)


class SimulatedCourse:
    """Replaces the coach for one simulated learner: assigns exercises and builds observations."""

    def __init__(self, learner: SimulatedLearner, seed: str) -> None:
        self.learner = learner
        self.history = History()
        self._rng = Random(seed)
        self._sentence = self._rng.sample(SOUNDS, SOUNDS_PER_SENTENCE)
        self._target: str | None = None
        self._is_drill = False
        self._last_practice_days: dict[str, int] = {}

    def run_session(self, day: int, policy: Policy, values: Values, rng: Random) -> float:
        """Simulate one day's attempts, and return their mean reward, including thumbs."""
        total_reward = 0.0
        for attempt_index in range(ATTEMPTS_PER_DAY):
            observation = self._simulate_attempt(timestamp=day * 86400 + attempt_index * 60)
            due_sound = self._find_due_sound(day)
            impossible: tuple[Action, ...] = () if due_sound else ("review",)
            action, state, reward = decide(
                policy, self.history, observation, values, rng, impossible=impossible
            )
            self._assign_exercise(action, observation.sound or observation.target, due_sound)
            if self._target:
                self._last_practice_days[self._target] = day
            thumb = self.learner.receive_feedback(action, self._target)
            if thumb:
                policy.credit(state, action, THUMB_REWARD * thumb, values)
            self.history.add_turn(Turn(observation=observation, action=action, thumb=thumb))
            total_reward += (reward or 0.0) + THUMB_REWARD * thumb
        return total_reward / ATTEMPTS_PER_DAY

    def _simulate_attempt(self, *, timestamp: float) -> Observation:
        sounds = [self._target] if self._is_drill and self._target else self._sentence
        scores = self.learner.read_sounds(sounds, is_drill=self._is_drill)
        fields = {"time": timestamp, "scores": scores, "target": self._target, "drill": self._is_drill}
        weakest_first = sorted(scores, key=scores.__getitem__)
        for sound in weakest_first:
            grade = get_grade_for_score(scores[sound])
            if grade in ("correct", "close"):
                break
            if self._rng.random() < DETECTION_RECALL:
                fields |= {"sound": sound, "severity": grade, "error": self.learner.skills[sound].error}
                return Observation.model_validate(fields)
        if get_grade_for_score(scores[weakest_first[0]]) != "correct":
            fields |= {"sound": weakest_first[0], "severity": "close"}
        return Observation.model_validate(fields)

    def _find_due_sound(self, day: int) -> str | None:
        """Return the least recently practised sound below `REVIEW_THRESHOLD`, excluding those of `day`."""
        last_days = self._last_practice_days
        for sound in sorted(last_days, key=last_days.__getitem__):
            if last_days[sound] < day and (self.history.get_level(sound) or 0) < REVIEW_THRESHOLD:
                return sound
        return None

    def _assign_exercise(self, action: Action, sound: str | None, due_sound: str | None) -> None:
        if action in MOVES:
            self._target, self._is_drill = due_sound if action == "review" else None, False
            self._sentence = self._rng.sample(SOUNDS, SOUNDS_PER_SENTENCE)
            if self._target and self._target not in self._sentence:
                self._sentence[0] = self._target
        else:
            self._target = sound
            self._is_drill = action in ("minimal_pair", "isolate") or (self._is_drill and action != "retry")


def simulate_cohort(
    policy: Policy, populations: Sequence[Population], *, learner_count: int, seed: int | str
) -> CohortOutcome:
    """Run a pre-test, the course, and a post-test after the last weekend.

    Learners are assigned to `populations` round-robin. They advance day by day together and share the policy's
    learned values.
    """
    learners = [
        SimulatedLearner(populations[index % len(populations)], f"learner {seed} {index}")
        for index in range(learner_count)
    ]
    courses = [SimulatedCourse(learner, f"course {seed} {index}") for index, learner in enumerate(learners)]
    values, rng = MemoryValues(), Random(f"policy {seed}")
    scores_before = [learner.take_test() for learner in learners]
    daily_rewards = []
    for day in range(7 * WEEK_COUNT):
        if day % 7 < PRACTICE_DAYS_PER_WEEK:
            daily_rewards.append(fmean(course.run_session(day, policy, values, rng) for course in courses))
        for learner in learners:
            learner.end_day()
    return CohortOutcome(scores_before, [learner.take_test() for learner in learners], daily_rewards)
