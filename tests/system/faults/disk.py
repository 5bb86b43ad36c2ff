"""Two ways to make the disk full for a server process on demand."""

import contextlib
import errno
import resource
import subprocess
from collections.abc import Iterator
from pathlib import Path

import psutil


class FileSizeLimitDisk:
    """Fails any write beyond a file's first 1000 bytes. It needs no privileges, but SQLite sees an I/O error."""

    description = "a file-size limit"

    def exhaust_space(self, pid: int) -> None:
        _set_file_size_limit(pid, 1000)

    def release_space(self, pid: int) -> None:
        _set_file_size_limit(pid, resource.RLIM_INFINITY)


class TmpfsDisk:
    description = "a tmpfs filled to its last block"

    def __init__(self, mount_point: Path) -> None:
        self._filler_path = mount_point / "filler"

    def exhaust_space(self, pid: int) -> None:
        with self._filler_path.open("ab", buffering=0) as file:
            try:
                while True:
                    file.write(bytes(1 << 20))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

    def release_space(self, pid: int) -> None:
        self._filler_path.unlink()


type FillableDisk = FileSizeLimitDisk | TmpfsDisk


@contextlib.contextmanager
def create_fillable_disk(directory: Path, *, use_tmpfs: bool) -> Iterator[FillableDisk]:
    """Create `directory`. Mount a tmpfs on it if `use_tmpfs` and permitted; otherwise use a file size limit."""
    directory.mkdir()
    mount_command = ["mount", "-t", "tmpfs", "-o", "size=200m,mode=700", "tmpfs", directory]
    if not use_tmpfs or subprocess.run(mount_command, capture_output=True).returncode:
        yield FileSizeLimitDisk()
        return
    try:
        yield TmpfsDisk(directory)
    finally:
        subprocess.run(["umount", "--lazy", directory], check=True)


def _set_file_size_limit(pid: int, max_bytes: int) -> None:
    with contextlib.suppress(psutil.NoSuchProcess):
        psutil.Process(pid).rlimit(resource.RLIMIT_FSIZE, (max_bytes, resource.RLIM_INFINITY))
