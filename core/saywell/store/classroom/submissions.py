"""Repositories of submissions and their audio fingerprints."""

import json
from collections.abc import Collection
from typing import Any

from saywell.store.classroom.records import HoldReason, Member, Submission
from saywell.store.columns import to_columns
from saywell.store.database import Database

_MAX_SAMPLE_SECONDS = 30
_SELECT_WITH_STATUS = "SELECT submissions.*, status, created FROM submissions JOIN attempts ON id = attempt"


class SubmissionRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, attempt_id: int) -> Submission | None:
        row = self._database.fetch_one(f"{_SELECT_WITH_STATUS} WHERE attempt = ?", attempt_id)
        return Submission(**row) if row else None

    def list_for_work(self, work_id: int) -> list[Submission]:
        """Return the work's submissions, oldest first."""
        rows = self._database.fetch_all(f"{_SELECT_WITH_STATUS} WHERE work = ? ORDER BY attempt", work_id)
        return [Submission(**row) for row in rows]

    def list_sample_attempt_ids(self, member_ids: Collection[int]) -> list[int]:
        """Return recent short and complete readings by `member_ids`, in ascending order of overall score."""
        rows = self._database.fetch_all(
            """SELECT id FROM (
                SELECT id, overall FROM attempts WHERE learner IN (
                    SELECT learner FROM members WHERE id IN (SELECT value FROM json_each(?)))
                AND course IS NOT NULL AND mode = 'read' AND completeness = 100 AND duration < ?
                ORDER BY id DESC LIMIT 50
            ) ORDER BY overall""",
            *(json.dumps(list(member_ids)), _MAX_SAMPLE_SECONDS),
        )
        return [row["id"] for row in rows]

    def find_attempt_id(self, member_id: int, assignment_id: int, item_key: str, sha256: str) -> int | None:
        """Find the member's pending or scored, undiscarded submission of the audio with that digest."""
        attempt_id: int | None = self._database.fetch_value(
            """SELECT attempt FROM attempts JOIN submissions ON attempt = attempts.id
            JOIN work ON work.id = submissions.work
            WHERE sha256 = ? AND member = ? AND assignment = ? AND item = ?
            AND status IN ('pending', 'scored') AND NOT discarded""",
            *(sha256, member_id, assignment_id, item_key),
        )
        return attempt_id

    def find_stale_attempt_id(self) -> int | None:
        """Find a stale submission whose initial scoring has finished."""
        attempt_id: int | None = self._database.fetch_value(
            """SELECT attempt FROM submissions JOIN attempts ON id = attempt
            WHERE stale AND status != 'pending' LIMIT 1"""
        )
        return attempt_id

    def add(self, attempt_id: int, work_id: int, item_key: str, hold_reason: HoldReason | None) -> None:
        self._database.insert_row(
            "submissions", attempt=attempt_id, work=work_id, item=item_key, held=hold_reason
        )

    def update(self, attempt_id: int, **fields: Any) -> None:
        """Write `fields` only. `GradingService.update_submission` also recomputes the grade."""
        self._database.update_row("submissions", attempt_id, **to_columns(Submission, fields))

    def clear_review_requests(self, work_id: int, *, max_attempt_id: int) -> None:
        sql = "UPDATE submissions SET asked = 0 WHERE work = ? AND attempt <= ?"
        self._database.execute(sql, work_id, max_attempt_id)


class FingerprintRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, attempt_id: int, item_key: str, fingerprint: bytes) -> None:
        self._database.insert_row("fingerprints", attempt=attempt_id, item=item_key, bits=fingerprint)

    def get_max_attempt_id(self) -> int:
        """Return the id of the latest fingerprinted attempt, or 0 if there is none."""
        return self._database.fetch_value("SELECT max(attempt) FROM fingerprints") or 0

    def list_recent(self, item_key: str, member: Member, *, after_attempt_id: int, limit: int) -> list[bytes]:
        """Return the fingerprints of classmates' pending or scored attempts at an item, newest first.

        Held submissions are excluded: a held copy would match the recording that it was copied from.
        """
        rows = self._database.fetch_all(
            """SELECT bits FROM fingerprints JOIN submissions USING (attempt) JOIN attempts ON id = attempt
            WHERE fingerprints.item = ? AND course = ? AND learner != ? AND attempt > ?
            AND status IN ('pending', 'scored') AND held IS NULL ORDER BY attempt DESC LIMIT ?""",
            *(item_key, member.course, member.learner, after_attempt_id, limit),
        )
        return [row["bits"] for row in rows]
