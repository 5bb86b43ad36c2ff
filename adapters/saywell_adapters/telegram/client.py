"""A Bot API client with rate limiting, retries, and fallbacks for media that Telegram rejects."""

import asyncio
import contextlib
import functools
import logging
import urllib.parse
import warnings
from collections.abc import Awaitable, Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

from telegram import (
    Bot,
    ForceReply,
    InlineKeyboardButton,
    InlineKeyboardMarkup,
    LinkPreviewOptions,
    Message,
    ReplyParameters,
)
from telegram.constants import MessageLimit
from telegram.error import BadRequest, EndPointNotFound, Forbidden, InvalidToken, RetryAfter, TelegramError
from telegram.request import HTTPXRequest
from telegram.warnings import PTBDeprecationWarning, PTBUserWarning
from tenacity import (
    AsyncRetrying,
    RetryCallState,
    RetryError,
    retry_if_exception_type,
    retry_if_not_exception_type,
    stop_after_attempt,
    wait_exponential,
    wait_incrementing,
)

from saywell.audio import MAX_FILE_BYTES, read_audio_bytes
from saywell.errors import PluginError, SaywellError
from saywell.settings.telegram import TelegramSettings
from saywell_adapters.telegram.rate_limiting import SlidingWindowLimiter, TokenBucket
from saywell_adapters.telegram.replies import Reply, RequestError, render_html_messages, translate
from saywell_adapters.telegram.updates import UPDATE_TYPES, Attachment

log = logging.getLogger(__name__)

#: A self-hosted Bot API server in local mode has no such limit.
_MAX_DOWNLOAD_MB = 20
#: About four minutes. Longer audio is sent as an MP3 file, which every client can play.
_MAX_VOICE_BYTES = 1 << 20
#: Telegram reports these as HTTP 400, although the chat is as unreachable as after a 403.
_CHAT_GONE_ERRORS = ("chat not found", "user not found", "peer_id_invalid", "user is deactivated")
#: `(messages per second, burst)`. Telegram allows about 1 per second in a chat, and 20 per minute in a group.
PRIVATE_CHAT_RATE_LIMIT, GROUP_CHAT_RATE_LIMIT = (1, 3), (16 / 60, 3)
#: Telegram's limit across all chats.
MAX_MESSAGES_PER_SECOND = 30
#: About an hour of retries. Failures count only while polling succeeds, so an outage drops no message.
_MAX_FAILURE_COUNT = 120
_BEST_EFFORT_TIMEOUT_SECONDS = 5

# `compute_retry_delay` accepts both the current type of `retry_after` and its announced replacement.
warnings.filterwarnings("ignore", ".*retry_after", PTBDeprecationWarning)
warnings.filterwarnings("ignore", "Please use 'Bot.*' instead of", PTBUserWarning)


def get_retry_error(state: RetryCallState) -> BaseException | None:
    """Return the exception of the last attempt."""
    return state.outcome.exception() if state.outcome else None


def compute_retry_delay(state: RetryCallState, max_seconds: float = 30) -> float:
    """Tenacity wait strategy: Telegram's `retry_after` if given, and otherwise exponential backoff from 0.25 s."""
    if isinstance(error := get_retry_error(state), RetryAfter):
        delay = error.retry_after
        return delay.total_seconds() if isinstance(delay, timedelta) else delay
    return wait_exponential(multiplier=0.25, max=max_seconds)(state)


async def call_best_effort(request: Awaitable[object]) -> None:
    """Await a nonessential request, such as a callback answer, once and ignoring any failure."""
    with contextlib.suppress(TelegramError, TimeoutError):
        await asyncio.wait_for(request, _BEST_EFFORT_TIMEOUT_SECONDS)


class TelegramClient:
    def __init__(self, settings: TelegramSettings) -> None:
        assert settings.token
        url, token = str(settings.api_url).rstrip("/"), settings.token.get_secret_value()
        self.bot_id = int(token.partition(":")[0])
        self._token, self._files_directory = token, settings.files_directory
        self._http = HTTPXRequest(
            connect_timeout=15, read_timeout=30, write_timeout=30, media_write_timeout=300, pool_timeout=60
        )
        self.bot = Bot(
            token, f"{url}/bot", f"{url}/file/bot", request=self._http, get_updates_request=self._http
        )
        #: Whether the last poll succeeded.
        self.is_online = True
        self._private_chat_limiter = TokenBucket(*PRIVATE_CHAT_RATE_LIMIT)
        self._group_chat_limiter = TokenBucket(*GROUP_CHAT_RATE_LIMIT)
        self._global_limiter = SlidingWindowLimiter(MAX_MESSAGES_PER_SECOND, 1)

    async def close(self) -> None:
        await self._http.shutdown()

    async def fetch_updates(self, offset: int | None, timeout_seconds: int) -> list[dict[str, Any]]:
        """Return raw updates. `Bot.get_updates` fails the whole batch if it cannot parse one of them."""
        parameters = {"offset": offset, "timeout": timeout_seconds, "allowed_updates": UPDATE_TYPES}
        updates: list[dict[str, Any]] = await self._call_raw_method("getUpdates", parameters, timeout_seconds)
        return updates

    async def download_file(self, attachment: Attachment) -> bytes:
        """Raises `RequestError` if the file is too large or unavailable."""
        if (attachment.file_size or 0) > MAX_FILE_BYTES:
            raise RequestError("too_big", megabytes=_MAX_DOWNLOAD_MB)

        async def fetch_content() -> bytes:
            file = await self._call_raw_method("getFile", {"file_id": attachment.file_id})
            if not (file_path := file.get("file_path")):
                raise BadRequest("File not found")
            # In local mode the answer is a path on the server's disk, in a directory named after the token.
            if self._token.partition(":")[2] in file_path:
                return await asyncio.to_thread(self._read_local_file, file_path)
            try:
                return await self._http.retrieve(f"{self.bot.base_file_url}/{urllib.parse.quote(file_path)}")
            except InvalidToken as error:  # The library raises this for any HTTP 404.
                raise BadRequest("File not found") from error

        async def download_once() -> bytes:
            try:
                return await self._call_with_retries(fetch_content)
            except BadRequest as error:
                if "too big" in error.message.lower():
                    raise RequestError("too_big", megabytes=_MAX_DOWNLOAD_MB) from error
                raise

        # Telegram returns the same error for a deleted file and a "temporarily unavailable" one.
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(BadRequest),
            stop=stop_after_attempt(3),
            wait=wait_incrementing(start=1, increment=2),
        )
        try:
            return await retrying(download_once)
        except RetryError:
            raise RequestError("no_file") from None

    async def send_reply(self, chat_id: int, reply: Reply) -> list[int]:
        """Send `reply` in as few messages as possible and return their ids, or no ids if a message was edited.

        Raises `Forbidden` if the user has blocked the bot, or the chat no longer exists.
        """
        keyboard_rows = [
            [InlineKeyboardButton(button.label, callback_data=button.callback_data) for button in row]
            for row in reply.buttons
        ]
        keyboard = InlineKeyboardMarkup(keyboard_rows) if keyboard_rows else None
        reply_parameters = (
            ReplyParameters(reply.reply_to_id, allow_sending_without_reply=True)
            if reply.reply_to_id
            else None
        )
        texts = render_html_messages(reply.lines, MessageLimit.MAX_TEXT_LENGTH)
        if reply.edit_message_id and await self._edit_text(
            chat_id, reply.edit_message_id, texts[0], keyboard
        ):
            return []
        message_ids: list[int] = []
        if reply.photo or reply.voice or reply.document:
            fits_caption = len(render_html_messages(reply.lines, MessageLimit.CAPTION_LENGTH)) == 1
            options = {"caption": texts[0], "reply_markup": keyboard} if fits_caption else {}
            if message := await self._send_media(
                chat_id, reply, reply_parameters=reply_parameters, **options
            ):
                message_ids.append(message.message_id)
                reply_parameters, texts = None, [] if fits_caption else texts
            elif not reply.photo:
                explanation = translate("no_voice" if reply.voice else "no_document")
                texts = render_html_messages([*reply.lines, None, explanation], MessageLimit.MAX_TEXT_LENGTH)
        markup = ForceReply() if reply.transcript_attempt_id else keyboard
        for number, text in enumerate(texts, 1):
            message = await self._send_message(
                self.bot.send_message,
                chat_id,
                text,
                reply_markup=markup if number == len(texts) else None,
                # For a preview, Telegram would fetch a personal link.
                link_preview_options=LinkPreviewOptions(is_disabled=True),
                reply_parameters=reply_parameters,
            )
            message_ids.append(message.message_id)
        return message_ids

    async def _call_raw_method(self, method: str, parameters: dict[str, Any], wait_seconds: int = 0) -> Any:
        try:
            return await self.bot.do_api_request(method, parameters, read_timeout=30 + wait_seconds)
        except EndPointNotFound as error:  # HTTP 404, which Telegram sends for a malformed token.
            raise InvalidToken from error

    def _read_local_file(self, server_path: str) -> bytes:
        path = Path(server_path)
        if self._files_directory:
            # The server's layout is DIRECTORY/TOKEN/KIND/NAME.
            path = self._files_directory.joinpath(*server_path.replace("\\", "/").split("/")[-3:])
        try:
            with path.open("rb") as file:
                return read_audio_bytes(file)
        except OSError as error:
            raise SaywellError(
                f"cannot read a file of the local Bot API server ({error.strerror}). Give this user read access "
                "to that server's directory, and set telegram.files_directory if it is mounted at another path."
            ) from None

    async def _call_with_retries[T](
        self, request: Callable[[], Awaitable[T]], chat_id: int | None = None
    ) -> T:
        """Retry `request` until it succeeds or fails permanently. With `chat_id`, apply the message rate limits."""
        failure_count = 0

        async def call_once() -> T:
            try:
                if chat_id is None:
                    return await request()
                limiter = self._private_chat_limiter if chat_id > 0 else self._group_chat_limiter
                await asyncio.sleep(limiter.reserve_token(chat_id))
                async with self._global_limiter.acquire():
                    return await request()
            except BadRequest as error:
                if any(text in error.message.lower() for text in _CHAT_GONE_ERRORS):
                    raise Forbidden(error.message) from error
                raise
            except TelegramError as error:
                # The library reports HTTP 413 as a network error, but it is permanent.
                if "too large" in error.message.lower():
                    raise BadRequest(error.message) from error
                raise

        def count_failure(state: RetryCallState) -> None:
            nonlocal failure_count
            failure_count += self.is_online and not isinstance(get_retry_error(state), RetryAfter)

        retrying = AsyncRetrying(
            retry=retry_if_exception_type(TelegramError)
            & retry_if_not_exception_type((BadRequest, Forbidden)),
            after=count_failure,
            stop=lambda _: failure_count > _MAX_FAILURE_COUNT,
            wait=compute_retry_delay,
            reraise=True,
        )
        return await retrying(call_once)

    async def _send_message(
        self, method: Callable[..., Awaitable[Message]], chat_id: int, content: object, **options: Any
    ) -> Message:
        request = functools.partial(method, chat_id, content, parse_mode="HTML", **options)
        return await self._call_with_retries(request, chat_id)

    async def _send_media(self, chat_id: int, reply: Reply, **options: Any) -> Message | None:
        """Return None if synthesis fails or Telegram rejects every format, so that the caller can send text."""
        try:
            if reply.photo:
                return await self._send_message(
                    self.bot.send_photo, chat_id, reply.photo, filename="saywell.png", **options
                )
            document = reply.document
            if reply.voice:
                audio = await asyncio.to_thread(reply.voice, format="ogg")
                # A user's privacy settings can forbid voice messages, which also covers Ogg documents.
                with contextlib.suppress(BadRequest):
                    if len(audio) <= _MAX_VOICE_BYTES:
                        return await self._send_message(
                            self.bot.send_voice, chat_id, audio, filename="saywell.ogg", **options
                        )
                document = "saywell.mp3", await asyncio.to_thread(reply.voice, format="mp3")
            assert document
            filename, content = document
            return await self._send_message(
                self.bot.send_document, chat_id, content, filename=filename, **options
            )
        except (BadRequest, PluginError) as error:
            log.warning("A file could not be sent: %s", error)
            return None

    async def _edit_text(
        self, chat_id: int, message_id: int, text: str, keyboard: InlineKeyboardMarkup | None
    ) -> bool:
        """Return whether the message now has `text` and `keyboard`."""
        request = functools.partial(
            self.bot.edit_message_text, text, chat_id, message_id, parse_mode="HTML", reply_markup=keyboard
        )
        try:
            await self._call_with_retries(request, chat_id)
        except BadRequest as error:
            return "not modified" in error.message.lower()
        return True
