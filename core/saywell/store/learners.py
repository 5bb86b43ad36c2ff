"""Learners and their preferences."""

import secrets
import time
from typing import Any

from saywell.results import Record
from saywell.settings.detection import LanguageCode
from saywell.store.database import Database
from saywell.text.script import Accent


class Learner(Record):
    id: int
    #: The external identifier that created the learner, such as `telegram:1234`. Others can be linked to it.
    identity: str
    #: None means `Settings.accent`.
    accent: Accent | None = None
    #: 1 to 3; None until the learner selects a level or takes the placement test.
    level: int | None = None
    #: The language of messages. None means that of the browser or the chat.
    language: str | None = None
    first_language: LanguageCode | None = None
    #: The learner registered without an invitation, so the guest limits apply.
    is_guest: bool = False
    #: Minutes ahead of UTC. Determines the learner's local date.
    utc_offset: int = 0
    #: The id of the current exercise.
    exercise: int | None = None
    #: The learner who replaced this one as a course member. Deleting that learner deletes this one.
    successor: int | None = None
    created: float


class LearnerRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, learner_id: int) -> Learner | None:
        return self._select_learner("id", learner_id)

    def find_by_identity(self, identity: str) -> Learner | None:
        linked_id = self._database.fetch_value(
            "SELECT learner FROM linked_identities WHERE identity = ?", identity
        )
        return self.get(linked_id) if linked_id else self._select_learner("identity", identity)

    def list_identities(self, learner_id: int) -> list[str]:
        """Return `Learner.identity`, followed by the linked identities."""
        rows = self._database.fetch_all(
            "SELECT identity FROM learners WHERE id = ?1"
            " UNION ALL SELECT identity FROM linked_identities WHERE learner = ?1",
            learner_id,
        )
        return [row["identity"] for row in rows]

    def link_identity(self, learner_id: int, identity: str) -> None:
        self._database.execute("INSERT OR REPLACE INTO linked_identities VALUES (?, ?)", identity, learner_id)

    def unlink_identity(self, identity: str) -> None:
        """Make `identity` resolve to no learner. The learner and their data remain."""
        with self._database.transaction():
            self._database.execute("DELETE FROM linked_identities WHERE identity = ?", identity)
            self._database.execute("DELETE FROM telegram_chats WHERE 'telegram:' || chat = ?", identity)
            self._release_primary_identity(identity)

    def is_course_member(self, learner_id: int) -> bool:
        return bool(self._database.fetch_value("SELECT 1 FROM members WHERE learner = ?", learner_id))

    def set_successor(self, learner_id: int, successor_id: int) -> None:
        """Set `successor` of the learner and of their predecessors."""
        self._database.execute(
            "UPDATE learners SET successor = ?2 WHERE ?1 IN (id, successor)", learner_id, successor_id
        )

    def list_predecessor_ids(self, learner_id: int) -> list[int]:
        return [
            row["id"]
            for row in self._database.fetch_all("SELECT id FROM learners WHERE successor = ?", learner_id)
        ]

    def merge_into(self, source: Learner, target_id: int) -> None:
        """Move the rows and identities of `source` to the target.

        Where a unique constraint admits only one row, the target's is kept, so rebuild aggregates afterwards.
        The emptied learner is not deleted: a restore repeats deletions, and would lose the moved data.
        """
        with self._database.transaction():
            references = self._database.fetch_all(
                'SELECT tables.name, keys."from" FROM sqlite_schema AS tables, pragma_foreign_key_list(tables.name)'
                " AS keys WHERE tables.type = 'table' AND keys.\"table\" = 'learners'"
            )
            for table, column in (reference.values() for reference in references):
                sql = f"UPDATE OR IGNORE {table} SET {column} = ? WHERE {column} = ?"
                self._database.execute(sql, target_id, source.id)
                self._database.execute(f"DELETE FROM {table} WHERE {column} = ?", source.id)
            self.update(source.id, exercise=None, language=None, first_language=None)
            self._release_primary_identity(source.identity)
            self.link_identity(target_id, source.identity)

    def get_or_create(self, identity: str) -> Learner:
        if learner := self.find_by_identity(identity):
            return learner
        with self._database.transaction():
            if not self.find_by_identity(identity):
                self._database.insert_row("learners", identity=identity, created=time.time())
            return self.get_or_create(identity)

    def update(self, learner_id: int, **changes: Any) -> None:
        """Validate `changes` as `Learner` fields and store them. Does nothing for an unknown `learner_id`."""
        if learner := self.get(learner_id):
            validated = Learner(**{**learner.model_dump(), **changes})
            self._database.update_row("learners", learner_id, **validated.model_dump(include=set(changes)))

    def delete(self, learner_id: int) -> None:
        """Delete the learner and all dependent rows, including graded work."""
        self._database.execute("DELETE FROM learners WHERE id = ?", learner_id)

    def list_custom_texts(self, learner_id: int) -> list[str]:
        """Return the distinct texts that the learner entered or spoke freely, and those of their word drills."""
        rows = self._database.fetch_all(
            "SELECT text FROM exercises WHERE learner = ?1 AND kind IN ('own', 'word') UNION"
            " SELECT text FROM attempts WHERE learner = ?1 AND (exercise IS NULL OR mode = 'free')"
            " AND course IS NULL",
            learner_id,
        )
        return [row["text"] for row in rows]

    def _release_primary_identity(self, identity: str) -> None:
        placeholder = f"unlinked:{secrets.token_hex(16)}"
        self._database.execute("UPDATE learners SET identity = ? WHERE identity = ?", placeholder, identity)

    def _select_learner(self, column: str, value: object) -> Learner | None:
        row = self._database.fetch_one(f"SELECT * FROM learners WHERE {column} = ?", value)
        return Learner(**row) if row else None
