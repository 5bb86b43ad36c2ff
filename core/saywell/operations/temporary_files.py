"""Temporary directories that hold personal data, and their removal after the owning process was killed."""

import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

#: Where a restore extracts a backup, in the data directory.
STAGING_NAME = "unpacking"
_BACKUP_PREFIX = ".saywell-"
#: A temporary file without a lock is abandoned once it has been unchanged for this long.
_ABANDONED_SECONDS = 86_400


@contextmanager
def hold_backup_directory(data_dir: Path, parent: Path) -> Iterator[Path]:
    """Yield a private temporary directory in `parent`. A marker in `data_dir` locates it after a kill."""
    token = secrets.token_hex(8)
    marker_path, directory = data_dir / f"backup-{token}.path", parent.absolute() / f"{_BACKUP_PREFIX}{token}"
    try:
        with FileLock(marker_path.with_suffix(".lock")):
            marker_path.write_bytes(os.fsencode(directory.parent))
            directory.mkdir(mode=0o700)
            yield directory
    finally:
        _delete_backup_directory(marker_path)


def delete_abandoned_files(data_dir: Path, backup_directory: Path | None = None) -> None:
    """Delete what killed backups, restores and writes left behind. Safe while others are running."""
    for marker_path in data_dir.glob("backup-*.path"):
        _delete_backup_directory(marker_path)
    if (staging_directory := data_dir / STAGING_NAME).exists():
        with suppress(Timeout, OSError), FileLock(staging_directory.with_suffix(".lock"), timeout=0):
            shutil.rmtree(staging_directory)
    # The marker is missing if the backup was made by release 0.1.0, or from a data directory that is gone.
    unmarked_paths = backup_directory.glob(f"{_BACKUP_PREFIX}*") if backup_directory else ()
    for path in (*unmarked_paths, *data_dir.glob("recordings/references/.*.tmp")):
        with suppress(OSError):
            if path.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                if path.suffix == ".tmp":
                    path.unlink()
                elif (path / "saywell.db").exists():
                    shutil.rmtree(path)


def _delete_backup_directory(marker_path: Path) -> None:
    """Do nothing if the backup is running. Keep the marker if this user cannot delete the directory."""
    lock_path, token = marker_path.with_suffix(".lock"), marker_path.stem.removeprefix("backup-")
    with suppress(Timeout, OSError):
        with FileLock(lock_path, timeout=0):
            with suppress(FileNotFoundError):
                shutil.rmtree(Path(os.fsdecode(marker_path.read_bytes()), f"{_BACKUP_PREFIX}{token}"))
            marker_path.unlink(missing_ok=True)
        lock_path.unlink(missing_ok=True)
