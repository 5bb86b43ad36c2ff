"""Writes a backup: one zip archive of the database, the recordings, the LTI keys and retrained models."""

import json
import os
import re
import sqlite3
import time
import zipfile
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from saywell.errors import SaywellError, one_line
from saywell.operations.data_directory import DATABASE_NAME
from saywell.operations.temporary_files import delete_abandoned_files, hold_backup_directory
from saywell.results import Record
from saywell.store.inspection import list_attempt_statuses, write_snapshot
from saywell.store.privacy import strip_video
from saywell.store.recordings import RecordingRepository
from saywell.utils.files import atomic_write

MANIFEST_NAME = "saywell-backup.json"
FORMAT_VERSION = 1
RECORDING_ENTRY_PATTERN = re.compile(r"recordings/[0-9]+/[0-9]+")
#: Every permitted entry except the manifest. No path segment may be only dots and spaces, or contain a backslash.
ALLOWED_ENTRY_PATTERN = re.compile(
    rf"saywell\.db|{RECORDING_ENTRY_PATTERN.pattern}|recordings/references/[0-9a-f]{{64}}|lti-keys/[0-9]+\.pem"
    r"|models(/(?![. ]+(/|$))[^/\\\0]+)+"
)


class BackupManifest(Record, extra="ignore"):
    """The JSON in `MANIFEST_NAME`. The field names are part of the backup format."""

    format: int
    release: str
    #: The creation time.
    made: datetime
    #: The number of attempts in the database, and of their recordings in the archive.
    attempts: int
    recordings: int


def create_backup(data_dir: Path, target: Path) -> tuple[Path, BackupManifest]:
    """Write a backup and return its path and manifest. Safe while a server is running.

    `target` is the path of a new file, or a directory in which to create a timestamped one.
    """
    database_path = data_dir / DATABASE_NAME
    if not database_path.exists():
        raise SaywellError(f"There is no Saywell data in {data_dir}. Set SAYWELL_DATA_DIR to the server's.")
    if target.is_dir():
        target /= f"saywell-{time.strftime('%Y%m%d-%H%M%S')}.zip"
    if target.exists():
        raise SaywellError(f"{target} already exists. Choose another name.")
    if not target.parent.is_dir():
        raise SaywellError(f"The directory {target.parent} does not exist.")
    initial_stat = database_path.stat()
    delete_abandoned_files(data_dir, target.parent)
    try:
        with hold_backup_directory(data_dir, target.parent) as temporary_directory:
            snapshot_path = temporary_directory / DATABASE_NAME
            write_snapshot(database_path, snapshot_path)
            with atomic_write(target, mode=0o600, temporary_path=temporary_directory / "partial.zip") as file:
                with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
                    manifest = _write_entries(archive, data_dir, snapshot_path)
                if not os.path.samestat(initial_stat, database_path.stat()):
                    raise SaywellError("No backup was made: a restore ran at the same time.")
    except (sqlite3.Error, OSError) as error:
        raise SaywellError(f"No backup was made: {one_line(error)}") from error
    return target, manifest


def _write_entries(archive: zipfile.ZipFile, data_dir: Path, snapshot_path: Path) -> BackupManifest:
    created_at = datetime.now(UTC).replace(microsecond=0)
    archive.write(snapshot_path, DATABASE_NAME, zipfile.ZIP_DEFLATED, compresslevel=1)
    recordings = RecordingRepository(data_dir / "recordings")
    attempt_statuses, recording_count = list_attempt_statuses(snapshot_path), 0
    for attempt_id, status in attempt_statuses:
        # A recording is written before its row commits, so a missing one was deleted deliberately.
        if (audio := recordings.read(attempt_id)) is not None:
            recording_count += 1
            entry_name = recordings.get_path(attempt_id).relative_to(data_dir).as_posix()
            # A pending recording may still have a video stream, which must not persist in a backup.
            archive.writestr(entry_name, strip_video(audio) if status == "pending" else audio)
    for directory_name in ("recordings/references", "lti-keys", "models"):
        for path in (data_dir / directory_name).rglob("*"):
            entry_name = path.relative_to(data_dir).as_posix()
            if ALLOWED_ENTRY_PATTERN.fullmatch(entry_name) and path.is_file():
                with suppress(FileNotFoundError):
                    archive.write(path, entry_name)
    manifest = BackupManifest(
        format=FORMAT_VERSION,
        release=version("saywell"),
        made=created_at,
        attempts=len(attempt_statuses),
        recordings=recording_count,
    )
    archive.writestr(MANIFEST_NAME, json.dumps(manifest.model_dump(mode="json"), indent=1))
    return manifest
