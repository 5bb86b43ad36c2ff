"""The durable inbox. An update is stored before it is acknowledged to Telegram, and erased once it is handled."""

import json
import time
from collections.abc import Sequence
from typing import Any

from saywell.classroom.reminders import ReminderService
from saywell.store import Store
from saywell.store.telegram import InboxEntry, TelegramChatRepository, TelegramUpdateRepository
from saywell_adapters.telegram.updates import find_chat

SECONDS_PER_DAY = 24 * 60 * 60
#: Telegram discards an update after one day, so no redelivery can arrive later than this.
_DEDUPLICATION_SECONDS = 2 * SECONDS_PER_DAY


class Inbox(TelegramUpdateRepository):
    def __init__(self, store: Store, bot_id: int) -> None:
        super().__init__(store.database, bot_id)
        self._store = store
        self._chats = TelegramChatRepository(store.database)

    def enqueue_updates(self, updates: Sequence[dict[str, Any]]) -> None:
        """Store the updates that belong to a chat, ignoring redeliveries."""
        self.add_updates(
            (update["update_id"], chat.id, json.dumps(update))
            for update in updates
            if (chat := find_chat(update))
        )

    def enqueue_due_reminders(self) -> None:
        """Queue one reminder for each chat that is due, however many days the bot was down."""
        self._enqueue_assignment_reminders()
        now = time.time()
        # Avoid taking the write lock on every poll.
        if not self._chats.list_with_due_reminder(now):
            return
        with self._store.transaction():
            for chat in self._chats.list_with_due_reminder(now):
                assert chat.remind_at is not None
                next_time = now + SECONDS_PER_DAY - (now - chat.remind_at) % SECONDS_PER_DAY
                self._chats.set_reminder_time(chat.id, next_time)
                self.add_reminder(chat.id)

    def _enqueue_assignment_reminders(self) -> None:
        reminders = ReminderService(self._store)
        for learner_id, work, due in reminders.list_unreminded():
            with self._store.transaction():
                reminders.record_reminder(work, due)
                for chat in self._chats.list_for_learner(learner_id):
                    self.add_reminder(chat.id, work.id)

    def complete_entry(self, entry: InboxEntry) -> None:
        with self._store.transaction():
            self.mark_handled(entry.id)
            self.delete_handled(received_before=time.time() - _DEDUPLICATION_SECONDS)
