"""Runs stored attempts through the scoring queue, so that each is counted exactly once despite crashes."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

from saywell.coach.turns import Turn, load_turn
from saywell.errors import Rejection, SaywellError
from saywell.i18n.languages import use_language
from saywell.i18n.messages import format_text
from saywell.jobs import QueueClosedError, ScoringFuture, ScoringQueue
from saywell.results import Assessment
from saywell.store import Attempt, Store, StoreError

log = logging.getLogger(__name__)

#: An attempt that is resumed more often than this is assumed to crash the process, and is marked as failed.
MAX_RESUME_COUNT = 10
#: The age at which a pending attempt may have been abandoned by another process.
STALE_SECONDS = 60

#: Arguments: the attempt, its assessment, and whether scoring failed.
type SaveResult = Callable[[Attempt, Assessment, bool], None]


class AttemptDeletedError(SaywellError):
    def __init__(self) -> None:
        super().__init__("This attempt has been deleted.")


class ScoringCoordinator:
    """Two processes may score the same attempt; `save_result` must store only the first result."""

    def __init__(self, store: Store, queue: ScoringQueue, save_result: SaveResult) -> None:
        self._store, self._queue, self._save_result = store, queue, save_result
        self._in_flight: dict[int, tuple[ScoringFuture, Future[Turn]]] = {}
        #: Attempts whose last result raised `StoreError`. Their retries do not count toward the resume limit.
        self._unsaved_ids: set[int] = set()
        self._lock = threading.RLock()
        self._start_time = time.time()
        self._stop_event = threading.Event()
        self._resume_thread = threading.Thread(target=self._resume_stale_attempts, name="resume", daemon=True)

    def start(self) -> None:
        self._queue.start()
        if not self._resume_thread.ident:
            self._resume_thread.start()

    def close(self) -> None:
        self._stop_event.set()
        if self._resume_thread.ident:
            self._resume_thread.join()
        self._queue.close()

    def score_attempt(self, attempt_id: int) -> Future[Turn]:
        turn_future = _create_uncancellable_future()
        with self._lock:
            if attempt_id in self._in_flight:
                return self._in_flight[attempt_id][1]
            attempt = self._store.attempts.get(attempt_id)
            if not attempt or attempt.status != "pending":
                self._resolve_future(turn_future, attempt_id, lambda: None)
                return turn_future
            job = self._submit_job(attempt, None)
            self._in_flight[attempt_id] = job, turn_future
        job.add_done_callback(
            lambda _: self._resolve_future(turn_future, attempt_id, lambda: self._complete_job(attempt, job))
        )
        return turn_future

    def rescore_attempt(
        self, attempt: Attempt, text: str | None, replace_result: Callable[[Assessment], None]
    ) -> Future[Turn]:
        """Score a finished `attempt` again. `replace_result` is called only if the job succeeds.

        `text`, if given, replaces the attempt's text or transcript.
        """
        job, turn_future = self._submit_job(attempt, text), _create_uncancellable_future()
        job.add_done_callback(
            lambda _: self._resolve_future(turn_future, attempt.id, lambda: replace_result(job.result()))
        )
        return turn_future

    def cancel_job(self, attempt_id: int) -> None:
        """Cancel the job of a deleted attempt, unless it is running."""
        if futures := self._in_flight.get(attempt_id):
            futures[0].cancel()

    def get_queue_position(self, attempt_id: int) -> int:
        futures = self._in_flight.get(attempt_id)
        return futures[0].queue_position if futures else 0

    def _submit_job(self, attempt: Attempt, text: str | None) -> ScoringFuture:
        recordings = self._store.recordings
        is_resumed = attempt.created < self._get_stale_cutoff() and attempt.id not in self._unsaved_ids
        exercise, is_free = self._store.exercises.get(attempt.exercise), attempt.mode == "free"
        if text is None:
            text = attempt.transcript if is_free else attempt.text
        return self._queue.submit(
            recordings.get_path(attempt.id),
            None if is_free else text,
            question=attempt.question,
            transcript=text if is_free else None,
            strictness=attempt.strictness,
            first_language=attempt.first_language,
            contrasts=[word for word in exercise.choices if word != text] if exercise else (),
            accent=attempt.accent,
            reference=recordings.get_reference_path(attempt.reference) if attempt.reference else None,
            on_start=(lambda: self._record_resume(attempt.id)) if is_resumed else None,
        )

    def _resolve_future(self, turn_future: Future[Turn], attempt_id: int, save: Callable[[], None]) -> None:
        """Call `save`, then resolve `turn_future` with the attempt's turn or with the exception."""
        try:
            save()
            if not (turn := load_turn(self._store, attempt_id)):
                raise AttemptDeletedError
        except Exception as error:
            is_routine = isinstance(error, QueueClosedError | AttemptDeletedError | Rejection)
            if not is_routine and attempt_id not in self._unsaved_ids:
                is_unexpected = not isinstance(error, SaywellError)
                log.error("Attempt %d has no result yet: %s", attempt_id, error, exc_info=is_unexpected)
            if isinstance(error, StoreError):
                self._unsaved_ids.add(attempt_id)
            else:
                self._unsaved_ids.discard(attempt_id)
            turn_future.set_exception(error)
        else:
            self._unsaved_ids.discard(attempt_id)
            turn_future.set_result(turn)

    def _complete_job(self, attempt: Attempt, job: ScoringFuture) -> None:
        try:
            if job.cancelled():
                return
            error = job.exception()
            if isinstance(error, QueueClosedError | StoreError):
                raise error  # The attempt stays pending and is resumed later.
            if error:
                log.error("Attempt %d could not be scored: %s", attempt.id, error)
                with use_language("en"):  # Stored messages are translated when they are displayed.
                    message = format_text("turns.failed")
                assessment = Assessment(
                    status="rejected", mode=attempt.mode, reason="unreadable", message=message
                )
            else:
                assessment = job.result()
            self._save_result(attempt, assessment, bool(error))
        finally:
            with self._lock:
                del self._in_flight[attempt.id]

    def _record_resume(self, attempt_id: int) -> None:
        if self._store.attempts.increment_resume_count(attempt_id) > MAX_RESUME_COUNT:
            raise SaywellError(f"scoring was resumed {MAX_RESUME_COUNT} times without finishing")

    def _get_stale_cutoff(self) -> float:
        return max(self._start_time, time.time() - STALE_SECONDS)

    def _resume_stale_attempts(self) -> None:
        while True:
            try:
                for attempt_id in self._store.attempts.list_pending_ids(before=self._get_stale_cutoff()):
                    self.score_attempt(attempt_id)
            except Exception as error:
                log.error("Could not resume unfinished attempts: %s", error)
            if self._stop_event.wait(STALE_SECONDS / 4):
                return


def _create_uncancellable_future() -> Future[Turn]:
    """Return a future in the running state, so that one of several waiting callers cannot cancel it."""
    future: Future[Turn] = Future()
    future.set_running_or_notify_cancel()
    return future
