"""Scores sample recordings at each strictness, so that a teacher can compare the settings."""

from collections.abc import Collection
from typing import NamedTuple, get_args

from saywell.classroom.classroom import Classroom
from saywell.classroom.errors import ClassroomError
from saywell.classroom.grading_rules import adjust_for_strictness
from saywell.results import Assessment
from saywell.settings.detection import Strictness
from saywell.store.classroom.submissions import SubmissionRepository
from saywell.text.overrides import strip_overrides
from saywell.text.script import Accent

STRICTNESS_LEVELS: tuple[Strictness, ...] = get_args(Strictness)
#: The model voice says this in a course that has no recording yet.
_SYNTHETIC_TEXT = "I think{S IH1 NG K} this{D IY1 S} village{W IY1 L IH0 CH} has three{T R IY1} big shops."


class SampleResult(NamedTuple):
    strictness: Strictness
    assessment: Assessment

    @property
    def grade(self) -> float | None:
        scores = self.assessment.scores
        return adjust_for_strictness(scores.overall, scores.completeness, self.strictness) if scores else None


class StrictnessSample(NamedTuple):
    #: The id of a stored attempt, or the text of synthetic speech.
    source: int | str
    results: list[SampleResult]


def build_strictness_samples(classroom: Classroom, member_ids: Collection[int]) -> list[StrictnessSample]:
    """Score a weak, a middling and a strong recent reading by `member_ids`, or else synthetic speech.

    Nothing is stored. Raises `ClassroomError` if the server cannot score.
    """
    store = classroom.store
    if classroom.coach.queue.startup_error:
        raise ClassroomError("The server cannot score recordings at the moment.")
    ranked_ids = SubmissionRepository(store.database).list_sample_attempt_ids(member_ids)
    selected_ids = dict.fromkeys(
        ranked_ids[len(ranked_ids) * sixths // 6] for sixths in (1, 3, 5) if ranked_ids
    )
    samples = [
        StrictnessSample(attempt.id, _score_at_each_level(classroom, audio, attempt.text, attempt.accent))
        for attempt in map(store.attempts.get, selected_ids)
        if attempt and (audio := store.recordings.read(attempt.id))
    ]
    if samples:
        return samples
    audio = classroom.model_audio.get_text_audio(_SYNTHETIC_TEXT, accent="us")
    results = _score_at_each_level(classroom, audio, strip_overrides(_SYNTHETIC_TEXT), "any")
    return [StrictnessSample(_SYNTHETIC_TEXT, results)]


def _score_at_each_level(classroom: Classroom, audio: bytes, text: str, accent: Accent) -> list[SampleResult]:
    queue = classroom.coach.queue
    futures = {
        level: queue.submit(audio, text, accent=accent, strictness=level) for level in STRICTNESS_LEVELS
    }
    return [SampleResult(level, future.result()) for level, future in futures.items()]
