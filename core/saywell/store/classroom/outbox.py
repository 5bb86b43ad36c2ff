"""Records and repository of the grade outbox. Times are Unix seconds."""

import time
from typing import Any

from pydantic import Field

from saywell.results import Record
from saywell.store.classroom.records import STANDALONE_SITE_PREFIX
from saywell.store.columns import to_columns
from saywell.store.database import Database

# An entry that was scheduled in the future is due: the clock has been set back since then.
_FROM_DUE_ENTRIES = """
FROM outbox
JOIN work ON work.id = outbox.work
JOIN members ON members.id = work.member
JOIN assignments ON assignments.id = work.assignment
JOIN courses ON courses.id = assignments.course
WHERE due IS NOT NULL AND (due <= ?1 OR scheduled > ?1) AND gradebook IS NOT NULL AND role IN ('student', 'tester')
"""
_IS_STANDALONE = f"""EXISTS (SELECT 1 FROM work JOIN members ON members.id = member JOIN courses ON courses.id = course
WHERE work.id = outbox.work AND site LIKE '{STANDALONE_SITE_PREFIX}%')"""


class OutboxEntry(Record):
    """The latest released grade of one `Work`, and its delivery status."""

    work: int
    #: None clears a grade that was sent earlier.
    grade: float | None = Field(validation_alias="mark")
    comment: str
    #: The id and submission time of the latest counted attempt.
    attempt: int | None
    submitted: float | None
    #: Incremented whenever the grade has to be sent again; `changed` is the time of that increment.
    revision: int
    changed: float
    #: When a request last reached the platform or, if `unconfirmed`, may have reached it.
    last_timestamp: float = Field(validation_alias="stamp")
    unconfirmed: bool = Field(validation_alias="unsure")
    #: Time of the next try; None if there is nothing to send.
    due: float | None
    #: When `due` was set.
    scheduled: float
    try_count: int = Field(validation_alias="tries")
    error: str | None
    #: The revision that the platform has accepted, or 0.
    delivered_revision: int = Field(validation_alias="delivered")
    delivered_comment: str
    #: The score and the attempt id of the last accepted request.
    delivered_score: float | None
    delivered_attempt: int | None
    #: The teacher has chosen to replace whatever grade the gradebook holds.
    overwrite: bool


class DueEntry(OutboxEntry):
    """An outbox entry with its destination."""

    assignment: int
    #: The platform's user id.
    subject: str
    line_item_url: str = Field(validation_alias="gradebook")


class OutboxRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, work_id: int) -> OutboxEntry | None:
        row = self._database.fetch_one("SELECT * FROM outbox WHERE work = ?", work_id)
        return OutboxEntry(**row) if row else None

    def list_for_assignment(self, assignment_id: int) -> list[OutboxEntry]:
        sql = "SELECT outbox.* FROM outbox JOIN work ON work.id = outbox.work WHERE assignment = ?"
        return [OutboxEntry(**row) for row in self._database.fetch_all(sql, assignment_id)]

    def list_due_sites(self, now: float) -> list[str]:
        rows = self._database.fetch_all(f"SELECT DISTINCT site {_FROM_DUE_ENTRIES}", now)
        return [row["site"] for row in rows]

    def find_next_due(self, site: str, now: float, *, skip_between: tuple[float, float]) -> DueEntry | None:
        """Return the site's earliest due entry whose `last_timestamp` is outside the range `skip_between`."""
        row = self._database.fetch_one(
            f"""SELECT outbox.*, assignment, subject, gradebook {_FROM_DUE_ENTRIES}
            AND site = ?2 AND stamp NOT BETWEEN ?3 AND ?4 ORDER BY due LIMIT 1""",
            *(now, site, *skip_between),
        )
        return DueEntry(**row) if row else None

    def count_undelivered(self) -> tuple[int, int]:
        """Return the number of undelivered entries, and the number of those that have an error."""
        (row,) = self._database.fetch_all(
            f"""SELECT count(*) AS undelivered, count(error) AS failed FROM outbox
            WHERE delivered < revision AND NOT {_IS_STANDALONE}"""
        )
        return row["undelivered"], row["failed"]

    def add(self, **fields: Any) -> None:
        self._database.insert_row("outbox", **to_columns(OutboxEntry, fields))

    def update(self, work_id: int, **fields: Any) -> None:
        self._database.update_row("outbox", work_id, **to_columns(OutboxEntry, fields))

    def increment_revision(self, work_id: int, now: float) -> None:
        """Start a new revision that is due at `now`, with no tries and no error."""
        self._database.execute(
            """UPDATE outbox SET revision = revision + 1, changed = ?1, due = ?1, scheduled = ?1, tries = 0,
            error = NULL WHERE work = ?2""",
            *(now, work_id),
        )

    def unschedule_if_standalone(self, work_id: int) -> None:
        """A standalone course has no gradebook, so its entries only record the released grade."""
        self._database.execute(f"UPDATE outbox SET due = NULL WHERE work = ? AND {_IS_STANDALONE}", work_id)

    def record_try(self, entry: OutboxEntry, *, due: float | None, error: str | None) -> None:
        """Store the outcome of sending `entry`, unless a newer revision has replaced it in the meantime."""
        self._database.execute(
            "UPDATE outbox SET due = ?, scheduled = ?, error = ?, tries = tries + 1 WHERE work = ? AND revision = ?",
            *(due, time.time(), error, entry.work, entry.revision),
        )
