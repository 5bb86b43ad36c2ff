"""Handles inbox entries: sequentially within a chat, and concurrently across chats."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable, Iterable, Iterator

from pydantic import ValidationError
from telegram.constants import ChatMemberStatus, ChatType
from telegram.error import Forbidden, TelegramError
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type

from saywell.application import Application
from saywell.classroom import ClassroomError
from saywell.coach.access import AccessError, GuestLimitError
from saywell.errors import Rejection, SaywellError
from saywell.i18n.engine_messages import translate_engine_message
from saywell.i18n.languages import set_language
from saywell.jobs import QueueClosedError
from saywell.store import StoreError
from saywell.store.telegram import InboxEntry
from saywell_adapters.telegram import routing
from saywell_adapters.telegram.client import (
    TelegramClient,
    call_best_effort,
    compute_retry_delay,
    get_retry_error,
)
from saywell_adapters.telegram.context import ChatContext
from saywell_adapters.telegram.handlers import assignments, learner_data
from saywell_adapters.telegram.inbox import Inbox
from saywell_adapters.telegram.rate_limiting import TokenBucket
from saywell_adapters.telegram.recording_flow import RecordingFlow
from saywell_adapters.telegram.replies import Reply, RequestError, build_literal, build_notice, translate
from saywell_adapters.telegram.updates import IncomingMessage, Update, find_chat, find_language_code

log = logging.getLogger(__name__)

#: An update that is resumed after more restarts than this is assumed to crash the process, and is dropped.
_MAX_RESUME_COUNT = 20
_SHUTDOWN_GRACE_SECONDS = 5


class Dispatcher:
    def __init__(self, application: Application, client: TelegramClient, inbox: Inbox) -> None:
        #: Set by the poller before it schedules any chat.
        self.bot_username = ""
        self._application, self._client, self._inbox = application, client, inbox
        updates_per_minute = application.settings.telegram.rate_limit
        self._update_limiter = TokenBucket(updates_per_minute / 60, updates_per_minute)
        self._tasks_by_chat: dict[int, asyncio.Task[None]] = {}
        #: Chats that were scheduled since their task last read the inbox.
        self._notified_chat_ids: set[int] = set()
        self._resumed_entry_ids: set[int] = set()
        self._started_at = time.time()
        self._is_closing = False

    def schedule_chats(self, chat_ids: Iterable[int]) -> None:
        """Ensure that a task is processing the pending entries of each chat."""
        for chat_id in chat_ids:
            self._notified_chat_ids.add(chat_id)
            if chat_id not in self._tasks_by_chat:
                self._tasks_by_chat[chat_id] = asyncio.create_task(self._drain_chat(chat_id))

    async def close(self) -> None:
        self._is_closing = True
        if tasks := list(self._tasks_by_chat.values()):
            await asyncio.wait(tasks, timeout=_SHUTDOWN_GRACE_SECONDS)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def _drain_chat(self, chat_id: int) -> None:
        was_throttled = False
        try:
            while not self._is_closing:
                self._notified_chat_ids.discard(chat_id)
                if not (entry := await asyncio.to_thread(self._inbox.get_oldest_pending, chat_id)):
                    # An update may have arrived during the query.
                    if chat_id in self._notified_chat_ids:
                        continue
                    return
                learner = await asyncio.to_thread(ChatContext(self._application, chat_id).find_learner)
                # This task has its own context, which `asyncio.to_thread` copies to the handlers.
                set_language(learner.language if learner else None, find_language_code(entry.update))
                if delay := self._update_limiter.reserve_token(chat_id):
                    if not was_throttled and chat_id > 0:
                        await self._send_ignoring_errors(chat_id, build_notice("slow_down"))
                    was_throttled = True
                    await asyncio.sleep(delay)
                await self._process_entry(chat_id, entry)
        except QueueClosedError:
            pass
        except Exception:
            log.exception("Processing a chat failed; it will be retried after the next poll.")
        finally:
            del self._tasks_by_chat[chat_id]

    async def _process_entry(self, chat_id: int, entry: InboxEntry) -> None:
        """Handle `entry`, retrying for as long as the store fails, and only then remove it from the inbox."""

        async def report_first_failure(state: RetryCallState) -> None:
            if state.attempt_number == 1:
                log.error("A message is waiting for the disk. %s", get_retry_error(state))
                await self._send_ignoring_errors(chat_id, build_notice("cannot_save"))

        retrying = AsyncRetrying(
            retry=retry_if_exception_type(StoreError),
            wait=compute_retry_delay,
            before_sleep=report_first_failure,
        )
        await retrying(self._handle_entry, chat_id, entry)
        await _write_with_retries(self._inbox.complete_entry, entry)

    async def _handle_entry(self, chat_id: int, entry: InboxEntry) -> None:
        """Route `entry`, converting every error except `StoreError` and `QueueClosedError` into a reply."""
        chat = ChatContext(self._application, chat_id)
        try:
            await self._route_entry(chat, entry)
        except StoreError, QueueClosedError:
            raise
        except Forbidden:
            await asyncio.to_thread(chat.disable_reminders)
        except RequestError as error:
            await self._send_ignoring_errors(chat_id, error.reply)
        except (Rejection, ClassroomError, AccessError, GuestLimitError) as error:
            await self._send_ignoring_errors(
                chat_id, Reply([build_literal(translate_engine_message(str(error)))])
            )
        except Exception as error:
            is_expected = isinstance(error, SaywellError | TelegramError)
            log.error("Could not answer a message: %s", error, exc_info=not is_expected)
            await self._send_ignoring_errors(chat_id, build_notice("sorry"))

    async def _route_entry(self, chat: ChatContext, entry: InboxEntry) -> None:
        if entry.update is None:
            await self._send_replies(chat, learner_data.send_reminder(chat))
            return
        if work_id := entry.update.get("due_work"):
            await self._send_replies(chat, assignments.send_due_reminder(chat, work_id))
            return
        is_private = (telegram_chat := find_chat(entry.update)) and telegram_chat.type == ChatType.PRIVATE
        try:
            update = Update.model_validate(entry.update)
        except ValidationError as error:
            log.warning("An update has an invalid field: %s", ".".join(map(str, error.errors()[0]["loc"])))
            if is_private:
                raise RequestError("unreadable_message") from None
            return
        message, query = update.message or update.edited_message, update.callback_query
        if message and message.is_service_message:
            return
        if not is_private:
            if update.message and self._is_addressed_to_bot(update.message):
                reply = Reply([translate("group", name=self.bot_username)], reply_to_id=update.message.id)
                await self._client.send_reply(chat.id, reply)
        elif update.my_chat_member:
            if update.my_chat_member.new_chat_member.status in (
                ChatMemberStatus.BANNED,
                ChatMemberStatus.LEFT,
            ):
                await asyncio.to_thread(chat.disable_reminders)
        elif message and message.attachment:
            flow = RecordingFlow(self._client, chat, message, update.update_id, is_edit=not update.message)
            await self._send_replies(
                chat, await flow.assess_recording(lambda: self._enforce_resume_limit(entry))
            )
        elif message:
            # Telegram also reports a moving live location as a series of edits.
            if update.message or message.text:
                await self._enforce_resume_limit(entry)
                await self._send_replies(chat, routing.route_message(chat, message))
        elif query:
            await self._enforce_resume_limit(entry)
            callback_data = query.data
            if query.message:
                chat.pressed_message_id = query.message.id
                chat.quoted_text = (
                    query.message.reply_to_message.text if query.message.reply_to_message else None
                )
            toast_text = routing.get_toast_text(callback_data)
            await call_best_effort(self._client.bot.answer_callback_query(query.id, toast_text))
            await self._send_replies(chat, routing.route_callback(chat, callback_data))

    async def _enforce_resume_limit(self, entry: InboxEntry) -> None:
        """Count a resumed entry once per process start, so that retries on a full disk do not count."""
        if entry.received_at >= self._started_at or entry.id in self._resumed_entry_ids:
            return
        self._resumed_entry_ids.add(entry.id)
        if await asyncio.to_thread(self._inbox.increment_resume_count, entry.id) > _MAX_RESUME_COUNT:
            raise SaywellError(f"the update was resumed {_MAX_RESUME_COUNT} times without finishing")

    def _is_addressed_to_bot(self, message: IncomingMessage) -> bool:
        """Whether a group message is a recording, a command not for another bot, a mention, or a reply to this bot."""
        text, parent = (message.text or "").lower(), message.reply_to_message
        return bool(
            message.voice
            or message.video_note
            or message.audio
            or (text.startswith("/") and "@" not in text.split()[0])
            or f"@{self.bot_username.lower()}" in text
            or (parent and parent.sender and parent.sender.id == self._client.bot_id)
        )

    async def _send_replies(self, chat: ChatContext, replies: Iterator[Reply]) -> None:
        """Advance a handler's generator in a worker thread, sending each reply before computing the next."""
        while reply := await asyncio.to_thread(next, replies, None):
            message_ids = await self._client.send_reply(chat.id, reply)
            if reply.target or reply.transcript_attempt_id:
                if reply.reply_to_id:
                    message_ids.append(reply.reply_to_id)
                await _write_with_retries(chat.bind_messages, message_ids, reply)

    async def _send_ignoring_errors(self, chat_id: int, reply: Reply) -> None:
        with contextlib.suppress(TelegramError):
            await self._client.send_reply(chat_id, reply)


async def _write_with_retries(write: Callable[..., None], *arguments: object) -> None:
    """Retry a store write that follows a sent reply. Retrying the whole update would send the reply again."""
    retrying = AsyncRetrying(retry=retry_if_exception_type(StoreError), wait=compute_retry_delay)
    await retrying(asyncio.to_thread, write, *arguments)
