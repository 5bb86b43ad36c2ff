"""Per-student access to assignments.

A platform does not report that it has hidden an assignment, but it stops launching it. A student therefore
has access only for a limited time after their own launch, and loses it earlier if the platform's list of
users for that assignment omits them.
"""

import time
from collections.abc import Collection, Iterable

from saywell.store import Store
from saywell.store.classroom.assignments import AssignmentRepository
from saywell.store.classroom.courses import MemberRepository
from saywell.store.classroom.records import Assignment, Member, Work
from saywell.store.classroom.work import WorkRepository

ACCESS_DURATION_SECONDS = 24 * 3600
_SYNC_INTERVAL_SECONDS = 300


class AccessService:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._assignments = AssignmentRepository(store.database)
        self._members = MemberRepository(store.database)
        self._work = WorkRepository(store.database)

    def grant_access(self, assignment: Assignment, member: Member, *, closes: float | None = None) -> None:
        """Record a launch. `closes` is the platform's closing time for this member, in Unix seconds."""
        expires = time.time() + ACCESS_DURATION_SECONDS
        work = self._work.get_or_create(assignment.id, member.id)
        self._work.update(work.id, access_expires=expires if closes is None else min(expires, closes))

    def revoke_unlisted(self, all_work: Iterable[Work], subjects: Collection[str]) -> None:
        """End the access of the students whose platform user ids are not in `subjects`.

        `all_work` is from before `subjects` was requested, so that a launch since then keeps its access.
        """
        with self._store.transaction():
            for work in all_work:
                member = self._members.get(work.member)
                is_unlisted = member and member.role == "student" and member.subject not in subjects
                if is_unlisted and self._work.get(work.id).access_expires == work.access_expires:
                    self._work.update(work.id, access_expires=work.access_expires and 0)

    def claim_next_sync(self) -> Assignment | None:
        """Return an assignment in use that is due for a check on the platform, and record the check."""
        now = time.time()
        due_assignments = self._assignments.list_due_for_sync(now, _SYNC_INTERVAL_SECONDS)
        assignment = min(due_assignments, key=lambda assignment: assignment.synced, default=None)
        if assignment:
            self._assignments.update(assignment.id, synced=now)
        return assignment
