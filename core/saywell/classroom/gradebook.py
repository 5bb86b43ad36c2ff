"""Reconciles stored grades with the scores that are read back from a platform's gradebook."""

import time
from collections.abc import Mapping

from saywell.classroom.courses import CourseService, PlatformUser
from saywell.classroom.grading import GradingService
from saywell.classroom.grading_rules import round_half_up
from saywell.classroom.outbox import GradeDelivery, GradeOutbox
from saywell.store import Store
from saywell.store.classroom.assignments import AssignmentRepository
from saywell.store.classroom.outbox import OutboxEntry, OutboxRepository
from saywell.store.classroom.records import STUDENT_ROLES, Assignment, Work
from saywell.store.classroom.work import WorkRepository

#: Allows for the platform's rounding when it converts a score to points.
_SCORE_TOLERANCE = 0.06


def _is_same_score(first: float | None, second: float | None) -> bool:
    return first is second if first is None or second is None else abs(first - second) < _SCORE_TOLERANCE


def _normalize_score(score: float) -> float:
    """Round `score` and limit it to 0-100. A gradebook may allow extra credit."""
    return min(max(round_half_up(score, 1), 0), 100)


class GradebookService:
    """Scores are percentages. `scores` maps a platform user id to its score, and omits ungraded users."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._assignments = AssignmentRepository(store.database)
        self._work = WorkRepository(store.database)
        self._entries = OutboxRepository(store.database)
        self._courses = CourseService(store)
        self._grading = GradingService(store)
        self._outbox = GradeOutbox(store)

    def import_scores(self, assignment_id: int, scores: Mapping[str, float]) -> None:
        """Keep the `scores` that a line item had before its first use, as minimum grades. Runs only once."""
        with self._store.transaction():
            assignment = self._assignments.get(assignment_id)
            if assignment is None or assignment.grades_imported:
                return
            self._assignments.update(assignment.id, grades_imported=True)
            for subject, score in scores.items():
                member = self._courses.find_member(assignment.course, subject)
                member = member or self._courses.enroll_user(
                    assignment.course, PlatformUser(subject, "student")
                )
                if member.role in STUDENT_ROLES:
                    self._import_score(self._work.get_or_create(assignment.id, member.id), score)

    def _import_score(self, work: Work, score: float) -> None:
        grade, entry = _normalize_score(score), self._entries.get(work.id)
        if entry and entry.delivered_revision:
            return  # Saywell sent grades to this line item before it had permission to read it.
        if entry is None:
            # Stored as delivered, because sending the grade again would erase the platform's feedback.
            self._entries.add(
                work=work.id, grade=grade, comment="", revision=1, delivered_revision=1, changed=time.time()
            )
        self._entries.update(work.id, delivered_score=score)
        self._grading.update_work(work.id, minimum_grade=max(grade, work.minimum_grade or 0))

    def compare_scores(
        self, assignment: Assignment, scores: Mapping[str, float], entries: Mapping[int, OutboxEntry]
    ) -> None:
        """Compare all students' `scores` with those delivered.

        `entries` is the outbox by work id, as it was before `scores` was requested. An entry that has changed
        since then, or whose delivery is unconfirmed, is skipped.
        """
        with self._store.transaction():
            for member in self._courses.list_students(assignment.course):
                if not member.active:
                    continue  # Platforms omit the scores of users who have left the course.
                work = self._work.get_or_create(assignment.id, member.id)
                entry = self._entries.get(work.id)
                if entry == entries.get(work.id) and not (entry and (entry.unconfirmed or entry.overwrite)):
                    self.compare_score(work.id, scores.get(member.subject))

    def compare_score(self, work_id: int, score: float | None) -> bool:
        """Store and return whether `score` is neither the delivered score nor the one awaiting delivery."""
        with self._store.transaction():
            work, entry = self._work.get(work_id), self._entries.get(work_id)
            is_pending = entry is not None and entry.delivered_revision < entry.revision
            expected_scores = [entry.delivered_score if entry else None]
            if entry and is_pending:
                config = self._assignments.get_config(work.assignment)
                expected_scores += [config.compute_gradebook_score(entry.grade), None]
            differs = not any(_is_same_score(score, expected) for expected in expected_scores)
            if differs or work.gradebook_differs:
                self._work.update(work_id, gradebook_differs=differs, gradebook_grade=score)
            if work.gradebook_differs and not differs and is_pending:
                self._outbox.resend_grade(work_id)
        return differs

    def authorize_delivery(self, delivery: GradeDelivery, score: float | None) -> bool:
        """Return whether `delivery` may replace the gradebook's `score`. If it may not, it is cancelled."""
        with self._store.transaction():
            entry = self._entries.get(delivery.work)
            if entry is None:
                return False
            # After an unconfirmed try, `score` may be any earlier revision of Saywell's own grade.
            can_compare = not (delivery.overwrite or delivery.unconfirmed)
            if entry.revision != delivery.revision or (can_compare and self.compare_score(entry.work, score)):
                self._outbox.cancel_delivery(delivery)
                return False
        return True

    def adopt_score(self, work_id: int) -> None:
        """Make the gradebook's differing score the teacher's grade in Saywell."""
        with self._store.transaction():
            work = self._work.get(work_id)
            if work.gradebook_differs and work.gradebook_grade is not None:
                self._grading.update_work(
                    work_id,
                    override=_normalize_score(work.gradebook_grade),
                    reviewed=True,
                    gradebook_differs=False,
                )
                # The gradebook already has this score, and sending it again would replace its feedback.
                if entry := self._entries.get(work_id):
                    self._entries.update(
                        work_id,
                        delivered_revision=entry.revision,
                        delivered_score=work.gradebook_grade,
                        due=None,
                        error=None,
                    )
