"""Recording files, stored in the format in which they were uploaded."""

import hashlib
from pathlib import Path

from saywell.store.database import wrap_storage_errors
from saywell.store.privacy import strip_video
from saywell.utils.files import atomic_write, sync_directory

#: The byte offset and magic number of each common format. Recordings are stored without a file suffix.
_SUFFIXES_BY_SIGNATURE = {
    (0, b"OggS"): ".ogg",
    (0, b"RIFF"): ".wav",
    (0, b"fLaC"): ".flac",
    (4, b"ftyp"): ".mp4",
    (0, b"\x1aE\xdf\xa3"): ".webm",
    (0, b"#!AMR"): ".amr",
    (0, b"ID3"): ".mp3",
    (0, b"\xff\xfb"): ".mp3",
    (0, b"\xff\xf3"): ".mp3",
}


def detect_file_suffix(audio: bytes) -> str | None:
    """Return the file suffix that matches the magic number of `audio`, or None, without decoding it."""
    for (offset, magic_number), suffix in _SUFFIXES_BY_SIGNATURE.items():
        if audio.startswith(magic_number, offset):
            return suffix
    return None


class RecordingRepository:
    """Attempts' recordings, addressed by attempt id, and teachers' reference recordings, by SHA-256 digest."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def get_path(self, attempt_id: int) -> Path:
        return self.directory / str(attempt_id // 1000) / str(attempt_id)

    def read(self, attempt_id: int) -> bytes | None:
        """Return the recording, or None if it has been deleted."""
        return _read_if_exists(self.get_path(attempt_id))

    def write(self, attempt_id: int, audio: bytes) -> None:
        """Atomically create or replace the recording.

        Call this in a database transaction: its write lock excludes other writers of the temporary file.
        """
        _write_durably(self.get_path(attempt_id), audio, self._get_temporary_path(attempt_id))

    def delete(self, attempt_id: int) -> None:
        """Delete the recording, and any temporary file left by a crash."""
        self.get_path(attempt_id).unlink(missing_ok=True)
        self._get_temporary_path(attempt_id).unlink(missing_ok=True)

    def save_reference(self, audio: bytes) -> str:
        """Store a reference recording without its video stream, and return its digest."""
        audio = strip_video(audio)
        digest = hashlib.sha256(audio).hexdigest()
        with wrap_storage_errors():
            _write_durably(self.get_reference_path(digest), audio)
        return digest

    def get_reference_path(self, digest: str) -> Path:
        # The round trip rejects a `digest` that is not hexadecimal, such as a relative path.
        return self.directory / "references" / bytes.fromhex(digest).hex()

    def read_reference(self, digest: str) -> bytes | None:
        return _read_if_exists(self.get_reference_path(digest))

    def delete_reference(self, digest: str) -> None:
        self.get_reference_path(digest).unlink(missing_ok=True)

    def _get_temporary_path(self, attempt_id: int) -> Path:
        return self.get_path(attempt_id).with_suffix(".draft")


def _read_if_exists(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def _write_durably(path: Path, data: bytes, temporary_path: Path | None = None) -> None:
    _create_private_directory(path.parent)
    with atomic_write(path, temporary_path=temporary_path) as file:
        file.write(data)


def _create_private_directory(directory: Path) -> None:
    """Create `directory` and its missing parents with mode 0700, and fsync each new directory entry."""
    if not directory.exists():
        _create_private_directory(directory.parent)
        directory.mkdir(mode=0o700, exist_ok=True)
        sync_directory(directory.parent)
