"""Locking of the data directory, and crash-safe replacement of its contents.

Each server holds a lock file in `running/`. A restore takes the restore lock, creates a stop request file beside
each server's lock, and waits for those locks to be released. Each server then shuts down, restarts, and blocks on
the restore lock until the restore has finished.
"""

import os
import secrets
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from tenacity import RetryError, Retrying, retry_if_result, stop_after_delay, wait_fixed

from saywell.errors import SaywellError
from saywell.utils.files import sync_directory

DATABASE_NAME = "saywell.db"
#: The entries that a restore replaces. The write-ahead log must always move together with its database.
REPLACEABLE_ENTRIES = (
    DATABASE_NAME,
    f"{DATABASE_NAME}-wal",
    f"{DATABASE_NAME}-shm",
    "recordings",
    "lti-keys",
    "models",
)
#: The directory of a committed swap. The next holder of the restore lock completes it.
_COMMITTED_SWAP_NAME = "restoring"
_STOP_REQUEST_SUFFIX = ".leave"
_SERVER_STOP_TIMEOUT_SECONDS = 120


def require_owner(data_dir: Path) -> None:
    """Raise unless this user owns `data_dir`: the service could not open files that root created there."""
    if os.name == "posix" and data_dir.exists() and (owner := data_dir.stat().st_uid) != os.geteuid():
        raise SaywellError(f"{data_dir} belongs to another user. Run this as them: sudo -u '#{owner}' ...")


@contextmanager
def hold_restore_lock(data_dir: Path) -> Iterator[None]:
    """Block server starts and other restores, after completing any interrupted swap."""
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(data_dir / "restore.lock"):
        _complete_swap(data_dir)
        yield


@contextmanager
def hold_server_lock(data_dir: Path) -> Iterator[Callable[[], bool]]:
    """Register a running server. Yields a function that returns whether a restore has requested it to stop."""
    lock_path = data_dir / "running" / f"{secrets.token_hex(8)}.lock"
    with ExitStack() as stack:
        with hold_restore_lock(data_dir):
            lock_path.parent.mkdir(exist_ok=True)
            _prune_server_locks(data_dir)
            stack.enter_context(FileLock(lock_path))
        yield lock_path.with_suffix(_STOP_REQUEST_SUFFIX).exists


def stop_servers(data_dir: Path) -> int:
    """Request every running server to stop, wait for them, and return their number. Requires the restore lock."""
    request_paths = [path.with_suffix(_STOP_REQUEST_SUFFIX) for path in _prune_server_locks(data_dir)]
    retrying = Retrying(
        retry=retry_if_result(bool), stop=stop_after_delay(_SERVER_STOP_TIMEOUT_SECONDS), wait=wait_fixed(0.1)
    )
    try:
        for request_path in request_paths:
            request_path.touch()
        retrying(_prune_server_locks, data_dir)
    except RetryError:
        raise SaywellError(
            f"A running Saywell did not stop within {_SERVER_STOP_TIMEOUT_SECONDS} s, so nothing was restored. "
            "Stop it first."
        ) from None
    finally:
        for request_path in request_paths:
            request_path.unlink(missing_ok=True)
    return len(request_paths)


def swap_contents(data_dir: Path, staging_directory: Path) -> Path | None:
    """Replace the contents of `data_dir` with those of `staging_directory/new`. Requires the restore lock.

    Returns the directory that holds the previous contents, or None if there were none. `data_dir` may be a mount
    point, so its entries are moved individually.
    """
    (staging_directory / "old").mkdir(mode=0o700)
    sync_directory(staging_directory)
    staging_directory.rename(data_dir / _COMMITTED_SWAP_NAME)
    sync_directory(data_dir)
    return _complete_swap(data_dir)


def _prune_server_locks(data_dir: Path) -> list[Path]:
    """Delete the lock files of exited servers, and return the held ones. Requires the restore lock."""
    held_paths = []
    for lock_path in data_dir.glob("running/*.lock"):
        try:
            with FileLock(lock_path, timeout=0):
                lock_path.with_suffix(_STOP_REQUEST_SUFFIX).unlink(missing_ok=True)
            lock_path.unlink(missing_ok=True)
        except Timeout:
            held_paths.append(lock_path)
    return held_paths


def _complete_swap(data_dir: Path) -> Path | None:
    """Finish a committed swap, if any. Every step is idempotent, so a crash never mixes two stores."""
    swap_directory, replaced_directory = data_dir / _COMMITTED_SWAP_NAME, None
    if not swap_directory.exists():
        return None
    old_directory, new_directory = swap_directory / "old", swap_directory / "new"
    if old_directory.exists():
        _move_entries(data_dir, old_directory)
        if any(old_directory.iterdir()):
            name = f"replaced-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"
            replaced_directory = old_directory.rename(data_dir / name)
        else:
            old_directory.rmdir()
        sync_directory(swap_directory)
    if new_directory.exists():
        _move_entries(new_directory, data_dir)
        shutil.rmtree(new_directory)
    swap_directory.rmdir()
    sync_directory(data_dir)
    return replaced_directory


def _move_entries(source_directory: Path, target_directory: Path) -> None:
    for name in REPLACEABLE_ENTRIES:
        if os.path.lexists(source_directory / name):
            (source_directory / name).rename(target_directory / name)
    sync_directory(target_directory)
