"""Repository of LTI sessions. After a launch, a session token identifies one member in one role.

The token is passed in URLs, which leak into histories, logs and screenshots, so it is bound to a browser
secret in a cookie. An unbound session, for a frame that cannot set cookies, can only compose an assignment.
"""

import json
import secrets
import time
from typing import Annotated, Any

from pydantic import Field

from saywell.results import Record
from saywell.store.classroom.records import Role
from saywell.store.columns import JsonColumn
from saywell.store.database import Database
from saywell.store.tokens import hash_token

_MAX_LIFETIME_SECONDS = 12 * 3600
#: Minimum interval between writes of a session's last-use time.
_TOUCH_INTERVAL_SECONDS = 60


class Session(Record):
    member: int
    #: The role in the launch: a teacher who switches to the student view is a student in that session.
    role: Role
    #: The platform's deep linking settings, if the launch was a deep linking request.
    deep_link: Annotated[dict[str, Any] | None, JsonColumn]
    #: The id of the assignment that was launched.
    assignment: int | None = None
    #: False if the token is valid without a browser secret. It is derived from the stored digest.
    is_bound: bool = Field(default=True, exclude=True)
    #: Time of the launch, in Unix seconds.
    created: float = Field(default_factory=time.time)


class SessionRepository:
    def __init__(self, database: Database, *, idle_minutes: int) -> None:
        self._database = database
        self._idle_timeout_seconds = 60 * idle_minutes

    def issue_token(self, session: Session, *, browser_secret: str) -> str:
        """Store `session` and return its token. With an empty `browser_secret`, any browser can use it."""
        token, now = secrets.token_urlsafe(32), time.time()
        columns = session.model_dump() | {"deep_link": json.dumps(session.deep_link)}
        digest = _hash_credentials(token, browser_secret)
        with self._database.transaction():
            self._database.execute("DELETE FROM lti_sessions WHERE created < ?", now - _MAX_LIFETIME_SECONDS)
            self._database.insert_row("lti_sessions", digest=digest, used=now, **columns)
        return token

    def resume_session(self, token: str, *, browser_secret: str, touch: bool = True) -> Session | None:
        """Return the session, or None if it is unknown or has expired. `touch` restarts its idle timeout."""
        now, unbound_digest = time.time(), _hash_credentials(token, "")
        row = self._database.fetch_one(
            """SELECT rowid, digest, used, member, role, deep_link, assignment, created FROM lti_sessions
            WHERE digest IN (?, ?) AND created > ? AND used > ?""",
            *(_hash_credentials(token, browser_secret), unbound_digest),
            *(now - _MAX_LIFETIME_SECONDS, now - self._idle_timeout_seconds),
        )
        if row is None:
            return None
        row_id, last_used = row.pop("rowid"), row.pop("used")
        if touch and now - last_used > _TOUCH_INTERVAL_SECONDS:
            self._database.update_row("lti_sessions", row_id, used=now)
        return Session(is_bound=row.pop("digest") != unbound_digest, **row)


def _hash_credentials(token: str, browser_secret: str) -> str:
    return hash_token(json.dumps([token, browser_secret]))
