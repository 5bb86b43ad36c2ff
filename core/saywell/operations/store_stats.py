"""Backlog statistics of a store, for `saywell doctor` and the Prometheus metrics."""

import time
from typing import NamedTuple

from saywell.store import Store
from saywell.store.classroom.outbox import OutboxRepository
from saywell.store.maintenance import MaintenanceRepository


class StoreStats(NamedTuple):
    #: Keyed by attempt status.
    attempt_counts: dict[str, int]
    #: Age of the oldest unscored attempt, or 0 if there is none.
    oldest_pending_seconds: float
    undelivered_grade_count: int
    #: The undelivered grades whose last delivery failed.
    failed_grade_count: int
    #: Age of the oldest undelivered grade that can be sent, or 0 if there is none.
    oldest_grade_seconds: float


def collect_store_stats(store: Store) -> StoreStats:
    repository = MaintenanceRepository(store.database)
    undelivered_count, failed_count = OutboxRepository(store.database).count_undelivered()
    return StoreStats(
        attempt_counts=repository.count_attempts_by_status(),
        oldest_pending_seconds=_compute_age_seconds(repository.get_oldest_pending_time()),
        undelivered_grade_count=undelivered_count,
        failed_grade_count=failed_count,
        oldest_grade_seconds=_compute_age_seconds(repository.get_oldest_deliverable_grade_time()),
    )


def _compute_age_seconds(timestamp: float | None) -> float:
    return max(0, time.time() - timestamp) if timestamp else 0
