"""`fluency`: speech rate and pause measures. It reports misplaced pauses, and changes no score."""

import json
import math
from functools import cached_property
from itertools import pairwise
from statistics import fmean
from typing import TYPE_CHECKING, override

from saywell.components import Scorer
from saywell.reading import AlignedWord, Alignment, Rating, Reading
from saywell.results import PHONE_INSERTION_KINDS, FluencyMeasures
from saywell_plugins.phone_features.phrasing import FUNCTION_WORDS, Phrase, normalise_spelling, split_phrases
from saywell_plugins.phone_features.prosody_issues import (
    find_missing_pauses,
    find_pauses_in_phrases,
    merge_issues,
)
from saywell_plugins.weights import WEIGHTS_DIRECTORY

if TYPE_CHECKING:
    from saywell.engine.training import TrainingJob

#: A shorter gap between words is a stop closure, not a pause.
_MIN_PAUSE_SECONDS = 0.2
#: The duration of a phone that the duration model has no term for.
DEFAULT_PHONE_SECONDS = 0.08


class FluencyScorer(Scorer):
    packaged_weights = WEIGHTS_DIRECTORY / "fluency"

    @override
    def score(self, reading: Reading) -> Rating:
        alignment = reading.alignment
        phrases = list(split_phrases(alignment))
        gaps = [
            next_word.phones[0].start - word.phones[-1].end
            for phrase in phrases
            for word, next_word in pairwise(phrase.words)
        ]
        gaps += [
            _compute_hesitation_seconds(alignment, phrase.words[-1], next_phrase.words[0])
            for phrase, next_phrase in pairwise(phrases)
        ]
        pauses = [gap for gap in gaps if gap >= _MIN_PAUSE_SECONDS]
        closure_seconds = math.fsum(gap for gap in gaps if gap < _MIN_PAUSE_SECONDS)
        speech_seconds = sum(map(compute_word_duration, alignment.spoken)) + closure_seconds
        total_seconds, phone_count = speech_seconds + sum(pauses), len(alignment.phones)
        duration_ratios = [
            compute_word_duration(word) / self._predict_native_duration(word, phrase)
            for phrase in phrases
            for word in phrase.words
        ]
        measures = FluencyMeasures(
            speech_rate=round(phone_count / total_seconds, 2),
            articulation_rate=round(phone_count / speech_seconds, 2),
            phonation_ratio=round(speech_seconds / total_seconds, 3),
            mean_run=round(phone_count / (len(pauses) + 1), 1),
            mean_pause=round(fmean(pauses or [0]), 2),
            word_duration_ratio=round(fmean(duration_ratios), 2),
        )
        issues = list(find_pauses_in_phrases(reading, phrases))
        if reading.mode == "read":  # In free speech the sentence boundaries are the recogniser's.
            issues += find_missing_pauses(phrases)
        return Rating(measures=measures, prosody_issues=merge_issues(reading, issues))

    def _predict_native_duration(self, word: AlignedWord, phrase: Phrase) -> float:
        terms = list_duration_terms(word, phrase)
        seconds = sum(self._seconds_by_term.get(term, DEFAULT_PHONE_SECONDS) for term in terms)
        return max(seconds, 0.04 * len(word.phones), 0.06)

    @cached_property
    def _seconds_by_term(self) -> dict[str, float]:
        return dict(json.loads((self.weights / "durations.json").read_bytes()))

    @override
    def train(self, job: TrainingJob) -> None:
        from saywell_plugins.training.classic.prosody import fit_duration_model

        (job.output / "durations.json").write_text(json.dumps(fit_duration_model(job)), encoding="utf-8")


def list_duration_terms(word: AlignedWord, phrase: Phrase) -> list[str]:
    """Return the word's terms in the additive duration model: its phones, its class and, if phrase-final, "final".

    An unstressed vowel in a word that has a stressed one gets the suffix "0".
    """
    has_stress = any(phone.stress for phone in word.phones)
    phones = [phone.phone + ("0" if phone.stress == 0 and has_stress else "") for phone in word.phones]
    word_class = "function" if normalise_spelling(word) in FUNCTION_WORDS else "content"
    return [*phones, word_class, *(["final"] if word is phrase.words[-1] else [])]


def compute_word_duration(word: AlignedWord) -> float:
    """Return the total duration of the word's phones in seconds."""
    return sum(phone.end - phone.start for phone in word.phones)


def _compute_hesitation_seconds(alignment: Alignment, word: AlignedWord, next_word: AlignedWord) -> float:
    """Return the duration of fillers and restarts at a phrase boundary. Silence there is not a disfluency."""
    start, end = word.phones[-1].end - 0.01, next_word.phones[0].start
    return sum(
        insertion.end - insertion.start
        for insertion in alignment.insertions
        if insertion.kind not in PHONE_INSERTION_KINDS and start <= insertion.start < end
    )
