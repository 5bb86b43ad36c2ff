import multiprocessing
import os
import signal

import pytest

from saywell.operations import backup, restore
from saywell.operations.retention import enforce_retention
from saywell.operations.temporary_files import delete_abandoned_files, hold_backup_directory
from saywell.store import Store
from tests.support.waiting import wait_until

RECORDING = b"a private recording" * 1000

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork")


def list_copies(directory):
    return [path for path in directory.rglob("*") if path.is_file() and RECORDING[:99] in path.read_bytes()]


def run_until_killed(module, function_name, operation):
    """Run `operation` in a child process that gets SIGKILL when it calls `module.function_name`."""

    def run_operation():
        setattr(module, function_name, lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL))
        operation()

    process = multiprocessing.get_context("fork").Process(target=run_operation)
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "data")
    store.attempts.add(store.learners.get_or_create("web:one").id, RECORDING, "text", accent="us")
    (tmp_path / "backups").mkdir()
    return store


def test_server_deletes_the_files_of_a_killed_backup(store, tmp_path):
    run_until_killed(backup, "version", lambda: backup.create_backup(store.data_dir, tmp_path / "backups"))
    assert list_copies(tmp_path / "backups")
    with enforce_retention(store, None):
        wait_until(lambda: not [*(tmp_path / "backups").iterdir(), *store.data_dir.glob("backup-*")])
    assert store.recordings.read(1) == RECORDING


def test_next_backup_deletes_the_files_of_a_killed_restore(store, tmp_path):
    backup_path, _ = backup.create_backup(store.data_dir, tmp_path / "backups")
    run_until_killed(
        restore, "stop_servers", lambda: restore.restore_backup(backup_path, store.data_dir, replace=True)
    )
    assert len(list_copies(store.data_dir)) == 2
    backup.create_backup(store.data_dir, tmp_path / "next.zip")
    assert list_copies(store.data_dir) == [store.recordings.get_path(1)]


def test_running_backup_is_kept_and_old_unmarked_files_are_deleted(store, tmp_path):
    parent = tmp_path / "backups"
    (parent / ".saywell-old").mkdir()
    for name in (".saywell-old/saywell.db", ".saywell-1.zip.0a.tmp", ".saywell-notes"):
        (parent / name).touch()
    for path in parent.iterdir():
        os.utime(path, (0, 0))
    with hold_backup_directory(store.data_dir, parent) as directory:
        delete_abandoned_files(store.data_dir, parent)
        assert set(parent.iterdir()) == {directory, parent / ".saywell-notes"}
