"""Background threads that deliver the outbox's grades, synchronize with platforms and rescore submissions."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Self

from filelock import FileLock, Timeout

from saywell.classroom import Assignment
from saywell.classroom.outbox import GradeDelivery
from saywell.errors import SaywellError
from saywell.store.lti.platforms import Platform
from saywell_adapters.lti import sync
from saywell_adapters.lti.services import ServiceError
from saywell_adapters.lti.tool import LtiTool

log = logging.getLogger(__name__)

#: The outbox is polled, because other processes also enqueue grades.
_POLL_INTERVAL_SECONDS = 0.2
_SYNC_POLL_INTERVAL_SECONDS = 10
_ERROR_DELAY_SECONDS = 5
_JOIN_TIMEOUT_SECONDS = 2

#: One iteration of a polling loop. Returns True if the next iteration should run without a delay.
type PollStep = Callable[[], bool]


def _authorize_delivery(
    tool: LtiTool, platform: Platform, assignment: Assignment, delivery: GradeDelivery
) -> bool:
    """Read the gradebook, and return False if `delivery` would replace a grade that Saywell did not send."""
    if not sync.can_read_scores(assignment):
        return True
    try:
        if not assignment.grades_imported:
            sync.sync_scores(tool, platform, assignment)
        scores = tool.services.fetch_scores(platform, assignment, delivery.subject)
    except ServiceError as error:
        if error.failure_kind == "refused":
            return True  # Posting the score either succeeds or reports the cause.
        raise ServiceError("outage", str(error)) from error
    return tool.classroom.gradebook.authorize_delivery(delivery, scores.get(delivery.subject))


def deliver_next_grade(tool: LtiTool, site: str) -> bool:
    """Send the site's next due grade. Return False if none is due or the platform is unavailable."""
    outbox = tool.classroom.outbox
    if (delivery := outbox.claim_next_delivery(site)) is None:
        return False
    try:
        if (platform := tool.platforms.get(site)) is None:
            raise ServiceError("outage", "Saywell's administrator has disabled this platform.")
        assignment = tool.classroom.assignments.get(delivery.assignment)
        assert assignment
        if not _authorize_delivery(tool, platform, assignment, delivery):
            return True
        tool.services.post_score(platform, assignment, delivery)
    except SaywellError as error:
        failure_kind = error.failure_kind if isinstance(error, ServiceError) else "outage"
        message = str(error).rstrip(".") + "."
        if failure_kind == "conflict":
            message = "The gradebook holds a newer mark. Send this one again to replace it."
        elif failure_kind == "refused":
            message += " Check that the assignment is published and graded, and the student enrolled."
        outbox.record_failure(delivery, failure_kind, message)
        log.warning("A mark for platform %s was not delivered (%s).", site, failure_kind)
        return failure_kind in ("refused", "conflict")
    outbox.record_success(delivery)
    if sync.can_read_scores(assignment):
        # Moodle accepts a score for an overridden grade, and keeps the override.
        with suppress(ServiceError):
            scores = tool.services.fetch_scores(platform, assignment, delivery.subject)
            tool.classroom.gradebook.compare_score(delivery.work, scores.get(delivery.subject))
    return True


class GradeSender:
    """Runs one thread per platform: its grades are sent serially, and a slow platform blocks no other."""

    def __init__(self, tool: LtiTool) -> None:
        self._tool = tool
        self._stop_event = threading.Event()
        self._workers: dict[str, threading.Thread] = {}
        # The operating system releases the lock of a killed process, so another process can take over.
        self._leader_lock = FileLock(tool.settings.data_dir / "outbox.lock", thread_local=False)
        self._supervisor = self._create_thread("outbox", self._start_missing_workers, _POLL_INTERVAL_SECONDS)

    def __enter__(self) -> Self:
        self._supervisor.start()
        return self

    def __exit__(self, *exception_info: object) -> None:
        self._stop_event.set()
        self._supervisor.join()
        # A grade whose request is interrupted is sent again at the next start.
        for worker in self._workers.values():
            worker.join(timeout=_JOIN_TIMEOUT_SECONDS)
        self._leader_lock.release(force=True)

    def _start_missing_workers(self) -> bool:
        if not self._leader_lock.is_locked:
            try:
                self._leader_lock.acquire(blocking=False)
            except Timeout:
                return False
            self._ensure_worker("rescore", self._tool.classroom.review.rescore_next_stale)
            self._ensure_worker(
                "sync", partial(sync.sync_next_assignment, self._tool), _SYNC_POLL_INTERVAL_SECONDS
            )
        for site in self._tool.classroom.outbox.list_due_sites():
            self._ensure_worker(f"outbox-{site}", partial(deliver_next_grade, self._tool, site))
        return False

    def _ensure_worker(
        self, name: str, step: PollStep, interval_seconds: float = _POLL_INTERVAL_SECONDS
    ) -> None:
        if name not in self._workers:
            self._workers[name] = self._create_thread(name, step, interval_seconds)
            self._workers[name].start()

    def _create_thread(self, name: str, step: PollStep, interval_seconds: float) -> threading.Thread:
        return threading.Thread(
            target=self._poll_until_stopped, args=[step, interval_seconds], name=name, daemon=True
        )

    def _poll_until_stopped(self, step: PollStep, interval_seconds: float) -> None:
        delay_seconds = 0.0
        while not self._stop_event.wait(delay_seconds):
            try:
                delay_seconds = 0 if step() else interval_seconds
            except Exception as error:
                if not self._stop_event.is_set():
                    is_unexpected = not isinstance(error, SaywellError)
                    log.error("Marks are held up: %s", error, exc_info=is_unexpected)
                delay_seconds = _ERROR_DELAY_SECONDS
