"""Course-wide queries for reports. They return tuples, because a term has too many rows to validate as records."""

import json
import sqlite3
from collections.abc import Collection, Iterator
from typing import NamedTuple

from pydantic_core import from_json

from saywell.store.classroom.records import PhoneCounts
from saywell.store.database import Database

_IN_LIST = "IN (SELECT value FROM json_each(?))"
#: These expressions match the index `work_report`, so that no query parses `standing`.
_GRADE = "coalesce(override, json_extract(standing, '$.mark'))"
_COMPLETED = "coalesce(json_extract(standing, '$.completed'), json_extract(standing, '$.last'))"
_FIRST_GRADE, _LAST_GRADE = (f"json_extract(standing, '$.retried[{index}]')" for index in (0, 1))
_TOP_FLAG = "json_extract(standing, '$.doubts[0]')"
_FROM_WORK = f"FROM work INDEXED BY work_report WHERE member {_IN_LIST} AND +assignment {_IN_LIST}"

#: Fields of a `Work` with a grade: member, assignment, grade, completion time, extension, JSON of its `Schedule`.
type GradeRow = tuple[int, int, float, float | None, float | None, str | None]


class MeanGrades(NamedTuple):
    """Means over one member's graded work."""

    grade: float
    #: Of `GradeSummary.retried`; None if no item was attempted twice.
    first_grade: float | None
    last_grade: float | None


class GradeTotals(NamedTuple):
    """Totals over the work on one assignment."""

    graded_count: int = 0
    mean_grade: float | None = None
    #: Work with a grade that a teacher has neither reviewed nor overridden.
    unreviewed_count: int = 0
    #: Work with a held submission or a review request.
    flagged_count: int = 0


class PracticeTotals(NamedTuple):
    #: The time spent on practice, estimated from the times of its recordings.
    seconds: float = 0
    lesson_count: int = 0


class StatisticsRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    def iterate_grade_rows(
        self, assignment_ids: Collection[int], member_ids: Collection[int]
    ) -> Iterator[GradeRow]:
        return self._execute_query(
            f"""SELECT member, assignment, {_GRADE}, {_COMPLETED}, extension, platform_schedule {_FROM_WORK}
            AND {_GRADE} IS NOT NULL""",
            *(member_ids, assignment_ids),
        )

    def get_mean_grades(
        self, assignment_ids: Collection[int], member_ids: Collection[int]
    ) -> dict[int, MeanGrades]:
        """Return the means by member id, for the members who have a grade."""
        cursor = self._execute_query(
            f"""SELECT member, avg({_GRADE}), avg({_FIRST_GRADE}), avg({_LAST_GRADE}) {_FROM_WORK}
            AND {_GRADE} IS NOT NULL GROUP BY member""",
            *(member_ids, assignment_ids),
        )
        return {member_id: MeanGrades(*means) for member_id, *means in cursor}

    def get_grade_totals(
        self, assignment_ids: Collection[int], member_ids: Collection[int]
    ) -> dict[int, GradeTotals]:
        """Return the totals over the work of `member_ids`, by assignment id."""
        cursor = self._execute_query(
            f"""SELECT assignment, count({_GRADE}), avg({_GRADE}),
            sum({_GRADE} IS NOT NULL AND override IS NULL AND NOT checked),
            count(*) FILTER (WHERE {_TOP_FLAG} IN ('model', 'copy', 'asked')) {_FROM_WORK} GROUP BY assignment""",
            *(member_ids, assignment_ids),
        )
        return {assignment_id: GradeTotals(*totals) for assignment_id, *totals in cursor}

    def get_phone_counts(self, member_ids: Collection[int]) -> dict[int, PhoneCounts]:
        """Return each member's phone counts over the counted attempts of all assignments."""
        sql = f"SELECT * FROM member_phone_counts WHERE member {_IN_LIST}"
        return {
            row["member"]: {phone: (pair[0], pair[1]) for phone, pair in from_json(row["counts"]).items()}
            for row in self._database.fetch_all(sql, json.dumps(list(member_ids)))
        }

    def list_weekly_scores(
        self, assignment_ids: Collection[int], member_ids: Collection[int]
    ) -> list[tuple[int, float, int]]:
        """Return (Monday 00:00 UTC, mean of the members' mean overall scores, member count) for each week.

        Held and discarded submissions are excluded.
        """
        cursor = self._execute_query(
            f"""SELECT week, avg(score), count(*) FROM (
                SELECT week, total(score_sum) / total(score_count) AS score FROM weekly_scores
                WHERE member {_IN_LIST} AND +assignment {_IN_LIST} GROUP BY member, week
            ) GROUP BY week ORDER BY week""",
            *(member_ids, assignment_ids),
        )
        return list(cursor)

    def get_practice_totals(self, learner_ids: Collection[int]) -> dict[int, PracticeTotals]:
        """Return the totals of each learner, including the practice that other learners share with them."""
        sql = f"SELECT learner, total(practice_seconds) FROM days WHERE learner {_IN_LIST} GROUP BY learner"
        seconds = dict(self._execute_query(sql, learner_ids))
        sql = f"""SELECT sources.learner, count(*)
            FROM practice_sources AS sources CROSS JOIN lesson_runs ON lesson_runs.learner = source
            WHERE sources.learner {_IN_LIST} AND finished >= since AND kind != 'placement' AND outcome != 'incomplete'
            GROUP BY sources.learner"""
        lesson_counts = dict(self._execute_query(sql, learner_ids))
        return {
            learner_id: PracticeTotals(seconds.get(learner_id, 0), lesson_counts.get(learner_id, 0))
            for learner_id in learner_ids
        }

    def _execute_query(self, sql: str, *id_lists: Collection[int]) -> sqlite3.Cursor:
        return self._database.connection.execute(sql, [json.dumps(list(ids)) for ids in id_lists])
