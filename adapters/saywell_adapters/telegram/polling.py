"""Long polling. The library's `Updater` acknowledges updates before they are handled, so a crash would lose them."""

import asyncio
import contextlib
import functools
import logging
import math
import sqlite3
import time

from filelock import FileLock, Timeout
from telegram import BotCommand, BotCommandScopeAllPrivateChats
from telegram.error import Conflict, InvalidToken, TelegramError
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type

from saywell.application import Application
from saywell.errors import SaywellError
from saywell.i18n.languages import SOURCE_LANGUAGE, list_languages, use_language
from saywell.i18n.messages import load_catalog
from saywell.logs import describe_exception
from saywell.store import StoreError
from saywell.store.telegram import TelegramBotRepository
from saywell_adapters.telegram.client import (
    TelegramClient,
    call_best_effort,
    compute_retry_delay,
    get_retry_error,
)
from saywell_adapters.telegram.dispatcher import Dispatcher
from saywell_adapters.telegram.inbox import Inbox
from saywell_adapters.telegram.replies import translate

log = logging.getLogger(__name__)

#: Two pollers with one token terminate each other's polls. A poller exits as the duplicate if its first conflict
#: comes within `STARTUP_CONFLICT_SECONDS` of its start, and `_MAX_CONFLICTS` within `_CONFLICT_WINDOW_SECONDS`.
STARTUP_CONFLICT_SECONDS, _MAX_CONFLICTS, _CONFLICT_WINDOW_SECONDS = 5, 3, 60
_POLL_TIMEOUT_SECONDS = 25
_MAX_RETRY_DELAY_SECONDS = 8
_LOG_SUPPRESSION_SECONDS = 300
_INVALID_TOKEN_MESSAGE = (
    "Telegram does not accept the bot's token. Copy it again from BotFather into SAYWELL_TELEGRAM_TOKEN."
)
_DUPLICATE_POLLER_MESSAGE = (
    "Another program is already polling with this bot's token. Stop it: only one may run."
)


async def run_bot(application: Application, stop_event: asyncio.Event) -> None:
    """Poll and dispatch updates until `stop_event` is set. Raises `SaywellError` on a fatal error."""
    store = application.store
    async with contextlib.AsyncExitStack() as stack:
        client = TelegramClient(application.settings.telegram)
        stack.push_async_callback(client.close)
        try:
            stack.enter_context(FileLock(store.data_dir / f"telegram-{client.bot_id}.lock", timeout=1))
        except Timeout:
            raise SaywellError(_DUPLICATE_POLLER_MESSAGE) from None
        inbox = Inbox(store, client.bot_id)
        dispatcher = Dispatcher(application, client, inbox)
        stack.push_async_callback(dispatcher.close)
        poller = Poller(client, inbox, dispatcher, TelegramBotRepository(store.database))
        polling_task = asyncio.create_task(poller.poll_forever())
        stop_task = asyncio.create_task(stop_event.wait())
        await asyncio.wait((polling_task, stop_task), return_when=asyncio.FIRST_COMPLETED)
        stop_task.cancel()
        polling_task.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await polling_task


class Poller:
    """Copies updates from Telegram into `inbox`, and schedules their chats on `dispatcher`."""

    def __init__(
        self, client: TelegramClient, inbox: Inbox, dispatcher: Dispatcher, bots: TelegramBotRepository
    ) -> None:
        self._client, self._inbox, self._dispatcher, self._bots = client, inbox, dispatcher, bots
        # Not persisted: after a restart Telegram redelivers unacknowledged updates, and the inbox deduplicates them.
        self._offset: int | None = None
        self._has_polled = False
        self._started_at = 0.0
        #: The uptime in seconds at each conflict, for at most `_MAX_CONFLICTS` conflicts.
        self._conflict_uptimes: list[float] = []
        #: The `time.monotonic` value at which each warning last occurred.
        self._last_warning_at: dict[str, float] = {}

    async def poll_forever(self) -> None:
        while True:
            retrying = AsyncRetrying(
                retry=retry_if_exception_type((TelegramError, StoreError, sqlite3.Error)),
                wait=functools.partial(compute_retry_delay, max_seconds=_MAX_RETRY_DELAY_SECONDS),
                before_sleep=self._handle_poll_error,
            )
            await retrying(self._poll_once)
            self._client.is_online = True

    async def _poll_once(self) -> None:
        try:
            if not self._dispatcher.bot_username:
                await self._register_bot()
            await self._receive_updates()
        except InvalidToken:
            raise SaywellError(_INVALID_TOKEN_MESSAGE) from None

    async def _register_bot(self) -> None:
        """Store the bot's username and publish its command menu and description."""
        bot = self._client.bot
        username = (await bot.get_me()).username or "bot"
        await asyncio.to_thread(self._bots.save, self._client.bot_id, username)
        await call_best_effort(self._publish_profile())
        self._dispatcher.bot_username, self._started_at = username, time.monotonic()

    async def _publish_profile(self) -> None:
        """Set the menu in every language, and each description unless the operator has written their own."""
        bot = self._client.bot
        current_descriptions = {
            "description": (await bot.get_my_description()).description,
            "short_description": (await bot.get_my_short_description()).short_description,
        }
        setters = {"description": bot.set_my_description, "short_description": bot.set_my_short_description}
        own_keys = [key for key, text in current_descriptions.items() if text in ("", translate(key).plain)]
        requests = []
        for language in list_languages():
            code = None if language == SOURCE_LANGUAGE else language[:2]
            with use_language(language):
                commands = [BotCommand(*entry) for entry in load_catalog("telegram")["commands"].items()]
                requests.append(bot.set_my_commands(commands, BotCommandScopeAllPrivateChats(), code))
                requests += [setters[key](translate(key).plain, code) for key in own_keys]
        await asyncio.gather(*map(call_best_effort, requests))

    async def _receive_updates(self) -> None:
        await asyncio.to_thread(self._inbox.enqueue_due_reminders)
        self._dispatcher.schedule_chats(await asyncio.to_thread(self._inbox.list_pending_chat_ids))
        # The first poll, and the first after a failure, return immediately to confirm connectivity.
        timeout = _POLL_TIMEOUT_SECONDS if self._has_polled and self._client.is_online else 0
        updates = await self._client.fetch_updates(self._offset, timeout)
        if updates:
            await asyncio.to_thread(self._inbox.enqueue_updates, updates)
        elif timeout:
            await asyncio.sleep(0.05)  # Prevents a busy loop if the server ignores `timeout`.
        # The next poll acknowledges these updates. The offset is reset when there are none, because after an
        # idle week Telegram restarts from a random update id, which may be lower.
        self._offset = updates[-1]["update_id"] + 1 if updates else None
        if not self._has_polled:
            self._has_polled = True
            log.info("The Telegram bot is running: open https://t.me/%s", self._dispatcher.bot_username)

    async def _handle_poll_error(self, state: RetryCallState) -> None:
        error = get_retry_error(state)
        assert error
        self._client.is_online = False
        if isinstance(error, Conflict) and "webhook" in error.message.lower():
            self._warn_once("The bot had a webhook, which prevents polling. Removing it.")
            await call_best_effort(self._client.bot.delete_webhook())
        elif isinstance(error, Conflict):
            self._handle_conflict()
            await asyncio.sleep(1)
        elif not isinstance(error, TelegramError):
            self._warn_once(f"Messages are left waiting at Telegram. {describe_exception(error)}")
        else:
            self._warn_once("Cannot reach Telegram; still trying.", describe_exception(error))

    def _handle_conflict(self) -> None:
        """Exit only if this poller is the newer one: a stray duplicate must not stop an established bot."""
        uptime = time.monotonic() - self._started_at
        self._conflict_uptimes = [*self._conflict_uptimes[: _MAX_CONFLICTS - 1], uptime]
        if self._conflict_uptimes[0] > STARTUP_CONFLICT_SECONDS or uptime > _CONFLICT_WINDOW_SECONDS:
            self._warn_once(_DUPLICATE_POLLER_MESSAGE)
        elif len(self._conflict_uptimes) == _MAX_CONFLICTS:
            raise SaywellError(_DUPLICATE_POLLER_MESSAGE) from None

    def _warn_once(self, message: str, cause: str = "") -> None:
        """Log `message` unless it also occurred within the last `_LOG_SUPPRESSION_SECONDS`."""
        now = time.monotonic()
        if now - self._last_warning_at.get(message, -math.inf) > _LOG_SUPPRESSION_SECONDS:
            log.warning("%s", f"{message} ({cause})" if cause else message)
        self._last_warning_at[message] = now
