"""SQLite access: thread-local connections, write transactions and migrations."""

import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlite_utils
from filelock import FileLock

from saywell.errors import SaywellError, one_line
from saywell.store.migrations import MIGRATION_SETS
from saywell.store.revocation_journal import journal_new_revocations

_BUSY_TIMEOUT_SECONDS = 30
_STORAGE_ERROR_CODES = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_CORRUPT,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_NOTADB,
    sqlite3.SQLITE_READONLY,
}
# The page cache is small: a server has about 100 connections, and each write invalidates all their caches.
_PRAGMAS = ("foreign_keys = ON", "synchronous = FULL", "secure_delete = ON", "cache_size = -256")


class StoreError(SaywellError):
    """The storage device is full, locked or corrupt. The transaction was rolled back."""


@contextmanager
def wrap_storage_errors() -> Iterator[None]:
    """Re-raise I/O errors as `StoreError`. SQL errors, such as constraint violations, propagate unchanged."""
    try:
        yield
    except (OSError, sqlite3.DatabaseError) as error:
        primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if isinstance(error, sqlite3.DatabaseError) and primary_code not in _STORAGE_ERROR_CODES:
            raise
        cause = getattr(error, "strerror", None) or one_line(error)
        raise StoreError(f"Nothing was saved: {cause}. Check the data folder and its free space.") from error


class _ThreadState(threading.local):
    connection: sqlite_utils.Database | None = None
    commit_callbacks: list[Callable[[], None]]


class Database:
    """A SQLite file that threads and processes can share."""

    def __init__(self, path: Path, *, before_commit: Callable[[], None] | None = None) -> None:
        """Create or open `path` and apply pending migrations.

        `before_commit` is called at the end of every outermost transaction, while it is still open.
        """
        self.path = path
        self._before_commit = before_commit
        self._thread_state = _ThreadState()
        # SQLite's busy handler polls with increasing sleeps; a lock hands over between threads immediately.
        self._write_lock = threading.Lock()
        with wrap_storage_errors():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock")):
                # Closing any descriptor of an open database would release this process's POSIX locks on it.
                if not path.exists():
                    path.touch(mode=0o600)
                self.connection.enable_wal()
                for migrations in MIGRATION_SETS:
                    migrations.apply(self.connection)

    @property
    def connection(self) -> sqlite_utils.Database:
        """The calling thread's connection."""
        if self._thread_state.connection is None:
            raw_connection = sqlite3.connect(self.path, timeout=_BUSY_TIMEOUT_SECONDS)
            for pragma in _PRAGMAS:
                raw_connection.execute(f"PRAGMA {pragma}")
            self._thread_state.connection = sqlite_utils.Database(raw_connection, execute_plugins=False)
        return self._thread_state.connection

    @contextmanager
    def transaction(self) -> Iterator[sqlite_utils.Database]:
        """Run the block in a write transaction, or in a savepoint if one is already open."""
        connection = self.connection
        if connection.conn.in_transaction:
            with wrap_storage_errors(), connection.atomic():
                yield connection
            return
        callbacks: list[Callable[[], None]] = []
        self._thread_state.commit_callbacks = callbacks
        with self._write_lock, wrap_storage_errors():
            # A deferred transaction that reads and then writes fails if another writer commits in between.
            connection.execute("BEGIN IMMEDIATE")
            try:
                yield connection
                if self._before_commit:
                    self._before_commit()
                journal_new_revocations(connection.conn, self.path.parent)
                connection.commit()
            finally:
                connection.rollback()
        for callback in callbacks:
            callback()

    def call_after_commit(self, callback: Callable[[], None]) -> None:
        """Schedule `callback` to run after the outermost transaction commits. Requires an open transaction."""
        self._thread_state.commit_callbacks.append(callback)

    def execute(self, sql: str, *parameters: Any) -> sqlite3.Cursor:
        """Execute one write statement, in a transaction of its own if none is open."""
        if self.connection.conn.in_transaction:
            return self.connection.execute(sql, parameters)
        with self.transaction() as connection:
            return connection.execute(sql, parameters)

    def fetch_all(self, sql: str, *parameters: Any) -> Sequence[dict[str, Any]]:
        cursor = self.connection.execute(sql, parameters)
        column_names = [column[0] for column in cursor.description]
        return [dict(zip(column_names, row, strict=True)) for row in cursor]

    def fetch_one(self, sql: str, *parameters: Any) -> dict[str, Any] | None:
        return next(iter(self.fetch_all(sql, *parameters)), None)

    def fetch_value(self, sql: str, *parameters: Any) -> Any:
        """Return the first column of the first row, or None if there are no rows."""
        rows = self.connection.execute(sql, parameters).fetchall()
        return rows[0][0] if rows else None

    def insert_row(self, table: str, **values: Any) -> int:
        """Insert a row and return its rowid."""
        # sqlite_utils' `Table.insert` reads the schema on every call and takes ten times as long.
        placeholders = ", ".join("?" * len(values))
        with self.transaction() as connection:
            cursor = connection.execute(
                f"INSERT INTO {table} ({', '.join(values)}) VALUES ({placeholders})", [*values.values()]
            )
        return cursor.lastrowid or 0

    def update_row(self, table: str, row_id: int, /, **values: Any) -> None:
        assignments = ", ".join(f"{column} = ?" for column in values)
        with self.transaction() as connection:
            connection.execute(
                f"UPDATE {table} SET {assignments} WHERE rowid = ?", [*values.values(), row_id]
            )

    def truncate_wal(self) -> None:
        """Checkpoint and empty the write-ahead log, which still holds copies of deleted rows."""
        with wrap_storage_errors():
            self.connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
