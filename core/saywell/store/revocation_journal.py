"""A copy of the `revocations` table in a JSON Lines file, which outlives a damaged or replaced database."""

import json
import os
import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from saywell.utils.files import sync_directory

JOURNAL_NAME = "revocations.jsonl"


class Revocation(NamedTuple):
    #: Random. A database that has this token already reflects the revocation.
    token: str
    kind: str
    subject: str
    detail: str


def journal_new_revocations(connection: sqlite3.Connection, directory: Path) -> None:
    """Append the rows that the open transaction added. Call this before the commit."""
    sql = "SELECT token, kind, subject, detail FROM revocations WHERE NOT journaled ORDER BY rowid"
    if rows := connection.execute(sql).fetchall():
        append_to_journal(directory, map(Revocation._make, rows))
        connection.execute("UPDATE revocations SET journaled = 1 WHERE NOT journaled")


def append_to_journal(directory: Path, revocations: Iterable[Revocation]) -> None:
    with open(directory / JOURNAL_NAME, "a", encoding="ascii", opener=partial(os.open, mode=0o600)) as file:
        # The newline comes first, to terminate any partial line left by a crash.
        file.writelines(f"\n{json.dumps(revocation)}" for revocation in revocations)
        file.flush()
        os.fsync(file.fileno())
    sync_directory(directory)


def read_journal(directory: Path) -> list[Revocation]:
    """Return the entries in order. A partial line belongs to a transaction that never committed."""
    revocations = []
    with suppress(FileNotFoundError):
        for line in (directory / JOURNAL_NAME).read_bytes().splitlines():
            with suppress(ValueError, TypeError):
                revocations.append(Revocation(*json.loads(line)))
    return revocations
