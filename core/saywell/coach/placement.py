"""The placement test's report: a level and the weakest sounds."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from saywell.coach.evidence import is_complete
from saywell.coach.sound_problems import SoundProblem, summarize_sounds
from saywell.curriculum.priors import estimate_error_rate
from saywell.i18n.messages import Message, format_message
from saywell.results import Assessment, Record
from saywell.store import Exercise, Learner, Store

#: The minimum mean score for levels 2 and 3.
LEVEL_THRESHOLDS = (65, 82)
#: The fraction of the test's sentences that must be read for a level.
_MIN_READ_FRACTION = 0.75
_MIN_REPORTED_SOUNDS, _MAX_REPORTED_SOUNDS = 3, 5
#: A phone with at least this many errors, at this rate, is a systematic error.
_SYSTEMATIC_ERROR_COUNT, _SYSTEMATIC_ERROR_RATE = 2, 0.4
#: The maximum number of systematic errors at levels 2 and 3.
_MAX_SYSTEMATIC_ERRORS = (4, 0)


class PlacementReport(Record):
    #: None if too few sentences were read.
    level: int | None
    read_count: int
    sentence_count: int
    #: Weakest first.
    sounds: tuple[SoundProblem, ...]

    @property
    def messages(self) -> list[Message]:
        key = f"level_{self.level}" if self.level else "no_level"
        messages = [format_message(f"turns.report.{key}", read=self.read_count, total=self.sentence_count)]
        if self.sounds:
            messages.append(
                format_message("turns.report.weakest" if self.sounds[0].wrong else "turns.report.clean")
            )
        return messages


def compute_max_level(error_counts: Iterable[tuple[int, int]]) -> int:
    """Return the highest level that is compatible with each phone's (flagged, total) occurrence counts."""
    systematic_count = sum(
        wrong >= max(_SYSTEMATIC_ERROR_COUNT, _SYSTEMATIC_ERROR_RATE * total) for wrong, total in error_counts
    )
    return 1 + sum(systematic_count <= limit for limit in _MAX_SYSTEMATIC_ERRORS)


def build_placement_report(store: Store, learner: Learner, steps: Sequence[Exercise]) -> PlacementReport:
    """Evaluate the last complete reading of each recordable step."""
    sentences = [step for step in steps if step.is_recordable]
    assessments: dict[int, Assessment] = {}
    for step in sentences:
        for attempt in reversed(store.attempts.list_for_exercise(step.id)):
            if (assessment := store.attempts.get_assessment(attempt.id)) and is_complete(assessment):
                assessments[attempt.id] = assessment
                break
    sounds = summarize_sounds(assessments)
    level = None
    if len(assessments) >= _MIN_READ_FRACTION * len(sentences):
        mean_score = fmean(
            assessment.scores.overall for assessment in assessments.values() if assessment.scores
        )
        score_level = 1 + sum(mean_score >= threshold for threshold in LEVEL_THRESHOLDS)
        level = min(score_level, compute_max_level((sound.wrong, sound.total) for sound in sounds))
    flagged = sorted(
        (sound for sound in sounds if sound.wrong),
        key=lambda sound: (
            not sound.is_recurring,
            -estimate_error_rate(learner.first_language, sound.phone, sound.wrong, sound.total),
        ),
    )
    unflagged = [sound for sound in sounds if not sound.wrong]
    reported_count = min(
        max(sum(sound.is_recurring for sound in flagged), _MIN_REPORTED_SOUNDS), _MAX_REPORTED_SOUNDS
    )
    return PlacementReport(
        level=level,
        read_count=len(assessments),
        sentence_count=len(sentences),
        sounds=(*flagged, *unflagged)[:reported_count],
    )
