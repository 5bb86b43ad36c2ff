"""Finds the sounds that were wrong in several words of one answer."""

from collections import Counter, defaultdict

from saywell.feedback.corrections import find_phone_faults
from saywell.feedback.faults import Correction
from saywell.feedback.word_states import enumerate_assessed_words
from saywell.i18n.messages import Message
from saywell.results import Assessment, Record

_MIN_WORD_COUNT = 2


class RecurringProblem(Record):
    sound: str
    #: The most frequent substitute, or None if the phone was mostly omitted or distorted.
    heard: str | None
    #: Indexes into `Assessment.words` of the words in which `sound` was wrong.
    word_indexes: tuple[int, ...]
    #: The number of assessed occurrences of `sound`, correct ones included.
    occurrence_count: int
    #: The description of one typical error.
    problem: Message
    tip: Message


def find_recurring_problems(assessment: Assessment, limit: int = 3) -> tuple[RecurringProblem, ...]:
    """Return up to `limit` phones with confident errors in at least two words, highest total priority first.

    Uncertain, guessed and optional words are ignored.
    """
    corrections_by_sound: dict[str, list[Correction]] = defaultdict(list)
    priorities: dict[str, float] = defaultdict(float)
    for fault in find_phone_faults(assessment):
        if sound := fault.correction.sound:
            corrections_by_sound[sound].append(fault.correction)
            priorities[sound] += fault.priority
    occurrence_counts = Counter(
        phone.phone for _, word in enumerate_assessed_words(assessment) for phone in word.phones
    )
    problems = []
    for sound in sorted(priorities, key=priorities.__getitem__, reverse=True):
        corrections = corrections_by_sound[sound]
        word_indexes = sorted({correction.word for correction in corrections if correction.word is not None})
        if len(word_indexes) >= _MIN_WORD_COUNT:
            heard_counts = Counter(correction.heard for correction in corrections)
            example = max(corrections, key=lambda correction: heard_counts[correction.heard])
            problems.append(
                RecurringProblem(
                    sound=sound,
                    heard=example.heard,
                    word_indexes=tuple(word_indexes),
                    occurrence_count=occurrence_counts[sound],
                    problem=example.problem,
                    tip=example.tip,
                )
            )
    return tuple(problems[:limit])
