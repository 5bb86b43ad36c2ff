"""Reminders of due dates, for linked students who have asked for them."""

import time

from saywell.classroom.schedules import find_schedule_refusal, resolve_work_schedule
from saywell.store import Store
from saywell.store.classroom.assignments import AssignmentRepository
from saywell.store.classroom.chat_links import ChatLinkRepository
from saywell.store.classroom.courses import MemberRepository
from saywell.store.classroom.records import Assignment, Member, Work
from saywell.store.classroom.work import WorkRepository

REMINDER_LEAD_SECONDS = 24 * 3600


def is_due_soon(assignment: Assignment, work: Work) -> bool:
    """Return whether `work` is unfinished, open, and due within `REMINDER_LEAD_SECONDS`."""
    schedule = resolve_work_schedule(assignment, work)
    is_open = (
        work.access_expires is not None and not assignment.closed and not find_schedule_refusal(schedule)
    )
    is_unfinished = work.override is None and work.grade_summary.done_count < len(assignment.config.items)
    return is_open and is_unfinished and 0 < (schedule.due or 0) - time.time() <= REMINDER_LEAD_SECONDS


class ReminderService:
    def __init__(self, store: Store) -> None:
        self._assignments = AssignmentRepository(store.database)
        self._links = ChatLinkRepository(store.database)
        self._members = MemberRepository(store.database)
        self._work = WorkRepository(store.database)

    def set_reminders(self, member: Member, is_enabled: bool) -> None:
        self._members.update(member.id, wants_reminders=is_enabled)

    def list_unreminded(self) -> list[tuple[int, Work, float | None]]:
        """Return (chat learner id, work, due date) for each reminder that has not been recorded."""
        reminders = []
        for work in self._work.list_reminder_candidates(time.time(), REMINDER_LEAD_SECONDS):
            assignment, chat_learner_id = (
                self._assignments.get(work.assignment),
                self._links.find_chat_learner(work.member),
            )
            if assignment and chat_learner_id and is_due_soon(assignment, work):
                due = resolve_work_schedule(assignment, work).due
                if work.reminded_due != due:
                    reminders.append((chat_learner_id, work, due))
        return reminders

    def record_reminder(self, work: Work, due: float | None) -> None:
        """Call this in the transaction that queues the message. A changed due date gets a new reminder."""
        self._work.update(work.id, reminded_due=due)
