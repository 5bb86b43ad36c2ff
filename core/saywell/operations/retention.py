"""Periodically deletes abandoned temporary files, and attempts' recordings older than the retention period."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from saywell.operations.temporary_files import delete_abandoned_files
from saywell.store import Store
from saywell.store.maintenance import MaintenanceRepository

log = logging.getLogger(__name__)

_SECONDS_PER_DAY = 86_400
_SWEEP_INTERVAL_SECONDS = 3600


def find_expired_recordings(store: Store, retention_days: int) -> Iterator[int]:
    """Yield the attempt ids of the recordings older than `retention_days`, excluding pending attempts."""
    repository = MaintenanceRepository(store.database)
    cutoff = time.time() - retention_days * _SECONDS_PER_DAY
    # Start from the files, so that the cost does not grow with the number of recordings already deleted.
    for directory in store.recordings.directory.glob("[0-9]*"):
        if stored_ids := {int(path.name) for path in directory.glob("[0-9]*") if path.name.isdecimal()}:
            old_ids = repository.list_finished_attempt_ids(
                min(stored_ids), max(stored_ids), created_before=cutoff
            )
            yield from (attempt_id for attempt_id in old_ids if attempt_id in stored_ids)


@contextmanager
def enforce_retention(store: Store, retention_days: int | None) -> Iterator[None]:
    """Sweep in a background thread, on entry and then hourly. None keeps recordings indefinitely."""
    stop_event = threading.Event()
    thread = threading.Thread(
        target=_sweep_periodically, args=(store, retention_days, stop_event), name="retention", daemon=True
    )
    thread.start()
    try:
        yield
    finally:
        stop_event.set()
        thread.join()


def _sweep_periodically(store: Store, retention_days: int | None, stop_event: threading.Event) -> None:
    while not stop_event.is_set():
        deleted_count = 0
        try:
            delete_abandoned_files(store.data_dir)
            for attempt_id in find_expired_recordings(store, retention_days) if retention_days else ():
                if stop_event.is_set():
                    break
                store.recordings.delete(attempt_id)
                deleted_count += 1
        except Exception as error:
            log.error("Old recordings could not be deleted: %s", error)
        if deleted_count:
            log.info("Deleted %d recording(s) older than %d day(s).", deleted_count, retention_days)
        stop_event.wait(_SWEEP_INTERVAL_SECONDS)
