"""Aggregates of a learner's scored attempts: totals for each day and mastery of each phone."""

from datetime import date
from typing import NamedTuple

from saywell.store.database import Database


class DailyTotal(NamedTuple):
    day: date
    attempt_count: int
    score_sum: int


class MasteryRecord(NamedTuple):
    phone: str
    occurrence_count: int = 0
    #: Moving averages of the phone's scores (0-100), with fast and slow decay.
    short_term_mean: float = 0
    long_term_mean: float = 0
    #: The local date of the next review, or None if none is scheduled.
    due_date: date | None = None
    interval_days: int = 0


class ProgressRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add_daily_score(self, learner_id: int, day: date, score: int, practice_seconds: float) -> None:
        self._database.execute(
            """INSERT INTO days VALUES (?, ?, 1, ?, ?) ON CONFLICT DO UPDATE SET attempts = attempts + 1,
            total = total + excluded.total, practice_seconds = practice_seconds + excluded.practice_seconds""",
            *(learner_id, day.isoformat(), score, practice_seconds),
        )

    def list_daily_totals(self, learner_id: int) -> list[DailyTotal]:
        """Return one total for each day with a scored attempt, oldest first."""
        rows = self._database.fetch_all("SELECT * FROM days WHERE learner = ? ORDER BY day", learner_id)
        return [DailyTotal(date.fromisoformat(row["day"]), row["attempts"], row["total"]) for row in rows]

    def save_mastery(self, learner_id: int, record: MasteryRecord) -> None:
        self._database.execute(
            "INSERT OR REPLACE INTO mastery VALUES (?, ?, ?, ?, ?, ?, ?)",
            learner_id,
            record.phone,
            record.occurrence_count,
            record.short_term_mean,
            record.long_term_mean,
            record.due_date.isoformat() if record.due_date else None,
            record.interval_days,
        )

    def list_mastery(self, learner_id: int) -> list[MasteryRecord]:
        """Return one record for each phone that the learner has spoken, lowest `short_term_mean` first."""
        rows = self._database.fetch_all("SELECT * FROM mastery WHERE learner = ? ORDER BY recent", learner_id)
        return [
            MasteryRecord(
                phone=row["phone"],
                occurrence_count=row["said"],
                short_term_mean=row["recent"],
                long_term_mean=row["usual"],
                due_date=date.fromisoformat(row["due"]) if row["due"] else None,
                interval_days=row["interval"],
            )
            for row in rows
        ]

    def list_due_phones(self, learner_id: int, day: date) -> list[str]:
        """Return the phones whose review is due on or before `day`, lowest `short_term_mean` first."""
        sql = "SELECT phone FROM mastery WHERE learner = ? AND due <= ? ORDER BY recent"
        return [row["phone"] for row in self._database.fetch_all(sql, learner_id, day.isoformat())]

    def delete_for_learner(self, learner_id: int) -> None:
        with self._database.transaction():
            self._database.execute("DELETE FROM mastery WHERE learner = ?", learner_id)
            self._database.execute("DELETE FROM days WHERE learner = ?", learner_id)
