"""Records revocations that no trigger can detect, and applies revocations to a restored database."""

from collections.abc import Iterable

from saywell.store.database import Database
from saywell.store.revocation_journal import Revocation

_LEARNER_SUBJECT = "id || ':' || CAST(created * 1000 AS INTEGER)"
#: Credentials that are single-use or short-lived. A backup may hold ones that have since been spent or ended.
_TEMPORARY_CREDENTIAL_TABLES = ("lti_sessions", "lti_tickets", "chat_codes")


class RevocationRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    def record_forgotten_learner(self, learner_id: int) -> None:
        self._record_for_learner("learner_forgotten", learner_id)

    def record_merged_learner(self, source_id: int, target_id: int) -> None:
        """A restore then keeps `source_id` reachable, and applies the target's later revocations to it."""
        sql = f"SELECT {_LEARNER_SUBJECT} FROM learners WHERE id = ?"
        self._record_for_learner("learner_merged", source_id, self._database.fetch_value(sql, target_id))

    def add_applied(self, revocations: Iterable[Revocation]) -> None:
        with self._database.transaction() as connection:
            connection.conn.executemany(
                "INSERT OR IGNORE INTO revocations VALUES (?, ?, ?, ?, 1)", revocations
            )

    def find_learner_id(self, subject: str) -> int | None:
        sql = f"SELECT id FROM learners WHERE id = CAST(?1 AS INTEGER) AND {_LEARNER_SUBJECT} = ?1"
        learner_id: int | None = self._database.fetch_value(sql, subject)
        return learner_id

    def delete_chat_link(self, learner_id: int, site: str) -> None:
        self._database.execute("DELETE FROM chat_links WHERE learner = ? AND site = ?", learner_id, site)

    def delete_model_recording(self, digest: str, course_id: str) -> bool:
        """Return whether the recording existed and no other course uses it."""
        sql = "DELETE FROM model_recordings WHERE digest = ? AND course = ?"
        return bool(
            self._database.execute(sql, digest, course_id).rowcount
            and not self._database.fetch_value("SELECT 1 FROM model_recordings WHERE digest = ?", digest)
        )

    def set_platform_enabled(self, issuer: str, client_id: str, enabled: bool) -> None:
        sql = "UPDATE lti_platforms SET enabled = ? WHERE issuer = ? AND client_id = ?"
        self._database.execute(sql, enabled, issuer, client_id)

    def set_member_active(self, subject: str, is_active: bool) -> None:
        self._database.execute("UPDATE members SET active = ? WHERE subject = ?", is_active, subject)

    def delete_temporary_credentials(self) -> None:
        for table in _TEMPORARY_CREDENTIAL_TABLES:
            self._database.execute(f"DELETE FROM {table}")
        self._database.execute("DELETE FROM access_tokens WHERE kind = 'launch'")

    def delete_token(self, digest: str) -> None:
        self._database.execute("DELETE FROM access_tokens WHERE digest = ?", digest)
        self._database.execute("DELETE FROM class_credentials WHERE digest = ?", digest)

    def _record_for_learner(self, kind: str, learner_id: int, detail: str = "") -> None:
        self._database.execute(
            f"INSERT INTO revocations (kind, subject, detail) "
            f"SELECT ?, {_LEARNER_SUBJECT}, ? FROM learners WHERE id = ?",
            kind,
            detail,
            learner_id,
        )
