"""Keeps stored grades and the outbox consistent with submissions."""

from typing import Any

from saywell.classroom import grading_rules
from saywell.classroom.outbox import GradeOutbox
from saywell.classroom.task_kinds import is_grade_held
from saywell.results import Assessment
from saywell.store import Attempt, Store
from saywell.store.classroom.assignment_config import AssignmentConfig
from saywell.store.classroom.assignments import AssignmentRepository
from saywell.store.classroom.courses import MemberRepository
from saywell.store.classroom.records import STUDENT_ROLES, Assignment, GradeSummary, Member, Submission, Work
from saywell.store.classroom.submissions import SubmissionRepository
from saywell.store.classroom.work import ItemResultRepository, WorkRepository


class GradingService:
    """Every change that can affect a grade must end in `update_work`, within the same transaction."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._assignments = AssignmentRepository(store.database)
        self._members = MemberRepository(store.database)
        self._work = WorkRepository(store.database)
        self._submissions = SubmissionRepository(store.database)
        self._item_results = ItemResultRepository(store.database)
        self._outbox = GradeOutbox(store)

    def get_work(self, work_id: int) -> Work:
        return self._work.get(work_id)

    def get_or_create_work(self, assignment: Assignment, member_id: int) -> Work:
        return self._work.get_or_create(assignment.id, member_id)

    def list_work(self, assignment_id: int) -> list[Work]:
        return self._work.list_for_assignment(assignment_id)

    def list_member_work(self, member_id: int) -> list[Work]:
        return self._work.list_for_member(member_id)

    def get_member(self, work: Work) -> Member:
        member = self._members.get(work.member)
        if member is None:
            raise LookupError(f"member {work.member} of work {work.id} does not exist")
        return member

    def get_submission(self, attempt_id: int) -> Submission | None:
        return self._submissions.get(attempt_id)

    def list_submissions(self, work_id: int) -> list[Submission]:
        """Return the work's submissions, oldest first."""
        return self._submissions.list_for_work(work_id)

    def get_assessment(self, submission: Submission) -> Assessment | None:
        """Return the submission's assessment, with its overturned words counted as correct."""
        assessment = self._store.attempts.get_assessment(submission.attempt)
        return assessment and grading_rules.apply_overturns(assessment, submission.overturned)

    def summarize_grade(self, work: Work) -> GradeSummary:
        """Compute the grade of `work` under its assignment's config, without storing it."""
        return self._summarize_grade(work, self._assignments.get_config(work.assignment))

    def _summarize_grade(self, work: Work, config: AssignmentConfig) -> GradeSummary:
        return grading_rules.summarize_grade(
            self.list_submissions(work.id),
            config,
            fluency_exempt=self.get_member(work).fluency_exempt,
            minimum_grade=work.minimum_grade,
            item_results=self._item_results.list_for_work(work.id),
        )

    def update_work(self, work_id: int, **fields: Any) -> Work:
        """Write `fields` of `Work`, if any, recompute the grade, and enqueue it if it is released."""
        with self._store.transaction():
            if fields:
                self._work.update(work_id, **fields)
            work = self.get_work(work_id)
            config = self._assignments.get_config(work.assignment)
            summary = self._summarize_grade(work, config)
            self._work.update(work_id, grade_summary=summary)
            self._work.refresh_weekly_scores(work)
            if summary.sounds != work.grade_summary.sounds:
                self._work.refresh_phone_counts(work.member)
            work = work.model_copy(update={"grade_summary": summary})
            is_released = work.reviewed or work.override is not None or not is_grade_held(config)
            if is_released and self.get_member(work).role in STUDENT_ROLES:
                latest_attempt_id = max(summary.counted.values(), default=0)
                self._outbox.enqueue_grade(work, self.get_submission(latest_attempt_id))
        return work

    def regrade_without_lowering(self, work_id: int) -> None:
        """Recompute a grade. If a student's would fall, the stored one becomes its `minimum_grade`."""
        work = self.get_work(work_id)
        old_grade, new_grade = work.grade_summary.mark, self.summarize_grade(work).mark
        would_fall = old_grade is not None and (new_grade is None or new_grade < old_grade)
        if would_fall and self.get_member(work).role in STUDENT_ROLES:
            self.update_work(work_id, minimum_grade=old_grade)
        else:
            self.update_work(work_id)

    def update_submission(self, submission: Submission, **fields: Any) -> None:
        """Write `fields` of `Submission` and recompute the grade of its work."""
        with self._store.transaction():
            self._submissions.update(submission.attempt, **fields)
            self.update_work(submission.work)

    def overturn_word(self, attempt_id: int, word_index: int, *, undo: bool = False) -> None:
        """Count a word as correct or, with `undo`, restore its errors. An unknown word is ignored."""
        with self._store.transaction():
            submission = self.get_submission(attempt_id)
            assessment = self._store.attempts.get_assessment(attempt_id)
            if submission and assessment and word_index in range(len(assessment.words)):
                previous = set(submission.overturned)
                overturned = previous - {word_index} if undo else previous | {word_index}
                summary = grading_rules.summarize_result(
                    grading_rules.apply_overturns(assessment, overturned),
                    submission.baseline_scores,
                    None if undo else submission.scores,
                )
                self.update_submission(
                    submission,
                    overturned=tuple(sorted(overturned)),
                    accepted=tuple(index for index in submission.accepted if index in overturned),
                    result_summary=summary,
                )

    def record_result(self, attempt: Attempt, assessment: Assessment) -> None:
        """Grade a finished attempt. Rescoring can raise its scores and the work's grade, but lowers neither."""
        submission = self.get_submission(attempt.id)
        if submission is None:
            return
        fields: dict[str, Any] = {"assessed": True}
        if assessment.scores:
            fields["baseline_scores"] = grading_rules.compute_max_scores(
                assessment.scores, submission.baseline_scores
            )
            fields["result_summary"] = grading_rules.summarize_result(
                grading_rules.apply_overturns(assessment, submission.overturned), submission.scores
            )
            if submission.result_summary is None:
                self._work.update(submission.work, reviewed=False)
        self._submissions.update(attempt.id, **fields)
        if submission.assessed:
            # A rejected attempt that is now scored can become the counted one, with a lower score.
            self.regrade_without_lowering(submission.work)
        else:
            self.update_work(submission.work)
