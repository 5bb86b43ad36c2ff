import errno
import os
import sqlite3
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from saywell.store import Store, StoreError

WRITER_SOURCE = """
import pathlib, sys
from saywell.store import Store

store = Store(pathlib.Path(sys.argv[1]))
for number in range(20):
    learner = store.learners.get_or_create("one")
    store.attempts.add(learner.id, b"x", "Hi", accent="any", key=str(number))
"""


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "data")


def add_attempt(store, audio=b"sound", **columns):
    return store.attempts.add(store.learners.get_or_create("one").id, audio, "Hello", accent="any", **columns)


def read_recording_files(store):
    return [path.read_bytes() for path in sorted(store.recordings.directory.glob("*/*"))]


def count_rows(store, table):
    return store.database.connection[table].count


def test_store_has_durable_pragmas_and_owner_only_permissions(store):
    names = ("journal_mode", "foreign_keys", "synchronous")
    assert [store.database.fetch_value(f"PRAGMA {name}") for name in names] == ["wal", 1, 2]
    add_attempt(store)
    for path in (store.database.path, store.data_dir, store.recordings.directory):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0


def test_concurrent_processes_migrate_once_and_deduplicate_by_key(tmp_path):
    processes = [subprocess.Popen([sys.executable, "-c", WRITER_SOURCE, tmp_path]) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    store = Store(tmp_path)
    assert (count_rows(store, "learners"), count_rows(store, "attempts")) == (1, 20)
    assert len(read_recording_files(store)) == 20


def test_concurrent_read_modify_write_loses_no_update(store):
    learner = store.learners.get_or_create("one")

    def increment_offset(_):
        with store.transaction():
            store.learners.update(learner.id, utc_offset=store.learners.get(learner.id).utc_offset + 1)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(increment_offset, range(80)))
    assert store.learners.get(learner.id).utc_offset == 80


def test_rolled_back_attempt_leaves_no_orphaned_file(store):
    with pytest.raises(KeyError), store.transaction():
        add_attempt(store, b"rolled back")
        raise KeyError
    assert add_attempt(store, b"committed").id == 1
    assert read_recording_files(store) == [b"committed"]


def test_full_disk_while_writing_the_recording_rolls_back(store, monkeypatch):
    add_attempt(store, b"first")

    def raise_disk_full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(StoreError, match="No space left"):
        add_attempt(store)
    assert (count_rows(store, "attempts"), read_recording_files(store)) == (1, [b"first"])


def test_full_database_rolls_back_and_recovers(store):
    connection, page_count = store.database.connection, store.database.fetch_value("PRAGMA page_count")
    connection.execute(f"PRAGMA max_page_count = {page_count}")
    with pytest.raises(StoreError, match="disk is full"), store.transaction():
        add_attempt(store, key="k" * 100_000)
    connection.execute("PRAGMA max_page_count = 100000")
    assert add_attempt(store).id == 1


def test_constraint_violation_is_not_wrapped_in_store_error(store):
    with pytest.raises(sqlite3.IntegrityError):
        store.attempts.add(99, b"x", "Hello", accent="any")


def test_corrupt_database_file_raises_store_error(tmp_path):
    (tmp_path / "saywell.db").write_bytes(b"not a database" * 100)
    with pytest.raises(StoreError, match="not a database"):
        Store(tmp_path)


def test_recordings_are_deleted_only_after_commit(store):
    attempt = add_attempt(store)
    with pytest.raises(KeyError), store.transaction():
        store.learners.delete(attempt.learner)
        raise KeyError
    assert read_recording_files(store) == [b"sound"]
    store.learners.delete(attempt.learner)
    assert read_recording_files(store) == []
    assert add_attempt(store).id > attempt.id


def test_interrupted_deletion_is_completed_on_reopening(store):
    add_attempt(store)
    store.database.connection.execute("DELETE FROM attempts")
    assert read_recording_files(store)
    assert read_recording_files(Store(store.data_dir)) == []


def test_practice_and_telegram_foreign_keys_are_indexed(store):
    """Without an index, deleting a learner scans the child table once for each parent row."""
    tables = ["learners", "exercises", "attempts", "results", "attempt_sounds", "turns", "mastery", "days"]
    for table in (*tables, "tips_given", "telegram_chats", "telegram_messages"):
        for key in store.database.fetch_all(f"PRAGMA foreign_key_list({table})"):
            plan = store.database.fetch_all(
                f"EXPLAIN QUERY PLAN SELECT 1 FROM {table} WHERE {key['from']} = 1"
            )
            assert plan[0]["detail"].startswith("SEARCH"), (table, key["from"])
