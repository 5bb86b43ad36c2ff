"""Selects the material of a lesson, a review or the placement test, and stores it as the steps of a run."""

import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from saywell.coach.exercises import describe_item, load_text_ages
from saywell.coach.sound_problems import summarize_sounds
from saywell.curriculum.lessons import Lesson, load_curriculum
from saywell.curriculum.listening import ListeningTrial, list_listening_trials
from saywell.curriculum.priors import list_priors
from saywell.store import Exercise, Learner, Store
from saywell.store.exercises import Stage
from saywell.store.lesson_runs import LessonRun, RunKind

#: The maximum number of steps in each stage. A lesson takes about five minutes, and a review about two.
_STEP_COUNTS: Mapping[RunKind, Mapping[Stage, int]] = {
    "lesson": {"guide": 1, "listen": 4, "words": 2, "pairs": 2, "sentences": 2, "unseen": 1},
    "review": {"guide": 0, "listen": 0, "words": 0, "pairs": 1, "sentences": 2, "unseen": 1},
}
#: The number of recent readings in which the learner's substitution for a phone is sought.
_SUBSTITUTION_WINDOW_ATTEMPTS = 30
#: A text that is among this many latest exercises is reused only if there is no other.
_MIN_REUSE_AGE = 60

#: The keyword arguments of `ExerciseRepository.add`.
type _Fields = dict[str, Any]


def create_placement_run(store: Store, learner: Learner) -> Exercise:
    """Store a run with all its steps, and return the first."""
    run = store.lesson_runs.add(learner.id, "placement", None, learner.level or 1)
    steps = [describe_item(item) | {"stage": "check"} for item in load_curriculum().placement_lessons]
    return _store_steps(store, run, [*steps, {"text": "", "kind": "report"}])


def create_lesson_run(store: Store, learner: Learner, topic: str, kind: RunKind = "lesson") -> Exercise:
    """Store a run with all its steps, and return the first. No word or sentence occurs in two steps."""
    run = store.lesson_runs.add(learner.id, kind, topic, learner.level or 1)
    contrast = load_curriculum().select_contrast(topic, _find_likely_substitute(store, learner, topic))
    selector = _MaterialSelector(
        topic, contrast, run.level, _STEP_COUNTS[kind], load_text_ages(store, learner)
    )
    steps = [*selector.select_steps(), {"text": "", "kind": "summary"}]
    return _store_steps(store, run, [{"sound": topic, "contrast": contrast} | step for step in steps])


def _store_steps(store: Store, run: LessonRun, steps: Sequence[_Fields]) -> Exercise:
    exercises = [
        store.exercises.add(run.learner, run=run.id, step=number, **fields)
        for number, fields in enumerate(steps, 1)
    ]
    return exercises[0]


def _find_likely_substitute(store: Store, learner: Learner, phone: str) -> str | None:
    """Return the phone that the learner says instead of `phone` or, failing that, that others do."""
    assessments = store.evidence.list_recent_assessments(learner.id, _SUBSTITUTION_WINDOW_ATTEMPTS)
    own = (sound.heard for sound in summarize_sounds(assessments) if sound.phone == phone)
    typical = (prior.heard for prior in list_priors(learner.first_language) if prior.sound == phone)
    return next(own, None) or next(typical, None)


@dataclass
class _MaterialSelector:
    topic: str
    contrast: str | None
    level: int
    step_counts: Mapping[Stage, int]
    #: See `load_text_ages`.
    text_ages: Mapping[str, float]
    _used_words: set[str] = field(default_factory=set)

    def select_steps(self) -> Iterator[_Fields]:
        if self.step_counts["guide"]:
            yield {"text": "", "kind": "guide", "stage": "guide"}
        trials = list_listening_trials(self.topic)
        voices_by_pair = {trial.lesson.id: trial.voice for trial in reversed(trials)}
        # Pairs for the learner's own contrast come first, and among them those with verified model audio.
        pairs = sorted(
            load_curriculum().list_minimal_pairs(self.topic),
            key=lambda pair: (
                self.contrast not in pair.sounds,
                pair.id not in voices_by_pair,
                *self._rank_by_level(pair),
            ),
        )
        # The spoken stages select first, so that a topic with few pairs loses only listening trials.
        spoken_pairs = self._take_pairs(pairs, self.step_counts["pairs"])
        word_pairs = self._take_pairs(pairs, self.step_counts["words"])
        yield from self._select_listening_trials(trials, pairs)
        for pair in word_pairs:
            fields = {"text": pair.get_word(self.topic), "kind": "word", "stage": "words"}
            yield self._describe_pair(pair, voices_by_pair.get(pair.id)) | fields
        for pair in spoken_pairs:
            yield (
                self._describe_pair(pair, voices_by_pair.get(pair.id))
                | describe_item(pair)
                | {"stage": "pairs"}
            )
        yield from self._select_sentences()

    def _take_pairs(self, pairs: Sequence[Lesson], count: int) -> list[Lesson]:
        taken: list[Lesson] = []
        for pair in pairs:
            if len(taken) < count and self._used_words.isdisjoint(pair.words):
                self._used_words.update(pair.words)
                taken.append(pair)
        return taken

    def _select_listening_trials(
        self, trials: Sequence[ListeningTrial], pairs: Sequence[Lesson]
    ) -> Iterator[_Fields]:
        """Alternate the voices, and otherwise follow the order of `pairs`."""
        rank_by_pair = {pair.id: rank for rank, pair in enumerate(pairs)}
        voice_counts: Counter[str] = Counter()
        for _ in range(self.step_counts["listen"]):
            trial = min(
                (trial for trial in trials if self._used_words.isdisjoint(trial.lesson.words)),
                key=lambda trial: (voice_counts[trial.voice], rank_by_pair[trial.lesson.id], random.random()),
                default=None,
            )
            if not trial:
                return
            voice_counts[trial.voice] += 1
            self._used_words.update(trial.lesson.words)
            yield self._describe_pair(trial.lesson, trial.voice) | {
                "text": trial.word,
                "kind": "listen",
                "stage": "listen",
            }

    def _select_sentences(self) -> Iterator[_Fields]:
        sentences = load_curriculum().list_practice_sentences(self.topic, self.contrast)
        unseen = min(sentences, key=lambda item: (-self.text_ages[item.text], *self._rank_by_level(item)))
        others = sorted((item for item in sentences if item != unseen), key=self._rank_by_level)
        for item in others[: self.step_counts["sentences"]]:
            yield describe_item(item) | {"stage": "sentences"}
        yield describe_item(unseen) | {"stage": "unseen"}

    def _rank_by_level(self, item: Lesson) -> tuple[float, ...]:
        """Return a sort key: not just used, then closest to the learner's level, least recently used, random."""
        age = self.text_ages[item.text]
        return age < _MIN_REUSE_AGE, abs(item.level - self.level), -age, random.random()

    def _describe_pair(self, pair: Lesson, voice: str | None) -> _Fields:
        contrast = next((phone for phone in pair.sounds if phone != self.topic), None)
        return {"choices": pair.words, "contrast": contrast, "voice": voice}
