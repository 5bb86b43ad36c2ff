"""Restores a backup. The archive is fully extracted and validated before the existing data is touched."""

import os
import shutil
import sqlite3
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from saywell.errors import SaywellError, one_line
from saywell.operations.backup import (
    ALLOWED_ENTRY_PATTERN,
    FORMAT_VERSION,
    MANIFEST_NAME,
    RECORDING_ENTRY_PATTERN,
    BackupManifest,
)
from saywell.operations.data_directory import (
    DATABASE_NAME,
    REPLACEABLE_ENTRIES,
    hold_restore_lock,
    require_owner,
    stop_servers,
    swap_contents,
)
from saywell.operations.revocation_replay import ReplayResult, replay_revocations
from saywell.operations.temporary_files import STAGING_NAME, delete_abandoned_files
from saywell.store.inspection import build_current_schema_summary, find_corruption, read_schema_summary
from saywell.store.revocation_journal import JOURNAL_NAME
from saywell.utils.files import sync_directory

#: Disk space that a restore leaves free, because a running server may use the same disk.
_RESERVED_BYTES = 200 << 20
#: Rejects zip bombs. A real backup, even without recordings, expands by a factor of a few dozen at most.
_MAX_EXPANSION_RATIO = 200
_NEWER_RELEASE_MESSAGE = "It was made by a newer Saywell: upgrade first."


class RestoreResult(NamedTuple):
    manifest: BackupManifest
    #: The directory that holds the previous data, or None if there was none.
    replaced_directory: Path | None
    restarted_server_count: int
    replay: ReplayResult
    #: False if there was no record of what was deleted or revoked after the backup was made.
    has_later_history: bool


class _InvalidBackupError(Exception):
    pass


def restore_backup(
    backup_path: Path, data_dir: Path, *, replace: bool = False, newer_backup_path: Path | None = None
) -> RestoreResult:
    """Restore into `data_dir`. Existing data is never deleted: it is an error or, with `replace`, moved aside.

    Later deletions and revocations, as recorded in `data_dir` or in `newer_backup_path`, are applied again.
    """
    require_owner(data_dir)
    with hold_restore_lock(data_dir):
        _validate_destination(data_dir, replace)
    delete_abandoned_files(data_dir)
    has_later_history = bool(newer_backup_path) or any(
        (data_dir / name).exists() for name in (DATABASE_NAME, JOURNAL_NAME)
    )
    staging_directory = data_dir / STAGING_NAME
    with FileLock(staging_directory.with_suffix(".lock")):
        shutil.rmtree(staging_directory, ignore_errors=True)
        try:
            staging_directory.mkdir(mode=0o700)
            restored_dir, newer_dir = staging_directory / "new", None
            manifest = _extract_backup(backup_path, restored_dir)
            if newer_backup_path:
                _extract_backup(newer_backup_path, newer_dir := staging_directory / "newer", recordings=False)
            with hold_restore_lock(data_dir):
                _validate_destination(data_dir, replace)
                server_count = stop_servers(data_dir)
                # After the servers have stopped, so that no deletion can follow the replay.
                replay = replay_revocations(restored_dir, data_dir, newer_dir)
                if newer_dir:
                    shutil.rmtree(newer_dir)
                replaced_directory = swap_contents(data_dir, staging_directory)
            return RestoreResult(manifest, replaced_directory, server_count, replay, has_later_history)
        finally:
            shutil.rmtree(staging_directory, ignore_errors=True)


def _validate_destination(data_dir: Path, replace: bool) -> None:
    if not replace and any((data_dir / name).exists() for name in REPLACEABLE_ENTRIES):
        raise SaywellError(f"{data_dir} holds data already. Add --replace to move it aside, and restore.")
    for name in REPLACEABLE_ENTRIES:
        if (path := data_dir / name).is_mount():
            raise SaywellError(f"{path} is a mount point, and cannot be moved aside. Restore elsewhere.")


def _extract_backup(backup_path: Path, output_directory: Path, *, recordings: bool = True) -> BackupManifest:
    output_directory.mkdir(mode=0o700)
    try:
        with zipfile.ZipFile(backup_path) as archive:
            entries = [entry for entry in archive.infolist() if not entry.is_dir()]
            _validate_entries(entries, backup_path.stat().st_size, shutil.disk_usage(output_directory).free)
            with archive.open(MANIFEST_NAME) as file:
                manifest = BackupManifest.model_validate_json(file.read(1 << 16))
            if manifest.format != FORMAT_VERSION:
                raise _InvalidBackupError(_NEWER_RELEASE_MESSAGE)
            recording_count = sum(
                bool(RECORDING_ENTRY_PATTERN.fullmatch(entry.filename)) for entry in entries
            )
            if recording_count < manifest.recordings:
                raise _InvalidBackupError("Some of its recordings are missing.")
            for entry in entries:
                if entry.filename != MANIFEST_NAME and (
                    recordings or not entry.filename.startswith("recordings/")
                ):
                    _extract_entry(archive, entry, output_directory)
        _validate_database(output_directory / DATABASE_NAME)
    except _InvalidBackupError as error:
        raise SaywellError(f"Cannot restore {backup_path}. {error}") from None
    # zipfile raises RuntimeError for encrypted entries and unsupported features.
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, sqlite3.Error) as error:
        raise SaywellError(
            f"Cannot restore {backup_path}. It is damaged, or not a backup: {one_line(error)}"
        ) from error
    except OSError as error:
        raise SaywellError(f"Cannot restore {backup_path}. {error.strerror or one_line(error)}.") from error
    for directory, _, _ in output_directory.walk():
        sync_directory(directory)
    return manifest


def _validate_entries(entries: list[zipfile.ZipInfo], archive_bytes: int, free_bytes: int) -> None:
    if not {MANIFEST_NAME, DATABASE_NAME} <= {entry.filename for entry in entries}:
        raise _InvalidBackupError("It was not made by `saywell backup`.")
    for entry in entries:
        # zipfile limits the output to the declared size for these two compression methods only.
        is_bounded = entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        is_allowed = entry.filename == MANIFEST_NAME or ALLOWED_ENTRY_PATTERN.fullmatch(entry.filename)
        if not is_bounded or not is_allowed:
            raise _InvalidBackupError(f"It holds {entry.filename[:80]!r}, which Saywell did not put there.")
    # Allow one file system block for each path segment.
    extracted_bytes = sum(entry.file_size + 4096 * (1 + entry.filename.count("/")) for entry in entries)
    if extracted_bytes > _MAX_EXPANSION_RATIO * archive_bytes + (10 << 20):
        raise _InvalidBackupError("It would unpack to far more than any backup of its size.")
    if (required_bytes := extracted_bytes + _RESERVED_BYTES) > free_bytes:
        raise _InvalidBackupError(
            f"It needs {required_bytes >> 20} MB, and the disk has {free_bytes >> 20} MB free."
        )


def _extract_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, output_directory: Path) -> None:
    """Write a new regular file with mode 0600, ignoring the entry's own file type and mode."""
    path = output_directory / entry.filename
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(mode=0o600, exist_ok=False)
    with archive.open(entry) as source, path.open("wb") as file:
        shutil.copyfileobj(source, file)
        file.flush()
        os.fsync(file.fileno())


def _validate_database(database_path: Path) -> None:
    expected, actual = build_current_schema_summary(), read_schema_summary(database_path)
    if not actual.migrations:
        raise _InvalidBackupError("Its database is not Saywell's.")
    if actual.migrations - expected.migrations:
        raise _InvalidBackupError(_NEWER_RELEASE_MESSAGE)
    if actual.executable_sql - expected.executable_sql:
        raise _InvalidBackupError("Its database has triggers or views that Saywell did not make.")
    if find_corruption(database_path):
        raise _InvalidBackupError("Its database is damaged.")
