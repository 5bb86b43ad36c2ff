"""Repository of expiring single-use tokens: registration invitations, pending logins and new-tab links."""

import json
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from saywell.store.database import Database
from saywell.store.tokens import hash_token

TicketKind = Literal["invitation", "login", "tab"]
_LIFETIME_SECONDS: dict[TicketKind, int] = {"invitation": 7 * 24 * 3600, "login": 300, "tab": 300}
_VALID_CONDITION = "digest = ? AND kind = ? AND expires > ?"


class TicketRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    def issue_ticket(self, kind: TicketKind, **content: Any) -> str:
        """Store `content` as JSON and return the ticket's token."""
        token, now = secrets.token_urlsafe(24), time.time()
        columns = {"kind": kind, "content": json.dumps(content), "expires": now + _LIFETIME_SECONDS[kind]}
        with self._database.transaction():
            self._database.execute("DELETE FROM lti_tickets WHERE expires < ?", now)
            self._database.insert_row("lti_tickets", digest=hash_token(token), **columns)
        return token

    def read_content(self, kind: TicketKind, token: str) -> dict[str, Any] | None:
        """Return the content of a valid ticket without consuming it."""
        sql = f"SELECT content FROM lti_tickets WHERE {_VALID_CONDITION}"
        content = self._database.fetch_value(sql, hash_token(token), kind, time.time())
        return json.loads(content) if content else None

    def consume_ticket(self, kind: TicketKind, token: str) -> bool:
        """Delete the ticket and return whether it was valid. Only one concurrent caller gets True."""
        return self._delete_valid_row(kind, token) is not None

    @contextmanager
    def reserve_ticket(self, kind: TicketKind, token: str) -> Iterator[bool]:
        """Consume the ticket and yield whether it was valid. If the block raises, the ticket is restored."""
        row = self._delete_valid_row(kind, token)
        try:
            yield row is not None
        except Exception:
            if row:
                self._database.insert_row("lti_tickets", **row)
            raise

    def _delete_valid_row(self, kind: TicketKind, token: str) -> dict[str, Any] | None:
        with self._database.transaction():
            sql = f"DELETE FROM lti_tickets WHERE {_VALID_CONDITION} RETURNING *"
            return self._database.fetch_one(sql, hash_token(token), kind, time.time())
