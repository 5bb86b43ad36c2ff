"""Copies and inspects a database file without migrating it, which opening a `Database` would do.

Every function may raise `sqlite3.Error`.
"""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from saywell.store.database import Database
from saywell.store.revocation_journal import Revocation

_BUSY_TIMEOUT_SECONDS = 30


class SchemaSummary(NamedTuple):
    #: The applied migrations, as `(migration_set, name)`.
    migrations: set[tuple[str, str]]
    #: The definitions of all triggers and views: the SQL that the database executes implicitly.
    executable_sql: set[str]


def write_snapshot(database_path: Path, snapshot_path: Path) -> None:
    """Copy a live database in one read transaction. Writers are not blocked, and deleted rows are not copied."""
    with closing(_open_connection(database_path)) as connection:
        connection.execute("VACUUM INTO ?", [str(snapshot_path.absolute())])


def list_attempt_statuses(database_path: Path) -> list[tuple[int, str]]:
    """Return `(attempt_id, status)` for every attempt."""
    with closing(_open_connection(database_path)) as connection:
        return connection.execute("SELECT id, status FROM attempts").fetchall()


def read_revocations(database_path: Path) -> list[Revocation]:
    """Return the revocation log in order. A database of release 0.1.0 has none."""
    with closing(_open_connection(database_path)) as connection:
        if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'revocations'").fetchall():
            return []
        rows = connection.execute("SELECT token, kind, subject, detail FROM revocations ORDER BY rowid")
        return [Revocation(*row) for row in rows]


def find_corruption(database_path: Path) -> str | None:
    """Return the first error that `PRAGMA quick_check` reports, or None if the database is intact."""
    with closing(_open_connection(database_path)) as connection:
        (result,) = connection.execute("PRAGMA quick_check(1)").fetchone()
    return None if result == "ok" else str(result)


def read_schema_summary(database_path: Path) -> SchemaSummary:
    with closing(_open_connection(database_path)) as connection:
        rows = connection.execute("SELECT sql FROM sqlite_master WHERE type IN ('trigger', 'view')")
        executable_sql = {sql for (sql,) in rows}
        # Check that it is a table before querying it: a view with this name might never terminate.
        if not connection.execute(
            "SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = '_sqlite_migrations'"
        ).fetchall():
            return SchemaSummary(set(), executable_sql)
        migrations = set(connection.execute("SELECT migration_set, name FROM _sqlite_migrations"))
    return SchemaSummary(migrations, executable_sql)


def build_current_schema_summary() -> SchemaSummary:
    """Return the summary of a new database of this release."""
    with tempfile.TemporaryDirectory() as directory:
        database_path = Path(directory, "empty.db")
        Database(database_path).connection.close()
        return read_schema_summary(database_path)


def _open_connection(database_path: Path) -> sqlite3.Connection:
    """Open an existing file. It may come from a backup, so its schema is not trusted."""
    uri = f"{database_path.absolute().as_uri()}?mode=rw"
    connection = sqlite3.connect(uri, uri=True, timeout=_BUSY_TIMEOUT_SECONDS)
    connection.setconfig(sqlite3.SQLITE_DBCONFIG_TRUSTED_SCHEMA, False)
    return connection
