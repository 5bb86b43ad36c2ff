"""Repository of link codes, and of links between chats and platform users."""

from saywell.results import Record
from saywell.store.classroom.records import Member
from saywell.store.database import Database
from saywell.store.tokens import hash_token

_FROM_LINKED_MEMBERS = """
FROM chat_links JOIN members USING (subject)
JOIN courses ON courses.id = members.course AND courses.site = chat_links.site
"""


class LinkCode(Record):
    member: int
    #: Unix seconds.
    expires: float
    used: bool


class ChatLinkRepository:
    """A link maps a platform user (`site`, `subject`) to a chat, identified by the chat's own learner id."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def save_code(self, code: str, member_id: int, expires: float) -> None:
        """Store the digest of `code`, replacing the member's previous code."""
        sql = "REPLACE INTO chat_codes VALUES (?, ?, ?, 0)"
        self._database.execute(sql, hash_token(code), member_id, expires)

    def find_code(self, code: str) -> LinkCode | None:
        sql = "SELECT member, expires, used FROM chat_codes WHERE digest = ?"
        row = self._database.fetch_one(sql, hash_token(code))
        return LinkCode(**row) if row else None

    def mark_code_used(self, member_id: int) -> None:
        self._database.execute("UPDATE chat_codes SET used = 1 WHERE member = ?", member_id)

    def delete_code(self, member_id: int) -> None:
        self._database.execute("DELETE FROM chat_codes WHERE member = ?", member_id)

    def save_link(self, site: str, subject: str, chat_learner_id: int) -> None:
        """Store a link, replacing any link that the user or the chat has on `site`."""
        parameters = site, subject, chat_learner_id
        with self._database.transaction():
            # REPLACE would not fire the trigger that keeps a restore from bringing the replaced link back.
            self._database.execute(
                "DELETE FROM chat_links WHERE site = ? AND (subject = ?) != (learner = ?)", *parameters
            )
            self._database.execute("INSERT OR IGNORE INTO chat_links VALUES (?, ?, ?, NULL)", *parameters)

    def start_sharing(self, chat_learner_id: int, now: float) -> None:
        """Set `shared_since` of the chat's links that lack it."""
        sql = "UPDATE chat_links SET shared_since = ? WHERE learner = ? AND shared_since IS NULL"
        self._database.execute(sql, now, chat_learner_id)

    def list_member_learner_ids(self, chat_learner_id: int) -> list[int]:
        sql = "SELECT member_learner FROM linked_learners WHERE chat_learner = ?"
        return [row["member_learner"] for row in self._database.fetch_all(sql, chat_learner_id)]

    def list_active_members(self, chat_learner_id: int) -> list[Member]:
        condition = "chat_links.learner = ? AND active"
        sql = f"SELECT members.* {_FROM_LINKED_MEMBERS} WHERE {condition} ORDER BY members.id"
        return [Member(**row) for row in self._database.fetch_all(sql, chat_learner_id)]

    def find_subject(self, site: str, chat_learner_id: int) -> str | None:
        sql = "SELECT subject FROM chat_links WHERE site = ? AND learner = ?"
        subject: str | None = self._database.fetch_value(sql, site, chat_learner_id)
        return subject

    def find_chat_learner(self, member_id: int) -> int | None:
        sql = f"SELECT chat_links.learner {_FROM_LINKED_MEMBERS} WHERE members.id = ?"
        chat_learner_id: int | None = self._database.fetch_value(sql, member_id)
        return chat_learner_id

    def delete_chat_links(self, chat_learner_id: int) -> int:
        """Delete all links of a chat and return their count."""
        return self._database.execute("DELETE FROM chat_links WHERE learner = ?", chat_learner_id).rowcount

    def delete_member_link(self, member: Member) -> None:
        self._database.execute(
            "DELETE FROM chat_links WHERE subject = ? AND site = (SELECT site FROM courses WHERE id = ?)",
            *(member.subject, member.course),
        )

    def delete_orphaned_links(self, subject: str) -> None:
        """Delete the links of `subject` on sites where it is no longer a member of any course."""
        self._database.execute(
            """DELETE FROM chat_links WHERE subject = ? AND NOT EXISTS (
                SELECT 1 FROM members JOIN courses ON courses.id = course
                WHERE members.subject = chat_links.subject AND courses.site = chat_links.site)""",
            subject,
        )
