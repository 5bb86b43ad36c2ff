"""Submission of recordings. The LTI pages and the chat bot share these rules."""

import hashlib
import time
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from saywell.audio import Samples, decode_audio, read_audio_bytes
from saywell.classroom.assignments import AssignmentService
from saywell.classroom.errors import ClassroomError
from saywell.classroom.fingerprint import FingerprintQuery, compute_fingerprint
from saywell.classroom.grading import GradingService
from saywell.classroom.grading_rules import count_attempts_left
from saywell.classroom.progress import find_refusal_reason
from saywell.classroom.task_kinds import TASK_KINDS
from saywell.errors import Rejection
from saywell.store import Attempt
from saywell.store.classroom.assignment_config import AssignmentConfig, AssignmentItem
from saywell.store.classroom.records import HoldReason, Member, Work
from saywell.store.classroom.submissions import FingerprintRepository, SubmissionRepository

if TYPE_CHECKING:
    from saywell.coach import Coach

#: A new recording is compared with at most this many recent recordings of the item in its course.
_MAX_COMPARED_FINGERPRINTS = 2000
#: Rejected recordings consume no attempt, so a rate limit keeps them from filling the disk.
_MAX_REJECTIONS_PER_WINDOW, _REJECTION_WINDOW_SECONDS = 30, 600


def _decode_samples(audio: bytes) -> Samples:
    try:
        return decode_audio(audio).samples
    except Rejection:
        return np.zeros(0, np.float32)  # Scoring rejects the same file and reports the reason.


@lru_cache(maxsize=32)
def _fingerprint_model_audio(audio: bytes) -> bytes:
    return compute_fingerprint(_decode_samples(audio))


class SubmissionService:
    def __init__(self, coach: Coach) -> None:
        self._coach = coach
        self._store = coach.store
        self._submissions = SubmissionRepository(coach.store.database)
        self._fingerprints = FingerprintRepository(coach.store.database)
        self._assignments = AssignmentService(coach.store)
        self._grading = GradingService(coach.store)

    def submit_recording(
        self,
        member: Member,
        assignment_id: int,
        item_key: str,
        audio: bytes,
        *,
        key: str | None = None,
        forwarded: bool = False,
    ) -> Attempt:
        """Store a recording as a pending attempt. `Coach.score_attempt` scores it and updates the grade.

        Resending with the same idempotency `key` or the same `audio` returns the existing attempt.
        Raises `ClassroomError` if the member may not submit, or the recording is a `forwarded` message.
        """
        if forwarded:
            raise ClassroomError.from_reason("forwarded")
        audio = read_audio_bytes(audio)
        if existing := self._find_existing_attempt(member, assignment_id, item_key, audio, key):
            return existing
        _, _, item = self._authorize_submission(member, assignment_id, item_key)
        query = FingerprintQuery(_decode_samples(audio))
        # Compare outside the write lock first. The transaction compares only the attempts added since.
        last_compared_id = self._fingerprints.get_max_attempt_id()
        hold_reason = self._detect_model_audio(member, item, query)
        hold_reason = hold_reason or self._detect_copy(member, item, query, after_attempt_id=0)
        with self._store.transaction():
            if existing := self._find_existing_attempt(member, assignment_id, item_key, audio, key):
                return existing
            work, config, item = self._authorize_submission(member, assignment_id, item_key)
            hold_reason = hold_reason or self._detect_copy(
                member, item, query, after_attempt_id=last_compared_id
            )
            has_model_recording = item.model and self._assignments.has_model_recording(
                member.course, item.model
            )
            is_free_speech = TASK_KINDS[item.kind].response == "speech"
            attempt = self._coach.submit_attempt(
                member.learner,
                audio,
                text=item.text,
                mode="free" if is_free_speech else "read",
                question=item.display_text if is_free_speech else None,
                strictness=config.strictness,
                key=key,
                course=member.course,
                accent=config.accent,
                reference=item.model if has_model_recording and not is_free_speech else None,
            )
            self._submissions.add(attempt.id, work.id, item.key, hold_reason)
            self._fingerprints.add(attempt.id, item.key, query.fingerprint)
            self._grading.update_work(work.id)
        return attempt

    def request_review(self, member: Member, attempt_id: int) -> None:
        """Flag one of the member's own submissions for the teacher. Raises `ClassroomError` otherwise."""
        submission = self._submissions.get(attempt_id)
        if not submission or self._grading.get_work(submission.work).member != member.id:
            raise ClassroomError.from_reason("gone")
        self._grading.update_submission(submission, review_requested=True)

    def _find_existing_attempt(
        self, member: Member, assignment_id: int, item_key: str, audio: bytes, key: str | None
    ) -> Attempt | None:
        if key and (attempt := self._store.attempts.find_by_key(key)):
            return attempt
        sha256 = hashlib.sha256(audio).hexdigest()
        attempt_id = self._submissions.find_attempt_id(member.id, assignment_id, item_key, sha256)
        return self._store.attempts.get(attempt_id) if attempt_id else None

    def _authorize_submission(
        self, member: Member, assignment_id: int, item_key: str
    ) -> tuple[Work, AssignmentConfig, AssignmentItem]:
        """Return the member's work, its config and the item. Raises `ClassroomError` if a rule forbids it."""
        assignment = self._assignments.get(assignment_id)
        if not assignment or assignment.course != member.course or not member.active:
            raise ClassroomError.from_reason("not_yours")
        work, config = self._grading.get_or_create_work(assignment, member.id), assignment.config
        if reason := find_refusal_reason(assignment, member, work):
            raise ClassroomError.from_reason(reason)
        if not (item := config.find_item(item_key)) or not TASK_KINDS[item.kind].is_recorded:
            raise ClassroomError.from_reason("changed")
        submissions = self._submissions.list_for_work(work.id)
        if not count_attempts_left(work, config, item_key, submissions):
            raise ClassroomError.from_reason("used_up")
        window_start = time.time() - _REJECTION_WINDOW_SECONDS
        rejection_count = sum(
            submission.status == "rejected" and submission.created > window_start
            for submission in submissions
        )
        if rejection_count >= _MAX_REJECTIONS_PER_WINDOW:
            raise ClassroomError.from_reason("too_many")
        return work, config, item

    def _detect_model_audio(
        self, member: Member, item: AssignmentItem, query: FingerprintQuery
    ) -> HoldReason | None:
        """Compare `query` with the item's cached synthesized audio and the teacher's recording."""
        recordings = [
            *self._coach.model_audio.list_cached_audio(item.text, accent="us"),
            *self._coach.model_audio.list_cached_audio(item.text, accent="uk"),
        ]
        if teacher_recording := self._assignments.read_model_recording(member.course, item):
            recordings.append(teacher_recording)
        references = [_fingerprint_model_audio(recording) for recording in recordings]
        return "model" if query.matches_any(references) else None

    def _detect_copy(
        self, member: Member, item: AssignmentItem, query: FingerprintQuery, *, after_attempt_id: int
    ) -> HoldReason | None:
        references = self._fingerprints.list_recent(
            item.key, member, after_attempt_id=after_attempt_id, limit=_MAX_COMPARED_FINGERPRINTS
        )
        return "copy" if query.matches_any(references) else None
