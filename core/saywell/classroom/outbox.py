"""Outbox of pending grade updates, retried with exponential backoff.

Only the latest grade of each `Work` is kept, so an older grade is never sent after it. Each try has a later
timestamp than the previous one, so the platform rejects a delayed request that arrives out of order.
"""

import math
import time
from typing import Literal

from saywell.store import Store
from saywell.store.classroom.assignments import AssignmentRepository
from saywell.store.classroom.outbox import DueEntry, OutboxEntry, OutboxRepository
from saywell.store.classroom.records import Submission, Work
from saywell.store.classroom.work import WorkRepository

#: `outage`: the grade was not stored. `unanswered`: it may have been stored. `refused`: it is rejected until
#: someone changes the platform's state. `conflict`: the platform has a grade with a later timestamp.
FailureKind = Literal["outage", "unanswered", "refused", "conflict"]
#: `held`: the teacher has not released the grade. `nowhere`: the assignment has no line item.
#: `differs`: the gradebook holds another grade, and the teacher must choose between the two.
DeliveryState = Literal["none", "held", "nowhere", "sending", "failed", "delivered", "differs"]
#: (initial, maximum) retry delays.
_BACKOFF_SECONDS, _REFUSED_BACKOFF_SECONDS = (1, 60), (60, 1800)
#: A conflict within this window is retried: it may be with our previous grade, on a clock that is ahead.
_MAX_CLOCK_SKEW_SECONDS = 120


class GradeDelivery(DueEntry):
    """A claimed outbox entry. The inherited fields have the values from before the claim."""

    #: The timestamp to send. Where possible it is the time of the change, so that the platform keeps a
    #: grade that a teacher has entered there since.
    timestamp: float
    #: The value to send for `grade`.
    score: float | None


class GradeOutbox:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._entries = OutboxRepository(store.database)
        self._assignments = AssignmentRepository(store.database)
        self._work = WorkRepository(store.database)

    def get(self, work_id: int) -> OutboxEntry | None:
        return self._entries.get(work_id)

    def list_entries(self, assignment_id: int) -> list[OutboxEntry]:
        return self._entries.list_for_assignment(assignment_id)

    def enqueue_grade(self, work: Work, latest_submission: Submission | None) -> None:
        """Enqueue the work's grade and comment if they changed. Call it in the changing transaction."""
        entry = self.get(work.id)
        # Sending no grade clears the platform's, which the teacher may have entered there.
        if work.grade is None and (entry is None or entry.grade is None):
            return
        fields = {
            "grade": work.grade,
            "comment": work.comment,
            "attempt": latest_submission and latest_submission.attempt,
            "submitted": latest_submission and latest_submission.created,
        }
        if entry is None:
            now = time.time()
            self._entries.add(work=work.id, revision=1, changed=now, due=now, scheduled=now, **fields)
        elif (entry.grade, entry.comment, entry.attempt) != (work.grade, work.comment, fields["attempt"]):
            self._entries.update(work.id, **fields)
            self.resend_grade(work.id)
        self._entries.unschedule_if_standalone(work.id)

    def resend_grade(self, work_id: int) -> None:
        """Send the grade as a new revision with the current time."""
        self._entries.increment_revision(work_id, time.time())

    def overwrite_gradebook(self, work_id: int) -> None:
        """Send the grade even if the gradebook holds one that was entered there."""
        with self._store.transaction():
            if self.get(work_id):
                self._work.update(work_id, gradebook_differs=False)
                self._entries.update(work_id, overwrite=True)
                self.resend_grade(work_id)

    def resend_assignment(self, assignment_id: int) -> None:
        """Send all grades and comments of an assignment as if none had been delivered."""
        with self._store.transaction():
            for entry in self.list_entries(assignment_id):
                self._entries.update(
                    entry.work,
                    delivered_revision=0,
                    delivered_comment="",
                    delivered_score=None,
                    delivered_attempt=None,
                )
                self._work.update(entry.work, gradebook_differs=False)
                self.resend_grade(entry.work)

    def retry_failed_grades(self, assignment_id: int) -> None:
        """Resend the assignment's failed grades now. Conflicts are skipped: each needs its own decision."""
        for entry in self.list_entries(assignment_id):
            if entry.error and entry.due:
                self.resend_grade(entry.work)

    def list_due_sites(self) -> list[str]:
        """Return the sites that have a grade to send now."""
        return self._entries.list_due_sites(time.time())

    def claim_next_delivery(self, site: str) -> GradeDelivery | None:
        """Return the site's earliest due grade. It stays due until `record_success` or `record_failure`."""
        now = time.time()
        with self._store.transaction():
            # Moodle requires a later whole second for each update. An entry that was sent in the current
            # second is skipped, so that no timestamp is in the future.
            entry = self._entries.find_next_due(site, now, skip_between=(math.floor(now), now + 1))
            if entry is None:
                return None
            # A stored time is later than `now` if the clock has been set back.
            changed = now if entry.unconfirmed else min(entry.changed, now)
            timestamp = max(changed, math.floor(entry.last_timestamp) + 1)
            self._entries.update(entry.work, last_timestamp=max(now, timestamp), unconfirmed=True)
            score = self._assignments.get_config(entry.assignment).compute_gradebook_score(entry.grade)
        fields = dict(
            entry, timestamp=timestamp, score=score, submitted=entry.submitted and min(entry.submitted, now)
        )
        return GradeDelivery.model_validate(fields, by_name=True)

    def cancel_delivery(self, delivery: GradeDelivery) -> None:
        """Revert the claim of an unsent `delivery`. Only a new revision makes its entry due again."""
        with self._store.transaction():
            self._revert_claim(delivery)
            self._entries.record_try(delivery, due=None, error=None)

    def _revert_claim(self, delivery: GradeDelivery) -> None:
        self._entries.update(
            delivery.work, last_timestamp=delivery.last_timestamp, unconfirmed=delivery.unconfirmed
        )

    def record_success(self, delivery: GradeDelivery) -> None:
        with self._store.transaction():
            self._entries.update(
                delivery.work,
                delivered_revision=delivery.revision,
                delivered_comment=delivery.comment,
                delivered_score=delivery.score,
                delivered_attempt=delivery.attempt,
                last_timestamp=max(time.time(), delivery.timestamp),
                unconfirmed=False,
            )
            if delivery.overwrite:
                self._entries.update(delivery.work, overwrite=False)
            self._work.update(delivery.work, gradebook_differs=False)
            self._entries.record_try(delivery, due=None, error=None)

    def record_failure(self, delivery: GradeDelivery, failure_kind: FailureKind, message: str) -> None:
        """Store `message` and schedule a retry, unless the platform holds a newer grade."""
        now = time.time()
        initial_delay, max_delay = _REFUSED_BACKOFF_SECONDS if failure_kind == "refused" else _BACKOFF_SECONDS
        delay = min(initial_delay * 2 ** min(delivery.try_count, 16), max_delay)
        is_superseded = failure_kind == "conflict" and now - delivery.timestamp > _MAX_CLOCK_SKEW_SECONDS
        with self._store.transaction():
            if is_superseded or failure_kind in ("outage", "refused"):
                self._revert_claim(delivery)  # The platform did not store this request.
            self._entries.record_try(delivery, due=None if is_superseded else now + delay, error=message)

    def count_undelivered(self) -> tuple[int, int]:
        """Return the number of undelivered grades, and the number of those whose last try failed."""
        return self._entries.count_undelivered()


def get_delivery_state(work: Work | None, entry: OutboxEntry | None, *, has_line_item: bool) -> DeliveryState:
    """Derive the delivery state of the current grade of `work` from its outbox `entry`."""
    grade = work.grade if work else None
    if grade != (entry.grade if entry else None):
        return "held"
    if work and work.gradebook_differs:
        return "differs"
    if entry is None or (grade is None and entry.delivered_revision == entry.revision):
        return "none"
    if entry.delivered_revision == entry.revision:
        return "delivered"
    if not has_line_item:
        return "nowhere"
    return "failed" if entry.error else "sending"
