"""Takes a recording from its download to its scored turn, reporting progress meanwhile."""

import asyncio
import contextlib
import hashlib
import itertools
import tempfile
from collections.abc import Awaitable, Callable, Iterator
from typing import IO

from telegram.constants import ChatAction
from telegram.error import TelegramError

from saywell.coach import Turn
from saywell.errors import SaywellError
from saywell.i18n.messages import Message
from saywell.jobs import QueueClosedError
from saywell.store import Attempt
from saywell_adapters.telegram.client import TelegramClient, call_best_effort
from saywell_adapters.telegram.context import ChatContext
from saywell_adapters.telegram.handlers import recordings, results
from saywell_adapters.telegram.replies import Reply, RequestError, build_notice, translate
from saywell_adapters.telegram.updates import IncomingMessage

#: While a recording is scored, the typing indicator is sent after this delay and then at this interval.
_TYPING_DELAY_SECONDS, _TYPING_INTERVAL_SECONDS = 1, 5
#: The queue position is sent after the first typing interval, and then once per this many intervals.
_INTERVALS_PER_POSITION_NOTICE = 12


class RecordingFlow:
    """Idempotent: running it again for the same update resumes its stored attempts."""

    def __init__(
        self,
        client: TelegramClient,
        chat: ChatContext,
        message: IncomingMessage,
        update_id: int,
        *,
        is_edit: bool,
    ) -> None:
        self._client, self._chat, self._message, self._is_edit = client, chat, message, is_edit
        # Hashed because graded attempts outlive `/forget`, and must not identify the chat.
        self._key = hashlib.sha256(f"telegram:{chat.id}:{message.id}:{update_id}".encode()).hexdigest()
        self._get_queue_position: Callable[[], int] = lambda: 0

    async def assess_recording(self, before_decoding: Callable[[], Awaitable[None]]) -> Iterator[Reply]:
        """Return the replies to send. `before_decoding` is awaited before a newly downloaded file is opened."""
        progress_task = asyncio.create_task(self._report_progress())
        try:
            attempt, note = await asyncio.to_thread(self._chat.store.attempts.find_by_key, self._key), None
            if not attempt:
                if not (submitted := await self._submit_recording(before_decoding)):
                    return iter(())
                attempt, note = submitted
            turn = await self._wait_for_turn(attempt)
            if free_attempt := await asyncio.to_thread(recordings.resubmit_as_free_speech, self._chat, turn):
                free_turn = await self._wait_for_turn(free_attempt)
                if recordings.is_other_speech(free_turn.assessment, attempt.text):
                    turn, note = free_turn, translate("talk.other_text")
        finally:
            progress_task.cancel()
        return results.show_result(self._chat, turn, self._message.id, note)

    async def _submit_recording(
        self, before_decoding: Callable[[], Awaitable[None]]
    ) -> tuple[Attempt, Message | None] | None:
        """Return None for an edit that does not change the text."""
        chat, message = self._chat, self._message
        assert message.attachment
        text = await asyncio.to_thread(recordings.find_typed_text, chat, message, is_edit=self._is_edit)
        if self._is_edit and not text:
            return None
        audio = await self._client.download_file(message.attachment)
        await before_decoding()
        recordings.validate_recording(message, audio)
        if text:
            # A long queue must not hold every recording in memory.
            with tempfile.SpooledTemporaryFile(1 << 20) as file:
                file.write(audio)
                del audio
                text = text if await self._check_match(file, text) else None
                file.seek(0)
                audio = file.read()
        if self._is_edit and not text:
            raise RequestError("caption_mismatch")
        return await asyncio.to_thread(recordings.submit_recording, chat, message, audio, self._key, text)

    async def _check_match(self, audio: IO[bytes], text: str) -> bool:
        """Assess `audio` against `text` without storing anything."""
        audio.seek(0)
        future = self._chat.coach.queue.submit(audio, text, accent="any")
        self._get_queue_position = lambda: future.queue_position
        try:
            return recordings.is_match(await asyncio.wrap_future(future))
        except QueueClosedError:
            raise
        except SaywellError:  # The stored attempt will fail in the same way, and report it.
            return False

    async def _wait_for_turn(self, attempt: Attempt) -> Turn:
        coach = self._chat.coach
        self._get_queue_position = lambda: coach.get_queue_position(attempt.id)
        return await asyncio.wrap_future(await asyncio.to_thread(coach.score_attempt, attempt.id))

    async def _report_progress(self) -> None:
        """Send the typing indicator and the queue position until cancelled."""
        await asyncio.sleep(_TYPING_DELAY_SECONDS)
        for interval_index in itertools.count():
            await call_best_effort(self._client.bot.send_chat_action(self._chat.id, ChatAction.TYPING))
            await asyncio.sleep(_TYPING_INTERVAL_SECONDS)
            is_starting = self._chat.coach.queue.startup_error is not None
            is_due = interval_index % _INTERVALS_PER_POSITION_NOTICE == 0 and not (
                is_starting and interval_index
            )
            if is_due and (position := self._get_queue_position()):
                notice = build_notice("starting" if is_starting else "place", place=position)
                with contextlib.suppress(TelegramError):
                    await self._client.send_reply(self._chat.id, notice)
