"""A disk cache of synthesized speech segments, as FLAC files with LRU eviction."""

import contextlib
import hashlib
import os
import re
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from weakref import WeakValueDictionary

from saywell.audio import Samples, decode_audio, encode_audio
from saywell.errors import Rejection
from saywell.text.overrides import strip_overrides
from saywell.utils.files import atomic_write

_locks_by_path: WeakValueDictionary[Path, threading.Lock] = WeakValueDictionary()
_lock_table_lock = threading.Lock()


class SpeechCache:
    def __init__(self, directory: Path, max_bytes: int) -> None:
        self._directory, self._max_bytes = directory, max_bytes
        #: The free capacity at the last directory scan, less the bytes written since.
        self._free_bytes = 0

    def get_path(self, sentence: str, inputs: object) -> Path:
        """Return the entry for the synthesis `inputs`. Its prefix depends only on `sentence`, for deletion."""
        return (
            self._directory
            / f"{_compute_digest(normalize_text(sentence))}-{_compute_digest(repr(inputs))}.flac"
        )

    def read_samples(self, path: Path) -> Samples | None:
        try:
            samples = decode_audio(path.read_bytes()).samples
        except OSError, Rejection:
            return None
        with contextlib.suppress(OSError):
            # An explicit time has a finer resolution than the file system's clock.
            os.utime(path, ns=(time.time_ns(),) * 2)
        return samples

    def get_or_create(self, path: Path, synthesize: Callable[[], Samples]) -> Samples:
        """Concurrent calls for one `path` share a synthesis, and do not block calls for other paths."""
        with _lock_table_lock:
            lock = _locks_by_path.setdefault(path, threading.Lock())
        with lock:
            if (samples := self.read_samples(path)) is not None:
                return samples
            audio = encode_audio(synthesize(), container="flac", codec="flac")
            with contextlib.suppress(OSError):  # An unwritable cache must not fail the request.
                self._write_entry(path, audio)
            # Decoded again, so that a miss and a hit return identical samples.
            return decode_audio(audio).samples

    def delete_sentences(self, sentences: Iterable[str]) -> None:
        prefixes = {_compute_digest(normalize_text(sentence)) for sentence in sentences}
        for path in self._directory.glob("*"):
            # A temporary file left by a crash has a leading dot.
            if path.name.removeprefix(".").partition("-")[0] in prefixes:
                path.unlink(missing_ok=True)

    def _write_entry(self, path: Path, audio: bytes) -> None:
        self._directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        with atomic_write(path) as file:
            file.write(audio)
        self._free_bytes -= len(audio)
        if self._free_bytes < 0:
            self._evict_least_recently_used()

    def _evict_least_recently_used(self) -> None:
        entries = [(entry.stat(), entry.path) for entry in os.scandir(self._directory)]
        free_bytes = self._max_bytes - sum(stat.st_size for stat, _ in entries)
        for stat, path in sorted(entries, key=lambda entry: entry[0].st_mtime_ns):
            if free_bytes >= 0:
                break
            Path(path).unlink(missing_ok=True)
            free_bytes += stat.st_size
        # Other processes write to the directory too, so it is scanned again after a twentieth of its capacity.
        self._free_bytes = min(free_bytes, self._max_bytes // 20)


def normalize_text(text: str) -> str:
    """Return the words of `text` in lower case, without punctuation or pronunciation overrides."""
    return " ".join(re.findall(r"\w+", strip_overrides(text).casefold()))


def _compute_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
