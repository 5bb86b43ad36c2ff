"""Repositories of courses and their members."""

from typing import Any

from saywell.store.classroom.records import Course, Member
from saywell.store.columns import to_columns
from saywell.store.database import Database


class CourseRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, course_id: int) -> Course:
        return Course(**self._database.fetch_all("SELECT * FROM courses WHERE id = ?", course_id)[0])

    def upsert(self, site: str, deployment: str, context: str, title: str, roster_url: str | None) -> Course:
        """Insert or update a course. An empty `title` or a `roster_url` of None keeps the stored value."""
        with self._database.transaction():
            rows = self._database.fetch_all(
                """INSERT INTO courses (site, deployment, context, title, roster) VALUES (?, ?, ?, ?, ?)
                ON CONFLICT DO UPDATE SET
                    title = coalesce(nullif(excluded.title, ''), title),
                    roster = coalesce(excluded.roster, roster)
                RETURNING *""",
                *(site, deployment, context, title, roster_url),
            )
        return Course(**rows[0])

    def update(self, course_id: int, **fields: Any) -> None:
        self._database.update_row("courses", course_id, **to_columns(Course, fields))


class MemberRepository:
    """Members have no delete method: deleting a member's learner cascades to the member and its work."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, member_id: int) -> Member | None:
        return next(iter(self._select_records("id = ?", member_id)), None)

    def find_by_subject(self, course_id: int, subject: str) -> Member | None:
        return next(iter(self._select_records("course = ? AND subject = ?", course_id, subject)), None)

    def list_for_course(self, course_id: int) -> list[Member]:
        return self._select_records("course = ?", course_id)

    def list_group_names(self, course_id: int) -> list[str]:
        """Return the distinct groups of the course's students."""
        rows = self._database.fetch_all(
            """SELECT value FROM members, json_each(platform_groups) WHERE course = ?1 AND role = 'student'
            UNION SELECT team FROM members WHERE course = ?1 AND role = 'student' AND team != ''""",
            course_id,
        )
        return [row["value"] for row in rows]

    def count_ungrouped_students(self, course_id: int) -> int:
        sql = """SELECT count(*) FROM members
            WHERE course = ? AND role = 'student' AND active AND team = '' AND platform_groups = '[]'"""
        return int(self._database.fetch_value(sql, course_id))

    def count_for_course(self, course_id: int) -> int:
        return int(self._database.fetch_value("SELECT count(*) FROM members WHERE course = ?", course_id))

    def list_by_subject(self, subject: str) -> list[Member]:
        return self._select_records("subject = ? ORDER BY id", subject)

    def add(self, **fields: Any) -> Member:
        with self._database.transaction():
            member_id = self._database.insert_row("members", **to_columns(Member, fields))
            return self._select_records("id = ?", member_id)[0]

    def update(self, member_id: int, **fields: Any) -> None:
        self._database.update_row("members", member_id, **to_columns(Member, fields))

    def replace_learner(self, member: Member, learner_id: int) -> None:
        """Move the membership and its graded attempts to `learner_id`. Practice stays with `member.learner`."""
        condition, parameters = "learner = ? AND course = ?", (learner_id, member.learner, member.course)
        with self._database.transaction():
            self._database.execute(
                f"""UPDATE turns SET learner = ?, next = NULL
                WHERE attempt IN (SELECT id FROM attempts WHERE {condition})""",
                *parameters,
            )
            self._database.execute(f"UPDATE attempts SET learner = ? WHERE {condition}", *parameters)
            self.update(member.id, learner=learner_id)

    def _select_records(self, condition: str, *parameters: object) -> list[Member]:
        rows = self._database.fetch_all(f"SELECT * FROM members WHERE {condition}", *parameters)
        return [Member(**row) for row in rows]
