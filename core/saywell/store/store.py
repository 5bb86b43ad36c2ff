"""The data directory: its database, its recordings and the practice repositories."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from saywell.store.access import AccessRepository
from saywell.store.attempts import AttemptRepository
from saywell.store.database import Database, StoreError, wrap_storage_errors
from saywell.store.evidence import EvidenceRepository
from saywell.store.exercises import ExerciseRepository
from saywell.store.learners import LearnerRepository
from saywell.store.lesson_runs import LessonRunRepository
from saywell.store.policy_values import PolicyValueRepository
from saywell.store.progress import ProgressRepository
from saywell.store.recordings import RecordingRepository
from saywell.store.turns import TurnRepository

log = logging.getLogger(__name__)


class Store:
    """Thread-safe, and safe to open from several processes. Other repositories are built on `database`."""

    def __init__(self, data_dir: Path) -> None:
        self.data_dir = data_dir
        self.database = Database(data_dir / "saywell.db", before_commit=self._schedule_purge)
        self.recordings = RecordingRepository(data_dir / "recordings")
        self.learners = LearnerRepository(self.database)
        self.exercises = ExerciseRepository(self.database)
        self.lesson_runs = LessonRunRepository(self.database)
        self.attempts = AttemptRepository(self.database, self.recordings)
        self.evidence = EvidenceRepository(self.database)
        self.turns = TurnRepository(self.database)
        self.progress = ProgressRepository(self.database)
        self.policy_values = PolicyValueRepository(self.database)
        self.access = AccessRepository(self.database)
        self._purge_discarded_recordings()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Make the repository calls in the block atomic. Transactions nest."""
        with self.database.transaction():
            yield

    def _schedule_purge(self) -> None:
        if self.database.fetch_value("SELECT attempt FROM discarded LIMIT 1"):
            self.database.call_after_commit(self._purge_discarded_recordings)

    def _purge_discarded_recordings(self) -> None:
        """Delete the files of deleted attempts. An interrupted purge is completed at the next start."""
        try:
            with wrap_storage_errors():
                rows = self.database.connection.execute("SELECT attempt FROM discarded").fetchall()
                if not rows:
                    return
                for (attempt_id,) in rows:
                    self.recordings.delete(attempt_id)
                with self.database.transaction() as connection:
                    connection.conn.executemany("DELETE FROM discarded WHERE attempt = ?", rows)
                self.database.truncate_wal()
        except StoreError as error:
            log.warning("Deleted recordings will be removed later. %s", error)
