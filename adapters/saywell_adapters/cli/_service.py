"""Process lifecycle of the long-running commands, `serve` and `bot`."""

import ctypes
import logging
import os
import platform
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from saywell.application import Application
from saywell.logs import configure_logging
from saywell.operations.data_directory import hold_server_lock
from saywell.operations.retention import enforce_retention
from saywell.settings import Settings
from saywell_adapters.lti import create_grade_sender

logger = logging.getLogger(__name__)

_M_ARENA_MAX = -8  # From glibc's malloc.h.
_STOP_POLL_INTERVAL_SECONDS = 0.1


def _limit_malloc_arenas() -> None:
    """Limit glibc to two malloc arenas. With 100 threads, each per-thread arena grows to its own peak size."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)


@contextmanager
def run_service(settings: Settings) -> Iterator[tuple[Application, threading.Event]]:
    """Start the application and its background tasks; yield it with an event that requests shutdown.

    SIGINT, SIGTERM and a pending restore set the event. After a shutdown for a restore, the process
    re-executes itself, keeping its process id.
    """
    _limit_malloc_arenas()
    configure_logging(settings)
    stop_event, restore_event = threading.Event(), threading.Event()
    received_signals: list[int] = []
    with hold_server_lock(settings.data_dir) as is_stop_requested:
        for signal_number in (signal.SIGINT, signal.SIGTERM):
            # Event.set() acquires a lock, which a signal handler must not do.
            signal.signal(signal_number, lambda signal_number, _frame: received_signals.append(signal_number))

        def poll_stop_conditions() -> None:
            while not stop_event.wait(_STOP_POLL_INTERVAL_SECONDS):
                if is_stop_requested():
                    restore_event.set()
                if received_signals or restore_event.is_set():
                    logger.info(
                        "Stopping."
                        if received_signals
                        else "Stopping for a restore, to start again after it."
                    )
                    stop_event.set()

        threading.Thread(target=poll_stop_conditions, name="stop", daemon=True).start()
        with (
            Application(settings) as application,
            # Voice notes also produce grades, which must be delivered even if no web server runs.
            create_grade_sender(application),
            enforce_retention(application.store, settings.retention.recording_days),
        ):
            yield application, stop_event
        if restore_event.is_set() and not received_signals:
            # execv releases the server lock and closes every thread's database connection atomically.
            sys.stdout.flush()
            os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
