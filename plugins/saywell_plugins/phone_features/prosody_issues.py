"""Rules that find misplaced pauses, flat pitch and wrong tunes."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from saywell.reading import Reading
from saywell.results import ProsodyIssue, ProsodyIssueKind
from saywell_plugins.phone_features.intonation import extract_pitch_points
from saywell_plugins.phone_features.phrasing import (
    MIN_SENTENCE_WORDS,
    Phrase,
    find_syllable_nuclei,
    normalise_spelling,
)

#: The shortest silence that is reported inside a phrase, and before a word that may start an unpunctuated clause.
_MIN_PAUSE_SECONDS, _MIN_CLAUSE_PAUSE_SECONDS = 0.5, 1.0
_CLAUSE_OPENER_TEXT = """
after although and as because before but if or since so that though unless until when where which while who
"""
_CLAUSE_OPENERS = frozenset(_CLAUSE_OPENER_TEXT.split())
#: A longer stretch of a script without punctuation needs breaths, so only a pause after a proclitic is reported.
_MAX_PHRASE_WORDS = 14
_PROCLITICS = frozenset({"a", "an", "the", "my", "your", "our", "their", "its", "of", "to"})
#: A shorter gap between two sentences is at most a stop closure.
_MIN_SENTENCE_GAP_SECONDS = 0.05
#: Pitch is flat if its 10th and 90th percentiles are closer than this, over enough words and voiced frames.
_MIN_RANGE_SEMITONES = 2.5
_MIN_RANGE_WORDS, _MIN_RANGE_POINTS = 4, 25
#: The fewest voiced frames, from the last accent on, in which a tune is judged.
_MIN_TAIL_POINTS = 4
#: A statement rises if it ends this far above both the low point of its tail and its own median.
_STATEMENT_RISE_SEMITONES = 4.0
#: A question rises if it ends a large step above either, or a small step above the low point and not low overall.
_LARGE_STEP_SEMITONES, _SMALL_STEP_SEMITONES = 3.0, 1.5


def merge_issues(reading: Reading, issues: Iterable[ProsodyIssue]) -> tuple[ProsodyIssue, ...]:
    """Return the earlier scorers' issues and `issues`, in time order."""
    return tuple(sorted([*reading.rating.prosody_issues, *issues], key=lambda issue: issue.start))


def create_reading_issue(kind: ProsodyIssueKind, reading: Reading) -> ProsodyIssue:
    """Return an issue that spans all of the spoken words."""
    phones = reading.alignment.phones
    return _create_issue(kind, phones[0].start, phones[-1].end)


def find_pauses_in_phrases(reading: Reading, phrases: Iterable[Phrase]) -> Iterator[ProsodyIssue]:
    """Yield each long silence between consecutive words of a phrase. Inserted speech is not silence."""
    for phrase in phrases:
        if len(phrase.words) < MIN_SENTENCE_WORDS:  # Such as an unpunctuated minimal pair.
            continue
        needs_breaths = len(phrase.words) > _MAX_PHRASE_WORDS and reading.mode == "read"
        for (index, word), (next_index, next_word) in pairwise(
            zip(phrase.word_indices, phrase.words, strict=True)
        ):
            start, end = word.phones[-1].end, next_word.phones[0].start
            if end - start < _MIN_PAUSE_SECONDS or next_index != index + 1:
                continue
            if needs_breaths and normalise_spelling(word) not in _PROCLITICS:
                continue
            inserted_seconds = sum(
                max(min(insertion.end, end) - max(insertion.start, start), 0)
                for insertion in reading.insertions
            )
            opens_clause = normalise_spelling(next_word) in _CLAUSE_OPENERS
            if end - start - inserted_seconds >= (
                _MIN_CLAUSE_PAUSE_SECONDS if opens_clause else _MIN_PAUSE_SECONDS
            ):
                yield _create_issue("pause_in_phrase", start, end, index)


def find_missing_pauses(phrases: Iterable[Phrase]) -> Iterator[ProsodyIssue]:
    """Yield each sentence boundary that has no gap. Natives join short phrases, as in "Yes. I do."."""
    for phrase, next_phrase in pairwise(phrases):
        last_phone, next_phone = phrase.words[-1].phones[-1], next_phrase.words[0].phones[0]
        if (
            phrase.ending in (".", "?")
            and next_phrase.word_indices[0] == phrase.word_indices[-1] + 1
            and min(len(phrase.words), len(next_phrase.words)) >= MIN_SENTENCE_WORDS
            and next_phone.start - last_phone.end < _MIN_SENTENCE_GAP_SECONDS
        ):
            yield _create_issue("missing_pause", last_phone.start, next_phone.end, phrase.word_indices[-1])


def find_flat_pitch(reading: Reading) -> Iterator[ProsodyIssue]:
    """Yield one issue if the whole reading is monotone."""
    issue = create_reading_issue("flat_pitch", reading)
    semitones = np.sort(_select_semitones(reading, issue.start, issue.end))
    if len(reading.alignment.spoken) >= _MIN_RANGE_WORDS and len(semitones) >= _MIN_RANGE_POINTS:
        rank = len(semitones) // 10
        if semitones[-1 - rank] - semitones[rank] < _MIN_RANGE_SEMITONES:
            yield issue


def find_wrong_tunes(reading: Reading, phrases: Iterable[Phrase]) -> Iterator[ProsodyIssue]:
    """Yield each phrase that contradicts its `tune`, unless the reference recording does too."""
    for phrase in phrases:
        if not _has_wrong_tune(reading, phrase):
            continue
        if reference := reading.reference:
            words = tuple(
                word for index in phrase.word_indices if (word := reference.alignment.words[index]).phones
            )
            if words and _has_wrong_tune(reference, Phrase(words, (), phrase.ending, phrase.tune)):
                continue
        start, end = phrase.words[0].phones[0].start, phrase.words[-1].phones[-1].end
        yield _create_issue("wrong_tune", start, end, phrase.word_indices[-1])


def _has_wrong_tune(reading: Reading, phrase: Phrase) -> bool:
    """Compare the phrase's final pitch with its tail, which starts at the last accent, and with its median."""
    nuclei = [nucleus for word in phrase.words for nucleus in find_syllable_nuclei(word)]
    if not phrase.tune or not nuclei:
        return False
    accent = next((vowel for vowel, is_stressed in reversed(nuclei) if is_stressed), nuclei[-1][0])
    end = phrase.words[-1].phones[-1].end
    tail = _select_semitones(reading, accent.start, end).tolist()
    if len(tail) < _MIN_TAIL_POINTS:
        return False
    # Second-ranked values ignore the perturbation of a single frame by a consonant.
    final, low, high = sorted(tail[-3:])[1], sorted(tail)[1], sorted(tail)[-2]
    semitones = np.sort(_select_semitones(reading, phrase.words[0].phones[0].start, end))
    rise, height = final - low, final - float(semitones[len(semitones) // 2])
    if phrase.tune == "fall":
        return bool(min(rise, height) >= _STATEMENT_RISE_SEMITONES and high - final < _LARGE_STEP_SEMITONES)
    return not (
        rise >= _LARGE_STEP_SEMITONES
        or (rise >= _SMALL_STEP_SEMITONES and height > -_SMALL_STEP_SEMITONES)
        or (height >= _LARGE_STEP_SEMITONES and high - final < _LARGE_STEP_SEMITONES)
    )


def _select_semitones(reading: Reading, start: float, end: float) -> np.ndarray:
    """Return the pitch of the voiced frames between `start` and `end`, in seconds."""
    times, semitones = reading.shared(extract_pitch_points)
    return semitones[slice(*times.searchsorted((start, end)))]


def _create_issue(
    kind: ProsodyIssueKind, start: float, end: float, word_index: int | None = None
) -> ProsodyIssue:
    return ProsodyIssue(kind=kind, start=round(start, 3), end=round(end, 3), word=word_index)
