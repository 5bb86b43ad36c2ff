"""Aggregates the errors on each phone over several attempts."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from statistics import fmean

from saywell.coach.evidence import WordRef
from saywell.coach.wording import format_topic
from saywell.feedback.recurring import find_recurring_problems
from saywell.i18n.messages import Message, format_message
from saywell.results import Assessment, PhoneResult, Record
from saywell.store.attempts import list_evidence_words

_MAX_CLIP_COUNT = 3


class SoundProblem(Record):
    phone: str
    #: The phone that most often replaced it, if any did.
    heard: str | None
    #: The numbers of flagged occurrences and of all occurrences.
    wrong: int
    total: int
    #: The worst occurrences first.
    clips: tuple[WordRef, ...]

    @property
    def is_recurring(self) -> bool:
        """A single flag may be a false positive, so it is reported only as a suggestion."""
        return self.wrong > 1

    @property
    def message(self) -> Message:
        key = "once" if self.wrong else "unflagged"
        if self.is_recurring:
            key = "substituted" if self.heard else "flagged"
        return format_message(
            f"turns.sound_problem.{key}",
            sound=format_topic(self.phone),
            heard=self.heard and format_topic(self.heard),
            wrong=self.wrong,
            total=self.total,
        )


def summarize_sounds(assessments: Mapping[int, Assessment]) -> list[SoundProblem]:
    """Return one entry for each phone in `assessments`, which is keyed by attempt id, lowest mean score first."""
    occurrences: dict[str, list[tuple[PhoneResult, WordRef]]] = defaultdict(list)
    for attempt_id, assessment in assessments.items():
        for word_index, word in list_evidence_words(assessment):
            reference = WordRef(attempt_id=attempt_id, word_index=word_index)
            for result in word.phones:
                occurrences[result.phone].append((result, reference))
    summaries = []
    for phone in sorted(
        occurrences, key=lambda phone: fmean(result.score for result, _ in occurrences[phone])
    ):
        flagged = [occurrence for occurrence in occurrences[phone] if occurrence[0].error]
        substitutes = Counter(result.heard for result, _ in flagged if result.heard not in (None, phone))
        heard = max(substitutes, key=substitutes.__getitem__, default=None)
        examples = sorted(
            flagged or occurrences[phone], key=lambda item: (item[0].heard != heard, item[0].score)
        )
        clips = tuple(dict.fromkeys(reference for _, reference in examples))[:_MAX_CLIP_COUNT]
        total = len(occurrences[phone])
        summaries.append(SoundProblem(phone=phone, heard=heard, wrong=len(flagged), total=total, clips=clips))
    return summaries


def list_recurring_sounds(attempt_id: int, assessment: Assessment) -> tuple[SoundProblem, ...]:
    """Return the recurring problems of one free-speech attempt, most important first."""
    summaries = {summary.phone: summary for summary in summarize_sounds({attempt_id: assessment})}
    problems = find_recurring_problems(assessment)
    return tuple(summaries[problem.sound] for problem in problems if problem.sound in summaries)
