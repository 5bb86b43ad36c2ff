"""Runs the bot's event loop in a background thread."""

import asyncio
import contextlib
import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from saywell.errors import SaywellError

if TYPE_CHECKING:
    from saywell.application import Application

log = logging.getLogger(__name__)

#: Far more than the core count, so that synthesising a long text for one chat does not block the others.
_HANDLER_THREAD_COUNT = 32


class BotThread:
    def __init__(self, application: Application, on_failure: Callable[[SaywellError], object]) -> None:
        self._application, self._on_failure = application, on_failure
        self._loop = asyncio.new_event_loop()
        self._loop.set_default_executor(ThreadPoolExecutor(_HANDLER_THREAD_COUNT, "telegram"))
        self._stop_event = asyncio.Event()
        self._thread = threading.Thread(target=self._run_event_loop, name="telegram", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """Finish the updates in progress and return. The others stay in the inbox until the next start."""
        with contextlib.suppress(RuntimeError):  # The loop is already closed.
            self._loop.call_soon_threadsafe(self._stop_event.set)
        self._thread.join()

    def _run_event_loop(self) -> None:
        try:
            from saywell_adapters.telegram.polling import run_bot

            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(run_bot(self._application, self._stop_event))
        except SaywellError as error:
            self._on_failure(error)
        except Exception:
            log.exception("The Telegram bot failed.")
            self._on_failure(SaywellError("The Telegram bot has stopped."))


def start_bot(
    application: Application, on_failure: Callable[[SaywellError], object] | None = None
) -> BotThread:
    """Start the bot. Stop it before closing `application`.

    `on_failure` receives a fatal error, such as an invalid token. The default logs it.
    """
    return BotThread(application, on_failure or (lambda error: log.error("%s", error)))
