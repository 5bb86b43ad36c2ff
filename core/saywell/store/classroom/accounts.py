"""Repository of the teacher accounts and credentials of standalone courses."""

import time
from typing import Literal

from saywell.results import Record
from saywell.store.database import Database
from saywell.store.tokens import hash_token

#: `sign_in` is a single-use link, which is exchanged for a `browser` cookie. `join` is a course's join link.
CredentialKind = Literal["sign_in", "browser", "join"]
#: The column that refers to a credential's owner.
OwnerType = Literal["teacher", "member", "course"]


class TeacherAccount(Record):
    id: int
    #: The `Member.subject` of the teacher in each of their courses.
    subject: str
    name: str


class Credential(Record):
    """Exactly one id is set."""

    teacher: int | None = None
    member: int | None = None
    course: int | None = None


class AccountRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add_teacher(self, subject: str, name: str) -> int:
        return self._database.insert_row("teacher_accounts", subject=subject, name=name)

    def get_teacher(self, teacher_id: int) -> TeacherAccount | None:
        row = self._database.fetch_one("SELECT * FROM teacher_accounts WHERE id = ?", teacher_id)
        return TeacherAccount(**row) if row else None

    def list_teachers(self) -> list[tuple[TeacherAccount, bool]]:
        """Return each account, and whether it has a valid credential."""
        rows = self._database.fetch_all(
            """SELECT id IN (SELECT teacher FROM class_credentials WHERE teacher AND (expires IS NULL OR expires > ?))
            AS has_access, * FROM teacher_accounts ORDER BY id""",
            time.time(),
        )
        flags = [bool(row.pop("has_access")) for row in rows]
        return [(TeacherAccount(**row), flag) for row, flag in zip(rows, flags, strict=True)]

    def add_credential(
        self, token: str, kind: CredentialKind, owner: Credential, expires: float | None
    ) -> None:
        self._database.insert_row(
            "class_credentials", digest=hash_token(token), kind=kind, expires=expires, **owner.model_dump()
        )

    def find_credential(self, token: str, kind: CredentialKind) -> Credential | None:
        row = self._database.fetch_one(
            """SELECT teacher, member, course FROM class_credentials
            WHERE digest = ? AND kind = ? AND (expires IS NULL OR expires > ?)""",
            *(hash_token(token), kind, time.time()),
        )
        return Credential(**row) if row else None

    def revoke_token(self, token: str) -> None:
        self._revoke_credentials("digest", hash_token(token))

    def revoke_owner(self, owner_type: OwnerType, owner_id: int) -> None:
        self._revoke_credentials(owner_type, owner_id)

    def delete_sessions(self, member_id: int) -> None:
        self._database.execute("DELETE FROM lti_sessions WHERE member = ?", member_id)

    def _revoke_credentials(self, column: str, value: object) -> None:
        """Delete the matching credentials, and log them so that a restore does not make them valid again."""
        source = f"FROM class_credentials WHERE {column} = ?"
        with self._database.transaction():
            sql = f"INSERT INTO revocations (kind, subject) SELECT 'token_revoked', digest {source}"
            self._database.execute(sql, value)
            self._database.execute(f"DELETE {source}", value)
