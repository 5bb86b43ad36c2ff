"""The student's view of an assignment."""

import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from saywell.classroom.grading_rules import compute_submission_grade, count_attempts_left
from saywell.classroom.outbox import DeliveryState, get_delivery_state
from saywell.classroom.schedules import (
    find_schedule_refusal,
    is_work_late,
    list_date_messages,
    resolve_work_schedule,
)
from saywell.classroom.task_kinds import TASK_KINDS, TaskKind, is_grade_held
from saywell.i18n import messages
from saywell.store.classroom.assignment_config import AssignmentConfig, AssignmentItem
from saywell.store.classroom.outbox import OutboxEntry
from saywell.store.classroom.records import STUDENT_ROLES, Assignment, Member, Schedule, Submission, Work


@dataclass(frozen=True)
class ItemProgress:
    """One member's progress on one assignment item."""

    #: The item's 1-based position.
    number: int
    item: AssignmentItem
    #: (submission, grade) pairs, oldest first.
    submissions: list[tuple[Submission, float | None]]
    counted_attempt_id: int | None
    #: The grade of the counted attempt, choice or lesson.
    grade: float | None
    attempts_left: int
    #: When the student revealed an item that has a preparation time.
    start_time: float | None

    @property
    def kind(self) -> TaskKind:
        return TASK_KINDS[self.item.kind]

    @property
    def cue_texts(self) -> Sequence[str]:
        return self.kind.list_cue_texts(self.item)

    @property
    def is_done(self) -> bool:
        return self.grade is not None

    @property
    def is_awaiting_start(self) -> bool:
        """Whether its text and audio are withheld, because its preparation time has not begun."""
        return bool(self.item.preparation_seconds and self.start_time is None and not self.submissions)

    @property
    def preparation_seconds_left(self) -> int:
        return max(math.ceil((self.start_time or 0) + self.item.preparation_seconds - time.time()), 0)

    @property
    def visible_text(self) -> str:
        """The text that the student may see; empty while it is hidden."""
        is_hidden = self.kind.hides_text and not any(submission.scores for submission, _ in self.submissions)
        return "" if is_hidden or self.is_awaiting_start else self.item.display_text

    @property
    def is_attempted(self) -> bool:
        return self.is_done or any(submission.consumes_attempt for submission, _ in self.submissions)


@dataclass(frozen=True)
class AssignmentProgress:
    """One member's progress on one assignment."""

    assignment: Assignment
    member: Member
    work: Work
    items: list[ItemProgress]
    #: The (submission, grade) pairs of items that have been removed from the assignment, oldest first.
    removed_submissions: list[tuple[Submission, float | None]]
    outbox_entry: OutboxEntry | None

    @property
    def config(self) -> AssignmentConfig:
        return self.assignment.config

    @property
    def schedule(self) -> Schedule:
        return resolve_work_schedule(self.assignment, self.work)

    @property
    def is_late(self) -> bool:
        return is_work_late(self.assignment, self.work)

    @property
    def refusal_reason(self) -> str | None:
        """The key under `refused` in `classroom.toml` if the member cannot submit now, and otherwise None."""
        return find_refusal_reason(self.assignment, self.member, self.work)

    @property
    def delivery_state(self) -> DeliveryState:
        has_line_item = bool(self.assignment.line_item_url)
        return get_delivery_state(self.work, self.outbox_entry, has_line_item=has_line_item)

    @property
    def status_message(self) -> str:
        """The student-facing description of `delivery_state`."""
        return messages.format_text(f"classroom.state.{self.delivery_state}")

    @property
    def partial_grade_message(self) -> str:
        """Explains a grade that is not the mean of the items read; otherwise empty."""
        if self.work.uses_minimum_grade and self.grade is not None:
            return messages.format_text("classroom.state.minimum")
        is_partial = self.grade is not None and self.work.override is None and self.next_item
        return messages.format_text("classroom.state.partial") if is_partial else ""

    @property
    def grade(self) -> float | None:
        """The grade that the student may see. While a grade is held, this is the last released one."""
        if is_grade_held(self.config) and self.delivery_state == "held":
            return self.outbox_entry.grade if self.outbox_entry else None
        return self.work.grade

    @property
    def next_item(self) -> ItemProgress | None:
        """The first unattempted item."""
        return next((progress for progress in self.items if not progress.is_attempted), None)

    @property
    def is_pending(self) -> bool:
        """Whether it has an unattempted item, and has not closed."""
        return bool(self.next_item) and self.refusal_reason in (None, "not_open", "expired")

    def list_overview_notes(self, time_zone: str) -> list[str]:
        """Return what a list of assignments says about this one: only what the student may need to act on."""
        notes = [self.status_message] * (self.delivery_state in ("held", "failed", "differs"))
        if self.is_pending:
            notes += [message.plain for message in list_date_messages(self.assignment, self.work, time_zone)]
        elif self.is_late:
            notes.append(messages.format_text("classroom.dates.late"))
        if self.work.comment:
            notes.append(messages.format_text("classroom.page.has_comment"))
        return notes

    def find_item(self, item_key: str) -> ItemProgress | None:
        return next((progress for progress in self.items if progress.item.key == item_key), None)


def sort_by_urgency(all_progress: Iterable[AssignmentProgress]) -> list[AssignmentProgress]:
    """Return unfinished assignments by due date, then unopened ones, then the rest, newest first."""

    def compute_key(progress: AssignmentProgress) -> tuple[float, ...]:
        schedule, reason = progress.schedule, progress.refusal_reason
        if reason == "not_open":
            return 1, schedule.opens or 0
        if progress.is_pending:
            return 0, schedule.due or schedule.closes or math.inf, -progress.assignment.id
        return 2, -progress.assignment.id

    return sorted(all_progress, key=compute_key)


def find_refusal_reason(assignment: Assignment, member: Member, work: Work) -> str | None:
    reason = find_schedule_refusal(resolve_work_schedule(assignment, work))
    if member.role not in STUDENT_ROLES:
        return "closed" if assignment.closed else None
    if reason != "not_open" and assignment.closed:
        return "closed"
    return reason or (None if work.has_access else "expired")


def build_progress(
    assignment: Assignment,
    member: Member,
    work: Work,
    submissions: Sequence[Submission],
    outbox_entry: OutboxEntry | None,
) -> AssignmentProgress:
    """Group the `submissions` of `work`, given oldest first, by item."""
    config = assignment.config
    grades = {
        submission.attempt: compute_submission_grade(submission, config, fluency_exempt=member.fluency_exempt)
        for submission in submissions
    }
    items = []
    for number, item in enumerate(config.items, 1):
        item_submissions = [submission for submission in submissions if submission.item == item.key]
        counted_attempt_id = work.grade_summary.counted.get(item.key)
        item_grade = work.grade_summary.item_grades.get(item.key)
        items.append(
            ItemProgress(
                number=number,
                item=item,
                submissions=[(submission, grades[submission.attempt]) for submission in item_submissions],
                counted_attempt_id=counted_attempt_id,
                grade=grades.get(counted_attempt_id or 0, item_grade),
                attempts_left=count_attempts_left(work, config, item.key, item_submissions)
                if TASK_KINDS[item.kind].is_recorded
                else int(item_grade is None),
                start_time=work.item_start_times.get(item.key),
            )
        )
    removed = [
        (submission, grades[submission.attempt])
        for submission in submissions
        if not config.find_item(submission.item)
    ]
    return AssignmentProgress(assignment, member, work, items, removed, outbox_entry)
