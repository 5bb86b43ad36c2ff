"""Locates the occurrences of a lesson's phone or topic in an assessment, and scores each."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from saywell.feedback.word_states import enumerate_assessed_words, find_words_with_inserted_phone
from saywell.results import Assessment, WordResult
from saywell.text.phones import VOWELS

#: A spelling heuristic for words with the inflection -s or -ed.
_INFLECTED_WORD = re.compile(r"(?!(?:always|does|has|was|yes|hundred)$)(?:\w+[^isu]s|\w{2,}[^e]ed)")
_WEAK_WORD = re.compile(
    r"an?|the|and|to|of|for|from|at|as|than|that|can|was|were|are|do|have|had|some|them|us"
)
#: A silence of this length separates two words that should be joined.
_MIN_BREAK_SECONDS = 0.2
#: The score of a target whose phones are correct, but which has an inserted phone or a break.
_MAX_INTERRUPTED_SCORE = 40


class Target(NamedTuple):
    word_index: int
    #: 0-100.
    score: int
    is_error: bool
    #: Indexes into the word's phones. Empty for stress and intonation.
    phone_indexes: tuple[int, ...] = ()


def locate_targets(assessment: Assessment, topic: str) -> list[Target]:
    """Return the assessed occurrences of `topic`, which is a phone or one of `TOPICS`.

    A weak form is judged by its phones and by the absence of a pause after it, not by its vowel's reduction.
    """
    words = dict(enumerate_assessed_words(assessment))
    if topic == "intonation":
        has_issue = any(issue.kind in ("wrong_tune", "flat_pitch") for issue in assessment.prosody_issues)
        return (
            [Target(max(words), assessment.intonation.score, has_issue)]
            if words and assessment.intonation
            else []
        )
    if topic == "stress":
        return [
            Target(index, word.stress, word.stress_error)
            for index, word in words.items()
            if sum(phone.phone in VOWELS for phone in word.phones) > 1
        ]
    inserted_indexes = find_words_with_inserted_phone(assessment)
    targets = []
    for index, word in words.items():
        next_word = words.get(index + 1)
        if next_word and (assessment.text or "")[word.span[1] : next_word.span[0]].strip():
            next_word = None  # Punctuation permits a pause.
        if topic in ("weak_forms", "linking"):
            is_interrupted = next_word is not None and next_word.start - word.end >= _MIN_BREAK_SECONDS
        else:
            is_interrupted = topic in ("finals", "endings", "clusters") and index in inserted_indexes
        for phone_indexes in _find_phone_groups(word, next_word, topic):
            phones = [word.phones[phone_index] for phone_index in phone_indexes]
            score = min(*(phone.score for phone in phones), _MAX_INTERRUPTED_SCORE if is_interrupted else 100)
            targets.append(
                Target(index, score, is_interrupted or any(phone.error for phone in phones), phone_indexes)
            )
    return targets


def _find_phone_groups(
    word: WordResult, next_word: WordResult | None, topic: str
) -> Iterator[tuple[int, ...]]:
    """Yield the phone indexes of each occurrence of `topic`. `next_word` is None at the end of a phrase."""
    phones, text = [phone.phone for phone in word.phones], word.text.lower()
    indexes = tuple(range(len(phones)))
    ends_in_consonant = phones[-1] not in VOWELS
    match topic:
        case "finals" if ends_in_consonant and phones[-1] != "R":
            yield indexes[-1:]
        case "endings" if ends_in_consonant and _INFLECTED_WORD.fullmatch(text):
            yield indexes[-1:]
        case "linking" if ends_in_consonant and next_word and next_word.phones[0].phone in VOWELS:
            yield indexes[-1:]
        case "weak_forms" if next_word and _WEAK_WORD.fullmatch(text):
            yield indexes
        case "clusters":
            for is_vowel, group in groupby(indexes, key=lambda index: phones[index] in VOWELS):
                if len(run := tuple(group)) > 1 and not is_vowel:
                    yield run
        case _:
            yield from ((index,) for index in indexes if phones[index] == topic)
