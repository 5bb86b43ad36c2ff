"""Turns: the feedback and the policy's decision for each scored attempt."""

from typing import NamedTuple

from saywell.store.database import Database

_MAX_ROW_ID = 2**63 - 1


class TurnRecord(NamedTuple):
    id: int
    attempt: int
    learner: int
    #: JSON of the policy's input. Like `action`, it is None if the policy was not consulted.
    observation: str | None
    action: str | None
    #: The learner's rating of the feedback: -1, 0 or 1.
    thumb: int
    #: JSON of the data from which the feedback is formatted.
    feedback: str
    #: The id of the proposed next exercise.
    next: int | None


class DecisionRecord(NamedTuple):
    """The columns of a turn that make up the policy's history."""

    observation: str
    action: str
    thumb: int


class TurnRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self,
        attempt_id: int,
        learner_id: int,
        *,
        feedback_json: str,
        observation_json: str | None = None,
        action: str | None = None,
        next_exercise_id: int | None = None,
    ) -> None:
        self._database.insert_row(
            "turns",
            attempt=attempt_id,
            learner=learner_id,
            observation=observation_json,
            action=action,
            feedback=feedback_json,
            next=next_exercise_id,
        )

    def find_by_attempt(self, attempt_id: int) -> TurnRecord | None:
        return self._select_turn("attempt = ?", attempt_id)

    def find_latest_with_action(self, learner_id: int) -> TurnRecord | None:
        return self._select_turn("learner = ? AND action IS NOT NULL ORDER BY id DESC LIMIT 1", learner_id)

    def list_decisions(
        self, learner_id: int, limit: int, *, max_turn_id: int | None = None
    ) -> list[DecisionRecord]:
        """Return the learner's last `limit` turns with an action, up to `max_turn_id`, oldest first."""
        rows = self._database.fetch_all(
            "SELECT observation, action, thumb FROM turns"
            " WHERE learner = ? AND id <= ? AND action IS NOT NULL ORDER BY id DESC LIMIT ?",
            learner_id,
            _MAX_ROW_ID if max_turn_id is None else max_turn_id,
            limit,
        )
        return [DecisionRecord(**row) for row in reversed(rows)]

    def set_thumb(self, turn_id: int, thumb: int) -> None:
        self._database.update_row("turns", turn_id, thumb=thumb)

    def increment_tip_count(self, learner_id: int, topic: str) -> int:
        """Record a tip about `topic`, and return how many the learner had received before it."""
        with self._database.transaction():
            return self._database.fetch_value(
                "INSERT INTO tips_given VALUES (?, ?, 0)"
                " ON CONFLICT DO UPDATE SET count = count + 1 RETURNING count",
                learner_id,
                topic,
            )

    def delete_tip_counts(self, learner_id: int) -> None:
        self._database.execute("DELETE FROM tips_given WHERE learner = ?", learner_id)

    def _select_turn(self, condition: str, *parameters: object) -> TurnRecord | None:
        row = self._database.fetch_one(f"SELECT * FROM turns WHERE {condition}", *parameters)
        return TurnRecord(**row) if row else None
