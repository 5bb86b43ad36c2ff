"""Locates the targets of a lesson topic in an assessment, and decides which of them were correct."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from saywell.feedback.wording import find_confusable_word
from saywell.results import PHONE_INSERTION_KINDS, Assessment, PhoneResult, Record, WordResult
from saywell.store import Exercise
from saywell.store.attempts import list_evidence_words
from saywell.text.phones import VOWELS

#: A reading with a lower completeness score is not used for a level or a mastery decision.
MIN_COMPLETENESS = 80
_WEAK_FORM_WORD = re.compile("a|an|and|are|as|at|but|can|for|from|of|than|the|to|was|were", re.IGNORECASE)
#: Deliberately generous limits, so that they reject only a plainly stressed word and a plain pause.
_MAX_WEAK_FORM_SECONDS, _MAX_LINKING_GAP_SECONDS = 0.4, 0.2


class WordRef(Record):
    attempt_id: int
    word_index: int


class Evidence(Record):
    """Counts of a topic's targets."""

    correct: int = 0
    total: int = 0

    @property
    def ratio(self) -> float:
        return self.correct / self.total if self.total else 0.0


class Target(NamedTuple):
    """One occurrence of a topic."""

    #: None if the target is the whole utterance.
    word_index: int | None
    is_correct: bool


def list_targets(topic: str, assessment: Assessment) -> list[Target]:
    """Return the occurrences of `topic`, an ARPAbet phone or one of the curriculum's `TOPICS`."""
    if topic == "intonation":
        issue_kinds = {issue.kind for issue in assessment.prosody_issues}
        return [Target(None, issue_kinds.isdisjoint(("wrong_tune", "flat_pitch", "whispered")))]
    words = list_evidence_words(assessment)
    if topic == "stress":
        return [
            Target(index, not word.stress_error)
            for index, word in words
            if sum(phone.phone in VOWELS for phone in word.phones) > 1
        ]
    if topic == "weak_forms":
        return [
            Target(index, word.end - word.start <= _MAX_WEAK_FORM_SECONDS)
            for index, word in words[:-1]
            if _WEAK_FORM_WORD.fullmatch(word.text)
        ]
    if topic == "linking":
        return list(_find_linking_targets(assessment, words))
    if select_phones := _PHONE_SELECTORS.get(topic):
        inserted_indexes = _find_words_with_insertion(assessment)

        def is_pattern_error(phone: PhoneResult) -> bool:
            # A substitution is a matter of that phone's own lesson, except where it gives the wrong ending.
            return bool(phone.error) and (topic == "endings" or not phone.heard)

        return [
            Target(index, index not in inserted_indexes and not any(map(is_pattern_error, phones)))
            for index, word in words
            if (phones := select_phones(word))
        ]
    return [
        Target(index, not phone.error)
        for index, word in words
        for phone in word.phones
        if phone.phone == topic
    ]


def count_targets(targets: Iterable[Target]) -> Evidence:
    verdicts = [target.is_correct for target in targets]
    return Evidence(correct=sum(verdicts), total=len(verdicts))


def is_complete(assessment: Assessment) -> bool:
    """Return whether `assessment` is scored, voiced and covers enough of its text."""
    scores = assessment.scores
    return bool(scores and scores.completeness >= MIN_COMPLETENESS and list_evidence_words(assessment))


def list_failed_words(exercise: Exercise, assessment: Assessment) -> list[int | None]:
    """Return the indexes of the words that fail a lesson step; None stands for the whole utterance."""
    failed = [
        target.word_index
        for target in list_targets(exercise.sound or "", assessment)
        if not target.is_correct
    ]
    if exercise.kind in ("word", "pair"):
        inserted_indexes = _find_words_with_insertion(assessment)
        failed += [
            index
            for index, word in enumerate(assessment.words)
            if index in inserted_indexes or _is_another_word(word, exercise)
        ]
    return failed if is_complete(assessment) else [None, *failed]


def _is_another_word(word: WordResult, exercise: Exercise) -> bool:
    """In a pair, any substituted or omitted phone makes another word. Alone, the phones must spell one."""
    flagged = [phone for phone in word.phones if phone.error]
    if exercise.kind == "pair":
        return any(
            phone.heard or phone.error == "omitted" or phone.phone == exercise.contrast for phone in flagged
        )
    return bool(flagged and find_confusable_word(word))


def _find_words_with_insertion(assessment: Assessment) -> set[int | None]:
    return {insertion.word for insertion in assessment.insertions if insertion.kind in PHONE_INSERTION_KINDS}


def _find_linking_targets(
    assessment: Assessment, words: Sequence[tuple[int, WordResult]]
) -> Iterator[Target]:
    for (index, word), (_, following) in itertools.pairwise(words):
        is_adjacent = (assessment.text or "")[word.span[1] : following.span[0]].isspace()
        if is_adjacent and following.phones[0].phone in VOWELS:
            yield Target(index, following.start - word.end <= _MAX_LINKING_GAP_SECONDS)


def _select_final_consonant(word: WordResult) -> Sequence[PhoneResult]:
    return () if word.phones[-1].phone in VOWELS else word.phones[-1:]


def _select_inflection(word: WordResult) -> Sequence[PhoneResult]:
    is_inflected = len(word.text) > 3 and word.text.lower().endswith(("s", "ed"))
    return _select_final_consonant(word) if is_inflected else ()


def _select_clustered_consonants(word: WordResult) -> Sequence[PhoneResult]:
    return [
        phone
        for pair in itertools.pairwise(word.phones)
        if not any(phone.phone in VOWELS for phone in pair)
        for phone in pair
    ]


_PHONE_SELECTORS: Mapping[str, Callable[[WordResult], Sequence[PhoneResult]]] = {
    "finals": _select_final_consonant,
    "endings": _select_inflection,
    "clusters": _select_clustered_consonants,
}
