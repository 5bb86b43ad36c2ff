"""Classifies assessed words into the states that determine their color and whether they can be praised."""

from collections.abc import Iterator
from typing import Literal

from saywell.results import PHONE_INSERTION_KINDS, Assessment, WordResult

#: `wrong` requires a flagged error; `fair` is a low score without one. `guessed` is any word that is not judged:
#: an optional token, an uncertain transcription, or a word that is not in the lexicon.
DisplayState = Literal["good", "fair", "wrong", "unread", "guessed"]
MIN_GOOD_SCORE = 58


def classify_word(word: WordResult) -> DisplayState:
    """Classify `word` by its own result, ignoring insertions."""
    if word.optional or word.uncertain:
        return "guessed"
    if word.error:
        return "unread" if word.error == "omitted" else "wrong"
    return "guessed" if word.guessed else "fair" if word.score < MIN_GOOD_SCORE else "good"


def classify_words(assessment: Assessment) -> list[DisplayState]:
    """Return one state for each word. An inserted phone makes a `good` or `fair` word `wrong`."""
    inserted_indexes = find_words_with_inserted_phone(assessment)
    return [
        "wrong" if index in inserted_indexes and state in ("good", "fair") else state
        for index, state in enumerate(map(classify_word, assessment.words))
    ]


def find_words_with_inserted_phone(assessment: Assessment) -> set[int | None]:
    """Return indexes into `assessment.words`."""
    return {insertion.word for insertion in assessment.insertions if insertion.kind in PHONE_INSERTION_KINDS}


def enumerate_assessed_words(assessment: Assessment) -> Iterator[tuple[int, WordResult]]:
    """Yield the index and result of each word whose phones are evidence about the speaker."""
    for index, word in enumerate(assessment.words):
        if word.phones and not (word.error == "omitted" or word.guessed or word.uncertain):
            yield index, word
