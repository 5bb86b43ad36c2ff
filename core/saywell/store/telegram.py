"""Repositories for the Telegram bot: bot identities, private chats and the update inbox."""

import json
import time
from collections.abc import Iterable
from typing import Any, NamedTuple

from saywell.store.database import Database


class ReadingTarget(NamedTuple):
    """The text that a recording is scored against: a practice exercise or an assignment item."""

    exercise_id: int | None = None
    #: In the form `ASSIGNMENT_ID:ITEM_KEY`.
    item_id: str | None = None


class TelegramChat(NamedTuple):
    id: int
    learner_id: int
    #: The assignment item that the next recording reads, or None for practice.
    item_id: str | None
    #: Unix time of the next daily reminder, or None if reminders are off.
    remind_at: float | None
    #: The last chat message since the current exercise started, or "".
    offered_text: str


class InboxEntry(NamedTuple):
    id: int
    #: The Bot API `Update` object, None for the daily reminder, or `{"due_work": ID}` for a due date.
    update: dict[str, Any] | None
    #: Unix time.
    received_at: float


class TelegramBotRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, bot_id: int, username: str) -> None:
        sql = "INSERT OR REPLACE INTO telegram_bots VALUES (?, ?, ?)"
        self._database.execute(sql, bot_id, username, time.time())

    def get_latest_username(self) -> str | None:
        """Return the username of the most recently started bot, or None if no bot has run."""
        username: str | None = self._database.fetch_value(
            "SELECT username FROM telegram_bots ORDER BY seen DESC"
        )
        return username


class TelegramChatRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, chat_id: int, learner_id: int) -> None:
        self._database.insert_row("telegram_chats", chat=chat_id, learner=learner_id)

    def get(self, chat_id: int) -> TelegramChat | None:
        return next(iter(self._select_chats("chat = ?", chat_id)), None)

    def list_for_learner(self, learner_id: int) -> list[TelegramChat]:
        return self._select_chats("learner = ?", learner_id)

    def list_with_due_reminder(self, now: float) -> list[TelegramChat]:
        return self._select_chats("remind_at <= ?", now)

    def set_item(self, chat_id: int, item_id: str | None) -> None:
        self._database.update_row("telegram_chats", chat_id, item=item_id, offered_text="")

    def set_offered_text(self, chat_id: int, text: str) -> None:
        self._database.update_row("telegram_chats", chat_id, offered_text=text)

    def add_transcript_prompt(self, chat_id: int, message_id: int, attempt_id: int) -> None:
        sql = "INSERT OR REPLACE INTO telegram_transcript_prompts VALUES (?, ?, ?)"
        self._database.execute(sql, chat_id, message_id, attempt_id)

    def find_prompted_attempt_id(self, chat_id: int, message_id: int) -> int | None:
        sql = "SELECT attempt FROM telegram_transcript_prompts WHERE chat = ? AND message = ?"
        attempt_id: int | None = self._database.fetch_value(sql, chat_id, message_id)
        return attempt_id

    def set_reminder_time(self, chat_id: int, remind_at: float | None) -> None:
        self._database.update_row("telegram_chats", chat_id, remind_at=remind_at)

    def get_message_target(self, chat_id: int, message_id: int | None) -> ReadingTarget | None:
        """Return the target of a recording that is sent as a reply to `message_id`."""
        sql = "SELECT exercise, item FROM telegram_messages WHERE chat = ? AND message = ?"
        row = self._database.fetch_one(sql, chat_id, message_id)
        return ReadingTarget(row["exercise"], row["item"]) if row else None

    def set_message_target(self, chat_id: int, message_id: int, target: ReadingTarget) -> None:
        sql = "INSERT OR REPLACE INTO telegram_messages VALUES (?, ?, ?, ?)"
        self._database.execute(sql, chat_id, message_id, *target)

    def _select_chats(self, condition: str, parameter: float) -> list[TelegramChat]:
        rows = self._database.fetch_all(f"SELECT * FROM telegram_chats WHERE {condition}", parameter)
        return [
            TelegramChat(row["chat"], row["learner"], row["item"], row["remind_at"], row["offered_text"])
            for row in rows
        ]


class TelegramUpdateRepository:
    """The inbox of one bot. A unary `+` in a query keeps SQLite from choosing that column's index."""

    def __init__(self, database: Database, bot_id: int) -> None:
        self._database, self._bot_id = database, bot_id

    def add_updates(self, updates: Iterable[tuple[int, int, str]]) -> None:
        """Insert `(update_id, chat_id, update_json)` tuples, ignoring any `update_id` that is already stored."""
        with self._database.transaction() as connection:
            connection.conn.executemany(
                "INSERT OR IGNORE INTO telegram_updates (bot, update_id, chat, body, received)"
                " VALUES (?, ?, ?, ?, ?)",
                [(self._bot_id, *update, time.time()) for update in updates],
            )

    def add_reminder(self, chat_id: int, work_id: int | None = None) -> None:
        """Queue the daily reminder or, with `work_id`, a reminder that an assignment is due."""
        body = json.dumps({"due_work": work_id} if work_id else None)
        self._database.insert_row(
            "telegram_updates", bot=self._bot_id, chat=chat_id, body=body, received=time.time()
        )

    def list_pending_chat_ids(self) -> list[int]:
        sql = "SELECT DISTINCT chat FROM telegram_updates WHERE chat IS NOT NULL AND +bot = ?"
        return [row["chat"] for row in self._database.fetch_all(sql, self._bot_id)]

    def get_oldest_pending(self, chat_id: int) -> InboxEntry | None:
        sql = "SELECT * FROM telegram_updates WHERE chat = ? AND +bot = ? ORDER BY id LIMIT 1"
        row = self._database.fetch_one(sql, chat_id, self._bot_id)
        return InboxEntry(row["id"], json.loads(row["body"]), row["received"]) if row else None

    def increment_resume_count(self, entry_id: int) -> int:
        """Return the new count."""
        with self._database.transaction():
            sql = "UPDATE telegram_updates SET tries = tries + 1 WHERE id = ? RETURNING tries"
            return int(self._database.fetch_value(sql, entry_id))

    def mark_handled(self, entry_id: int) -> None:
        """Erase the entry's chat and body. Its `update_id` stays, to detect a redelivery."""
        self._database.update_row("telegram_updates", entry_id, chat=None, body=None)

    def delete_handled(self, *, received_before: float) -> None:
        sql = "DELETE FROM telegram_updates WHERE received < ? AND +chat IS NULL"
        self._database.execute(sql, received_before)
