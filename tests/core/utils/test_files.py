import errno
import os
import stat

import pytest

from saywell.utils.files import atomic_write


@pytest.fixture
def path(tmp_path):
    (tmp_path / "file").write_bytes(b"old")
    return tmp_path / "file"


def read_directory(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def test_content_is_replaced_only_when_the_block_ends(path):
    with atomic_write(path) as file:
        file.write(b"new")
        file.flush()
        assert path.read_bytes() == b"old"
    assert read_directory(path.parent) == {"file": b"new"}


def test_exception_in_the_block_leaves_only_the_old_file(path):
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert read_directory(path.parent) == {"file": b"old"}


def test_full_disk_leaves_only_the_old_file(path, monkeypatch):
    def raise_no_space(_descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", raise_no_space)
    with pytest.raises(OSError, match="No space"), atomic_write(path) as file:
        file.write(b"new")
    assert read_directory(path.parent) == {"file": b"old"}


def test_mode_applies_before_any_write_even_over_a_stale_temporary_file(path):
    temporary_path = path.with_suffix(".draft")
    temporary_path.write_bytes(b"left by a crash")
    with atomic_write(path, mode=0o600, temporary_path=temporary_path) as file:
        assert stat.S_IMODE(temporary_path.stat().st_mode) == 0o600
        file.write(b"new")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert read_directory(path.parent) == {"file": b"new"}
