"""Read-only queries for health checks, metrics and retention. Times are Unix seconds."""

from typing import NamedTuple, get_args

from saywell.store.attempts import AttemptStatus
from saywell.store.database import Database


class DeliveryFailure(NamedTuple):
    """The undelivered grades of one course that failed with the same error."""

    grade_count: int
    site: str
    course_title: str
    error: str


class MaintenanceRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    def count_attempts_by_status(self) -> dict[str, int]:
        """Return a count for every `AttemptStatus`, including zeros."""
        rows = self._database.fetch_all("SELECT status, count(*) AS count FROM attempts GROUP BY status")
        counts = {row["status"]: row["count"] for row in rows}
        return {status: counts.get(status, 0) for status in get_args(AttemptStatus)}

    def count_failed_attempts(self, *, finished_after: float) -> int:
        sql = "SELECT count(*) FROM attempts WHERE status = 'failed' AND finished > ?"
        return int(self._database.fetch_value(sql, finished_after))

    def get_oldest_pending_time(self) -> float | None:
        """Return the creation time of the oldest unscored attempt."""
        created: float | None = self._database.fetch_value(
            "SELECT min(created) FROM attempts WHERE status = 'pending'"
        )
        return created

    def list_finished_attempt_ids(self, first_id: int, last_id: int, *, created_before: float) -> list[int]:
        """Return the ids in the inclusive range, excluding pending attempts."""
        sql = "SELECT id FROM attempts WHERE id BETWEEN ? AND ? AND created < ? AND status != 'pending'"
        return [row["id"] for row in self._database.fetch_all(sql, first_id, last_id, created_before)]

    def get_oldest_deliverable_grade_time(self) -> float | None:
        """Return the earliest change time among the grades that have a line item and are scheduled for delivery."""
        changed: float | None = self._database.fetch_value(
            """SELECT min(changed) FROM outbox JOIN work ON work.id = outbox.work
            JOIN assignments ON assignments.id = work.assignment JOIN members ON members.id = work.member
            WHERE due IS NOT NULL AND gradebook IS NOT NULL AND role IN ('student', 'tester')"""
        )
        return changed

    def list_delivery_failures(self, limit: int) -> list[DeliveryFailure]:
        """Return the `limit` largest groups, in descending order of `grade_count`."""
        rows = self._database.fetch_all(
            """SELECT count(*) AS grade_count, site, title AS course_title, error FROM outbox
            JOIN work ON work.id = outbox.work JOIN members ON members.id = work.member
            JOIN courses ON courses.id = members.course
            WHERE delivered < revision AND error IS NOT NULL
            GROUP BY course, error ORDER BY grade_count DESC LIMIT ?""",
            limit,
        )
        return [DeliveryFailure(**row) for row in rows]
