"""The attempts that count towards a learner's plan and progress.

One student can be several learners: a chat, and one for each course. The views `graded_sources` and
`practice_sources` define which of each other's results they count. They never share recordings or texts.
"""

from saywell.results import Assessment
from saywell.store.attempts import MAX_SHORT_ATTEMPT_SECONDS, Attempt, PhoneSummary
from saywell.store.database import Database

_ATTEMPT_IDS = """SELECT id FROM graded_sources AS sources CROSS JOIN attempts ON attempts.learner = source
    WHERE sources.learner = ?1 AND course IS NOT NULL
    UNION ALL SELECT id FROM practice_sources AS sources CROSS JOIN attempts ON attempts.learner = source
    WHERE sources.learner = ?1 AND course IS NULL AND created >= since"""
_IS_EVIDENCE = f"id IN ({_ATTEMPT_IDS}) AND status = 'scored'"


class EvidenceRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    def list_learner_ids(self, attempt: Attempt) -> list[int]:
        """Return the learners for whom `attempt` counts."""
        if attempt.course is None:
            sql = "SELECT learner FROM practice_sources WHERE source = ? AND since <= ?"
            rows = self._database.fetch_all(sql, attempt.learner, attempt.created)
        else:
            rows = self._database.fetch_all(
                "SELECT learner FROM graded_sources WHERE source = ?", attempt.learner
            )
        return [row["learner"] for row in rows]

    def list_dependent_ids(self, learner_id: int) -> set[int]:
        """Return the other learners for whom any of this learner's attempts count."""
        rows = self._database.fetch_all(
            "SELECT learner FROM practice_sources WHERE source = ?1"
            " UNION ALL SELECT learner FROM graded_sources WHERE source = ?1",
            learner_id,
        )
        return {row["learner"] for row in rows} - {learner_id}

    def list_attempts(self, learner_id: int) -> list[Attempt]:
        """Return the scored attempts, oldest first."""
        rows = self._database.fetch_all(
            f"SELECT * FROM attempts WHERE {_IS_EVIDENCE} ORDER BY id", learner_id
        )
        return [Attempt(**row) for row in rows]

    def list_recent_scores(self, learner_id: int, limit: int) -> list[int]:
        """Return the overall scores of the last `limit` readings, newest first."""
        sql = f"SELECT overall FROM attempts WHERE {_IS_EVIDENCE} AND retry_word IS NULL ORDER BY id DESC LIMIT ?2"
        return [row["overall"] for row in self._database.fetch_all(sql, learner_id, limit)]

    def list_recent_assessments(self, learner_id: int, limit: int) -> dict[int, Assessment]:
        """Return the assessments of the last `limit` short readings by attempt id, newest first."""
        rows = self._database.fetch_all(
            f"""SELECT id, json FROM attempts JOIN results ON results.attempt = id
            WHERE {_IS_EVIDENCE} AND retry_word IS NULL AND duration < ?2 ORDER BY id DESC LIMIT ?3""",
            *(learner_id, MAX_SHORT_ATTEMPT_SECONDS, limit),
        )
        return {row["id"]: Assessment.model_validate_json(row["json"]) for row in rows}

    def sum_recent_phone_summaries(self, learner_id: int, limit: int) -> dict[str, PhoneSummary]:
        """Aggregate each phone over the last `limit` attempts."""
        rows = self._database.fetch_all(
            f"""SELECT phone, sum(said) AS said, sum(wrong) AS wrong, sum(said * score) / sum(said) AS score
            FROM attempt_sounds WHERE attempt IN (SELECT id FROM ({_ATTEMPT_IDS}) ORDER BY id DESC LIMIT ?2)
            GROUP BY phone""",
            *(learner_id, limit),
        )
        return {row["phone"]: PhoneSummary(row["said"], row["wrong"], row["score"]) for row in rows}
