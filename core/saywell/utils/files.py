"""Crash-safe file writes."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO


@contextmanager
def atomic_write(path: Path, *, mode: int = 0o666, temporary_path: Path | None = None) -> Iterator[BinaryIO]:
    """Yield a binary file that replaces `path`, durably and atomically, when the block succeeds.

    After any exception, a full disk included, `path` is unchanged and the temporary file is removed.

    Args:
        path: The destination. Its parent directory must exist.
        mode: Permission bits of the new file, filtered by the umask.
        temporary_path: A fixed name for the temporary file, so that the caller can find one left by a
            crash. The caller must exclude concurrent writers. Defaults to a random name beside `path`.
    """
    temporary_path = temporary_path or path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    temporary_path.unlink(missing_ok=True)
    try:
        with open(temporary_path, "xb", opener=partial(os.open, mode=mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    except BaseException:
        temporary_path.unlink(missing_ok=True)
        raise
    sync_directory(path.parent)


def sync_directory(directory: Path) -> None:
    """Make the entries of `directory` survive a power loss. A no-op on Windows, which cannot open one."""
    if os.name == "posix":
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
