"""Lesson runs: one learner's pass through a lesson, a review or the placement test."""

import time
from datetime import date
from typing import Any, Literal

from saywell.results import Record
from saywell.store.database import Database

RunKind = Literal["lesson", "review", "placement"]
#: `incomplete`: too many steps were skipped for a decision.
Outcome = Literal["mastered", "improved", "not_yet", "incomplete"]


class LessonRun(Record):
    id: int
    learner: int
    kind: RunKind
    #: None for the placement test.
    topic: str | None
    #: The level of the run's sentences.
    level: int
    #: The `Exercise.step` at which the run resumes.
    step: int
    created: float
    finished: float | None
    outcome: Outcome | None
    #: The local date of the topic's next review, and the interval that led to it.
    due: date | None
    interval_days: int
    #: JSON of the lesson summary or the placement report.
    result: str | None


class LessonRunRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, learner_id: int, kind: RunKind, topic: str | None, level: int) -> LessonRun:
        run_id = self._database.insert_row(
            "lesson_runs", learner=learner_id, kind=kind, topic=topic, level=level, created=time.time()
        )
        return self._select_runs("id = ?", run_id)[0]

    def get(self, run_id: int | None) -> LessonRun | None:
        return next(iter(self._select_runs("id = ?", run_id)), None)

    def find_latest(self, learner_id: int) -> LessonRun | None:
        return next(iter(self._select_runs("learner = ? ORDER BY id DESC LIMIT 1", learner_id)), None)

    def list_finished(self, learner_id: int, limit: int) -> list[LessonRun]:
        """Return the learner's last `limit` finished runs (all if negative), newest first."""
        return self._select_runs("learner = ? AND finished ORDER BY finished DESC LIMIT ?", learner_id, limit)

    def get_latest_by_topic(self, learner_id: int) -> dict[str, LessonRun]:
        """Return the learner's last finished run on each topic."""
        runs = self._select_runs(
            "id IN (SELECT max(id) FROM lesson_runs WHERE learner = ? AND finished GROUP BY topic)",
            learner_id,
        )
        return {run.topic: run for run in runs if run.topic}

    def advance_to_step(self, run_id: int, step: int) -> None:
        self._database.execute("UPDATE lesson_runs SET step = max(step, ?) WHERE id = ?", step, run_id)

    def save_result(self, run_id: int, result: str, *, due: date | None = None, **columns: Any) -> None:
        """Mark the run as finished."""
        self._database.update_row(
            "lesson_runs", run_id, finished=time.time(), result=result, due=due and due.isoformat(), **columns
        )

    def delete_for_learner(self, learner_id: int) -> None:
        self._database.execute("DELETE FROM lesson_runs WHERE learner = ?", learner_id)

    def _select_runs(self, condition: str, *parameters: object) -> list[LessonRun]:
        rows = self._database.fetch_all(f"SELECT * FROM lesson_runs WHERE {condition}", *parameters)
        return [LessonRun(**row) for row in rows]
