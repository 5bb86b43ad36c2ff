"""Repositories of `Work` and `ItemResult` records."""

from typing import Any

from saywell.store.classroom.records import ItemResult, Work
from saywell.store.columns import to_columns
from saywell.store.database import Database


class WorkRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, work_id: int) -> Work:
        return self._select_records("id = ?", work_id)[0]

    def get_or_create(self, assignment_id: int, member_id: int) -> Work:
        """Return the member's work on the assignment, creating it if necessary."""
        condition = "assignment = ? AND member = ?"
        if existing := self._select_records(condition, assignment_id, member_id):
            return existing[0]
        with self._database.transaction():
            sql = "INSERT OR IGNORE INTO work (assignment, member) VALUES (?, ?)"
            self._database.execute(sql, assignment_id, member_id)
            return self._select_records(condition, assignment_id, member_id)[0]

    def list_for_assignment(self, assignment_id: int) -> list[Work]:
        return self._select_records("assignment = ?", assignment_id)

    def list_for_member(self, member_id: int) -> list[Work]:
        return self._select_records("member = ?", member_id)

    def update(self, work_id: int, **fields: Any) -> None:
        """Write `fields` only. `GradingService.update_work` also recomputes the grade."""
        self._database.update_row("work", work_id, **to_columns(Work, fields))

    def list_reminder_candidates(self, now: float, lead_seconds: float) -> list[Work]:
        """Return the work of members who want reminders, if it has any unreminded due date within `lead_seconds`."""
        dates = (
            "extension",
            *(
                f"json_extract({column}, '$.due')"
                for column in ("work.platform_schedule", "assignments.platform_schedule", "schedule")
            ),
        )
        is_due = " OR ".join(f"({date} BETWEEN ?1 AND ?2 AND {date} IS NOT reminded_due)" for date in dates)
        condition = f"""id IN (SELECT work.id FROM members CROSS JOIN work ON member = members.id
            CROSS JOIN assignments ON assignments.id = assignment WHERE wants_reminders AND active AND ({is_due}))"""
        return self._select_records(condition, now, now + lead_seconds)

    def refresh_phone_counts(self, member_id: int) -> None:
        """Recompute the member's row of `member_phone_counts`."""
        self._database.execute(
            """REPLACE INTO member_phone_counts SELECT ?1, json_group_object(key, json_array(said, wrong)) FROM (
                SELECT key, sum(json_extract(value, '$[0]')) AS said, sum(json_extract(value, '$[1]')) AS wrong
                FROM work, json_each(standing, '$.sounds') WHERE member = ?1 GROUP BY key)""",
            member_id,
        )

    def refresh_weekly_scores(self, work: Work) -> None:
        """Recompute the work's rows of `weekly_scores`."""
        condition = "member = ? AND assignment = ?"
        with self._database.transaction():
            self._database.execute(
                f"DELETE FROM weekly_scores WHERE {condition}", work.member, work.assignment
            )
            self._database.execute(
                f"""INSERT INTO weekly_scores SELECT member, week, assignment, sum(score), count(*)
                FROM submission_scores WHERE {condition} GROUP BY week""",
                *(work.member, work.assignment),
            )

    def delete(self, work_id: int) -> None:
        """Delete the work together with its attempts and their recordings."""
        with self._database.transaction():
            member_id = self.get(work_id).member
            sql = "DELETE FROM attempts WHERE id IN (SELECT attempt FROM submissions WHERE work = ?)"
            self._database.execute(sql, work_id)
            self._database.execute("DELETE FROM work WHERE id = ?", work_id)
            self.refresh_phone_counts(member_id)

    def _select_records(self, condition: str, *parameters: object) -> list[Work]:
        rows = self._database.fetch_all(f"SELECT * FROM work WHERE {condition}", *parameters)
        return [Work(**row) for row in rows]


class ItemResultRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    def list_for_work(self, work_id: int) -> list[ItemResult]:
        rows = self._database.fetch_all("SELECT * FROM item_results WHERE work = ?", work_id)
        return [ItemResult(**row) for row in rows]

    def save(self, result: ItemResult) -> None:
        """Store `result`, unless its item already has a grade."""
        self._database.execute(
            """INSERT INTO item_results VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
            SET grade = excluded.grade, created = excluded.created WHERE grade IS NULL""",
            *result.model_dump().values(),
        )

    def delete(self, result: ItemResult) -> None:
        self._database.execute(
            "DELETE FROM item_results WHERE work = ? AND item = ?", result.work, result.item
        )

    def list_finished_lessons(self) -> list[ItemResult]:
        """Return the ungraded lesson items that the member or their linked chat has finished since starting them.

        `created` is the time at which the lesson was finished.
        """
        rows = self._database.fetch_all(
            """SELECT item_results.work, item, item_results.topic, grade, min(finished) AS created FROM item_results
            CROSS JOIN work ON work.id = item_results.work CROSS JOIN members ON members.id = member
            CROSS JOIN courses ON courses.id = course
            LEFT JOIN chat_links ON chat_links.site = courses.site AND chat_links.subject = members.subject
            CROSS JOIN lesson_runs ON lesson_runs.learner IN (members.learner, chat_links.learner)
            WHERE grade IS NULL AND lesson_runs.topic = item_results.topic AND kind = 'lesson'
            AND outcome != 'incomplete' AND finished >= item_results.created GROUP BY item_results.work, item"""
        )
        return [ItemResult(**row) for row in rows]
