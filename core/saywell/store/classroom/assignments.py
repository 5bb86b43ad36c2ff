"""Repositories of assignments, their templates, and teachers' model recordings."""

import time
from typing import Any

from saywell.store.classroom.assignment_config import AssignmentConfig
from saywell.store.classroom.records import Assignment, AssignmentTemplate, Schedule
from saywell.store.columns import to_columns
from saywell.store.database import Database


class AssignmentRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, assignment_id: int) -> Assignment | None:
        return self._select_one("id = ?", assignment_id)

    def find_by_link(self, course_id: int, link_id: str) -> Assignment | None:
        return self._select_one("course = ? AND link = ?", course_id, link_id)

    def list_by_token(self, token: str, site: str, context: str) -> list[Assignment]:
        """Return the assignments with the template `token` and a known source, in that context of `site`."""
        condition = """token = ? AND source_candidates = '[]'
            AND course IN (SELECT id FROM courses WHERE site = ? AND context = ?)"""
        return self._select_records(condition, token, site, context)

    def list_due_for_sync(self, now: float, interval_seconds: float) -> list[Assignment]:
        """Return the assignments that a member can access and that were not synced within the interval."""
        condition = "id IN (SELECT assignment FROM work WHERE access_expires > ?) AND abs(synced - ?) > ?"
        return self._select_records(condition, now, now, interval_seconds)

    def list_for_course(self, course_id: int) -> list[Assignment]:
        """Return the course's assignments, oldest first."""
        return self._select_records("course = ?", course_id)

    def add(self, **fields: Any) -> int:
        """Insert an assignment and return its id."""
        return self._database.insert_row("assignments", synced=time.time(), **to_columns(Assignment, fields))

    def update(self, assignment_id: int, **fields: Any) -> None:
        self._database.update_row("assignments", assignment_id, **to_columns(Assignment, fields))

    def delete(self, assignment_id: int) -> None:
        self._database.execute("DELETE FROM assignments WHERE id = ?", assignment_id)

    def add_template(self, token: str, course_id: int, config: AssignmentConfig, schedule: Schedule) -> None:
        self._database.insert_row(
            "originals",
            token=token,
            course=course_id,
            plan=config.model_dump_json(),
            schedule=schedule.model_dump_json(),
            created=time.time(),
        )

    def find_template(self, token: str, site: str) -> AssignmentTemplate | None:
        """Return the template with `token`, if it was created on `site`."""
        row = self._database.fetch_one(
            """SELECT course, context, plan, schedule FROM originals JOIN courses ON courses.id = course
            WHERE token = ? AND site = ?""",
            *(token, site),
        )
        return AssignmentTemplate(**row) if row else None

    def get_config(self, assignment_id: int) -> AssignmentConfig:
        plan = self._database.fetch_value("SELECT plan FROM assignments WHERE id = ?", assignment_id)
        return AssignmentConfig.model_validate_json(plan)

    def list_item_texts(self) -> list[str]:
        """Return the distinct item texts of all assignments."""
        rows = self._database.fetch_all(
            "SELECT DISTINCT json_extract(value, '$.text') AS text FROM assignments, json_each(plan, '$.items')"
        )
        return [row["text"] for row in rows]

    def _select_records(self, condition: str, *parameters: object) -> list[Assignment]:
        sql = f"SELECT * FROM assignments WHERE {condition} ORDER BY id"
        return [Assignment(**row) for row in self._database.fetch_all(sql, *parameters)]

    def _select_one(self, condition: str, *parameters: object) -> Assignment | None:
        return next(iter(self._select_records(condition, *parameters)), None)


class ModelRecordingRepository:
    """Which courses may use which model recordings. `RecordingRepository` stores the files, by digest."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def grant_access(self, course_id: int, digest: str) -> None:
        self._database.execute("INSERT OR IGNORE INTO model_recordings VALUES (?, ?)", course_id, digest)

    def has_access(self, course_id: int, digest: str) -> bool:
        sql = "SELECT 1 FROM model_recordings WHERE course = ? AND digest = ?"
        return bool(self._database.fetch_value(sql, course_id, digest))

    def is_referenced(self, digest: str) -> bool:
        """Return whether any course has access to the recording."""
        return bool(self._database.fetch_value("SELECT 1 FROM model_recordings WHERE digest = ?", digest))

    def revoke_course_access(self, course_id: int) -> list[str]:
        """Remove the course's access to all its recordings and return their digests."""
        with self._database.transaction():
            sql = "DELETE FROM model_recordings WHERE course = ? RETURNING digest"
            return [row["digest"] for row in self._database.fetch_all(sql, course_id)]
