"""Tokens that admit a browser or a chat to practice, and the resource usage of guests."""

import time
from typing import Literal, NamedTuple

from saywell.store.database import Database
from saywell.store.tokens import hash_token

#: An `invitation` creates a learner. The other kinds identify an existing one.
TokenKind = Literal["invitation", "personal", "launch"]


class TokenRecord(NamedTuple):
    learner_id: int | None


class GuestUsage(NamedTuple):
    recent_attempt_count: int
    pending_attempt_count: int
    stored_bytes: int


class AccessRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add_token(
        self,
        token: str,
        kind: TokenKind,
        *,
        learner_id: int | None = None,
        lifetime_seconds: float | None = None,
        max_uses: int | None = None,
    ) -> None:
        """Store the digest of `token`, and delete all expired and exhausted tokens."""
        now = time.time()
        with self._database.transaction():
            self._database.execute("DELETE FROM access_tokens WHERE expires < ? OR remaining_uses = 0", now)
            self._database.insert_row(
                "access_tokens",
                digest=hash_token(token),
                kind=kind,
                learner=learner_id,
                expires=None if lifetime_seconds is None else now + lifetime_seconds,
                remaining_uses=max_uses,
            )

    def find_token(self, token: str, kind: TokenKind) -> TokenRecord | None:
        """Return the record of `token`, or None if it is unknown, expired or exhausted."""
        row = self._database.fetch_one(
            "SELECT learner FROM access_tokens WHERE digest = ? AND kind = ?"
            " AND (expires IS NULL OR expires > ?) AND remaining_uses IS NOT 0",
            hash_token(token),
            kind,
            time.time(),
        )
        return TokenRecord(row["learner"]) if row else None

    def record_token_use(self, token: str) -> None:
        sql = "UPDATE access_tokens SET remaining_uses = remaining_uses - 1 WHERE digest = ?"
        self._database.execute(sql, hash_token(token))

    def count_credentials(self, learner_id: int) -> int:
        """Return the number of the learner's tokens and linked identities."""
        sql = (
            "SELECT (SELECT count(*) FROM access_tokens WHERE learner = ?1)"
            " + (SELECT count(*) FROM linked_identities WHERE learner = ?1)"
        )
        return int(self._database.fetch_value(sql, learner_id))

    def delete_tokens(self, learner_id: int | None) -> int:
        """Delete the learner's tokens or, for None, all invitations. Return their number."""
        return self._database.execute("DELETE FROM access_tokens WHERE learner IS ?", learner_id).rowcount

    def count_guests(self, *, created_after: float) -> int:
        sql = "SELECT count(*) FROM learners WHERE is_guest AND created > ?"
        return int(self._database.fetch_value(sql, created_after))

    def get_guest_usage(
        self, learner_id: int | None, *, recent_after: float, stored_after: float
    ) -> GuestUsage:
        """Return the usage of one guest or, for None, of all guests. Times are Unix seconds."""
        row = self._database.fetch_one(
            "SELECT total(created > ?2), total(status = 'pending'), total(iif(created > ?3, size_bytes, 0))"
            " FROM attempts WHERE learner IN (SELECT id FROM learners WHERE is_guest AND id = coalesce(?1, id))",
            learner_id,
            recent_after,
            stored_after,
        )
        assert row
        return GuestUsage(*map(int, row.values()))
