"""Teachers' actions on graded work. Rescoring preserves all of them."""

import logging
import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from saywell.classroom.courses import normalize_name
from saywell.classroom.errors import ClassroomError, EditConflictError
from saywell.classroom.grading import GradingService
from saywell.classroom.grading_rules import round_half_up
from saywell.jobs import QueueClosedError
from saywell.store import StoreError
from saywell.store.classroom.assignments import AssignmentRepository
from saywell.store.classroom.courses import MemberRepository
from saywell.store.classroom.records import Member, Submission, Work
from saywell.store.classroom.submissions import SubmissionRepository
from saywell.store.classroom.work import WorkRepository

if TYPE_CHECKING:
    from saywell.coach import Coach

log = logging.getLogger(__name__)

MAX_COMMENT_LENGTH = 4000
_INVALID_GRADE_MESSAGE = "A mark is a number from 0 to 100."


def parse_grade(text: str) -> float | None:
    """Parse a typed grade; None if `text` is blank. Raises `ClassroomError` if it is not a number."""
    try:
        return float(text) if text.strip() else None
    except ValueError:
        raise ClassroomError(_INVALID_GRADE_MESSAGE) from None


def _validate_grade(grade: float | None) -> float | None:
    """Return `grade` rounded to one decimal. Raises `ClassroomError` if it is outside 0-100."""
    if grade is not None and not (math.isfinite(grade) and 0 <= grade <= 100):
        raise ClassroomError(_INVALID_GRADE_MESSAGE)
    return grade and round_half_up(grade, 1)


def _normalize_comment(comment: str) -> str:
    return "\n".join(comment.strip().splitlines())


def _format_grade(grade: float | None) -> str:
    return "" if grade is None else f"{grade:g}"


class Review(NamedTuple):
    """The teacher's grade and comment on one student's work."""

    override: float | None
    comment: str


def _merge_reviews(base: Review, edited: Review, stored: Review) -> Review:
    """Apply the changes from `base` to `edited` to `stored`. Raises `EditConflictError` if both changed a field."""
    conflicts, descriptions = {}, []
    if len({base.override, edited.override, stored.override}) == 3:
        conflicts["mark"] = _format_grade(stored.override)
        descriptions.append(f"the mark to {conflicts['mark'] or 'Saywell’s own'}")
    if len({base.comment, edited.comment, stored.comment}) == 3:
        conflicts["comment"] = stored.comment
        descriptions.append(f"the comment to “{stored.comment}”")
    if conflicts:
        changes = " and ".join(descriptions)
        message = f"Not saved: another teacher has just changed {changes}. Save again to replace theirs."
        raise EditConflictError(message, conflicts)
    return Review(
        stored.override if edited.override == base.override else edited.override,
        stored.comment if edited.comment == base.comment else edited.comment,
    )


class ReviewService:
    def __init__(self, coach: Coach) -> None:
        self._coach = coach
        self._store = coach.store
        self._assignments = AssignmentRepository(coach.store.database)
        self._members = MemberRepository(coach.store.database)
        self._work = WorkRepository(coach.store.database)
        self._submissions = SubmissionRepository(coach.store.database)
        self._grading = GradingService(coach.store)

    def save_review(
        self,
        work: Work,
        *,
        override: float | None,
        comment: str,
        last_seen_attempt_id: int | None = None,
        base: Review | None = None,
    ) -> None:
        """Save the teacher's grade and comment, and release a held grade.

        `last_seen_attempt_id` is the latest attempt that the teacher was shown; by default, the latest one.
        If a later attempt exists, the work stays unreviewed. `base` is the review that the teacher was shown:
        only the fields that differ from it are written. Raises `EditConflictError` if one was also changed
        by someone else.
        """
        review = Review(_validate_grade(override), _normalize_comment(comment))
        if len(review.comment) > MAX_COMMENT_LENGTH:
            raise ClassroomError(f"A comment can have at most {MAX_COMMENT_LENGTH} characters.")
        with self._store.transaction():
            if base:
                work, base = self._work.get(work.id), base._replace(comment=_normalize_comment(base.comment))
                review = _merge_reviews(base, review, Review(work.override, work.comment))
            submissions = self._submissions.list_for_work(work.id)
            if last_seen_attempt_id is None:
                last_seen_attempt_id = max((submission.attempt for submission in submissions), default=0)
            self._submissions.clear_review_requests(work.id, max_attempt_id=last_seen_attempt_id)
            has_unseen_attempt = any(
                submission.attempt > last_seen_attempt_id and submission.consumes_attempt
                for submission in submissions
            )
            self._grading.update_work(work.id, **review._asdict(), reviewed=not has_unseen_attempt)

    def release_grades(self, all_work: Iterable[Work]) -> None:
        """Release every held grade in `all_work` that has no review flag."""
        with self._store.transaction():
            for work in (self._work.get(work.id) for work in all_work):
                if work.grade is not None and not work.grade_summary.doubts:
                    self._grading.update_work(work.id, reviewed=True)

    def grant_attempts(self, work: Work, total_count: int) -> None:
        """Raise the number of extra attempts at each item to `total_count`. Repeating the call changes nothing."""
        with self._store.transaction():
            extra_attempts = max(self._work.get(work.id).extra_attempts, total_count)
            self._grading.update_work(work.id, extra_attempts=extra_attempts)

    def grant_extension(self, work: Work, due: float | None) -> None:
        """Set the student's own due date, which also delays an earlier closing date. None removes it."""
        self._work.update(work.id, extension=due)

    def remove_minimum_grades(self, all_work: Iterable[Work]) -> None:
        """Grade `all_work` from its submissions alone, even where that lowers a grade."""
        with self._store.transaction():
            for work in all_work:
                self._grading.update_work(work.id, minimum_grade=None)

    def set_fluency_exemption(self, member: Member, is_exempt: bool) -> None:
        """Set the exemption and regrade the member's work on all assignments of the course."""
        with self._store.transaction():
            self._members.update(member.id, fluency_exempt=is_exempt)
            for work in self._work.list_for_member(member.id):
                self._grading.update_work(work.id)

    def set_team(self, member: Member, team: str) -> None:
        self._members.update(member.id, team=normalize_name(team))

    def restore_submission(self, submission: Submission) -> None:
        """Include a held or discarded submission in grading."""
        self._grading.update_submission(submission, hold_reason=None, discarded=False)

    def discard_submission(self, submission: Submission) -> None:
        self._grading.update_submission(submission, discarded=True, review_requested=False)

    def set_manual_grade(self, submission: Submission, grade: float | None) -> None:
        """Grade one submission manually, even a rejected one. A `grade` of None removes the manual grade."""
        self._grading.update_submission(
            submission,
            manual_grade=_validate_grade(grade),
            hold_reason=submission.hold_reason if grade is None else None,
            review_requested=False,
        )

    def edit_manual_grade(self, attempt_id: int, grade: float | None, *, base_grade: float | None) -> None:
        """Like `set_manual_grade`, but raises `EditConflictError` if another teacher has replaced `base_grade`."""
        with self._store.transaction():
            if submission := self._submissions.get(attempt_id):
                edited, stored = Review(_validate_grade(grade), ""), Review(submission.manual_grade, "")
                self.set_manual_grade(
                    submission, _merge_reviews(Review(base_grade, ""), edited, stored).override
                )

    def delete_trial(self, work: Work) -> None:
        """Delete a staff member's own work on an assignment, with its recordings."""
        self._work.delete(work.id)

    def rescore_next_stale(self) -> bool:
        """Rescore one stale submission and wait for the result. Return False if there is none.

        Rescoring one at a time keeps the queue available for new submissions.
        """
        attempt_id = self._submissions.find_stale_attempt_id()
        if attempt_id is None:
            return False
        text = self._get_item_text(attempt_id)
        try:
            if text and self._store.recordings.get_path(attempt_id).exists():
                self._coach.rescore_attempt(attempt_id, text).result()
        except QueueClosedError, StoreError:
            raise
        except Exception as error:
            log.error("Attempt %d keeps its old result: %s", attempt_id, error)
        with self._store.transaction():
            # If the text changed during rescoring, the submission is still stale.
            if text == self._get_item_text(attempt_id):
                self._submissions.update(attempt_id, stale=False)
        return True

    def _get_item_text(self, attempt_id: int) -> str | None:
        """Return the current text of a submission's item; None if either was deleted or the words differ."""
        submission = self._submissions.get(attempt_id)
        if submission is None:
            return None
        item = self._assignments.get_config(self._work.get(submission.work).assignment).find_item(
            submission.item
        )
        attempt = self._store.attempts.get(attempt_id)
        return item.text if item and attempt and item.has_same_words(attempt.text) else None
