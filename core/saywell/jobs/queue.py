"""An unbounded priority queue of scoring jobs. Short recordings overtake long ones, without starving them."""

import bisect
import itertools
import logging
import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import nullcontext, suppress
from operator import attrgetter
from pathlib import Path
from typing import IO

from tenacity import RetryError, Retrying, retry_if_exception_type, stop_after_attempt

from saywell.engine import Engine
from saywell.errors import SaywellError
from saywell.jobs.job import Job
from saywell.jobs.workers import ProcessWorker, ThreadWorker, Worker, WorkerLostError
from saywell.logs import describe_exception
from saywell.results import Assessment
from saywell.settings import Settings
from saywell.settings.detection import Strictness
from saywell.text.script import Accent

log = logging.getLogger(__name__)

#: A recording of at least this duration never occupies the last idle worker.
LONG_JOB_SECONDS = 30
#: Shorter jobs can overtake a job for this fraction of its recording's duration.
PRIORITY_DELAY_RATIO = 0.1
#: A job fails after its worker has been lost this many times.
MAX_RUNS_PER_JOB = 3
_MAX_DEFAULT_CORES = 8
#: The delay between attempts to start a worker doubles up to this limit.
MAX_STARTUP_DELAY_SECONDS = 60

#: A path or a seekable file is read when its job starts.
type JobAudio = bytes | Path | IO[bytes]


class QueueClosedError(SaywellError):
    def __init__(self) -> None:
        super().__init__("Saywell is shutting down. Try again in a moment.")


class ScoringFuture(Future[Assessment]):
    """The assessment of a queued job, with its scheduling state."""

    def __init__(
        self,
        queue: ScoringQueue,
        load_job: Callable[[], Job],
        duration_seconds: float,
        on_start: Callable[[], None] | None,
        *,
        needs_transcription: bool,
    ) -> None:
        super().__init__()
        self._queue = queue
        #: Cleared after the job has run, to release the audio.
        self.load_job: Callable[[], Job] | None = load_job
        self.on_start = on_start
        self.is_long = needs_transcription or duration_seconds >= LONG_JOB_SECONDS
        #: Jobs start in ascending order of this `time.monotonic` value.
        self.priority_time = time.monotonic() + PRIORITY_DELAY_RATIO * duration_seconds

    @property
    def queue_position(self) -> int:
        """The 1-based position among the waiting jobs, or 0 once the job has started."""
        return self._queue.get_position(self)


class ScoringQueue:
    """Runs one thread for each entry of `workers`."""

    def __init__(self, workers: Sequence[Worker]) -> None:
        self._workers = workers
        self._threads: list[threading.Thread] = []
        self._waiting: list[ScoringFuture] = []
        self._running: set[ScoringFuture] = set()
        self._starting_count = len(workers)
        self._condition = threading.Condition()
        self._closed = False
        #: Set once every worker has loaded its models.
        self.ready = threading.Event()
        #: Why a worker last failed to load its models, or None once one has succeeded. Jobs wait meanwhile.
        self.startup_error: str | None = None

    @classmethod
    def from_settings(cls, settings: Settings) -> ScoringQueue:
        """Use Celery if `cluster.broker_url` is set, and local subprocesses otherwise."""
        if not settings.cluster.broker_url:
            return cls.with_process_workers(settings)
        from saywell.jobs.cluster import CeleryWorker

        return cls([CeleryWorker(settings)] * settings.cluster.jobs)

    @classmethod
    def with_process_workers(cls, settings: Settings) -> ScoringQueue:
        """The default is one worker per core plus one, so long jobs can use every core without blocking short ones."""
        worker_count = settings.coach.workers or min(os.process_cpu_count() or 1, _MAX_DEFAULT_CORES) + 1
        return cls([ProcessWorker(settings) for _ in range(worker_count)])

    @classmethod
    def with_thread_workers(cls, engine: Engine, count: int = 2) -> ScoringQueue:
        return cls([ThreadWorker(engine)] * count)

    def start(self) -> None:
        """Start the workers in the background. Idempotent; `submit` calls it too."""
        with self._condition:
            if self._closed:
                raise QueueClosedError
            if not self._threads:
                for worker in self._workers:
                    thread = threading.Thread(
                        target=self._run_worker_loop, args=(worker,), name="scoring", daemon=True
                    )
                    self._threads.append(thread)
                    thread.start()

    def submit(
        self,
        audio: JobAudio,
        text: str | None,
        *,
        accent: Accent | None = None,
        reference: bytes | Path | None = None,
        strictness: Strictness | None = None,
        first_language: str | None = None,
        contrasts: Sequence[str] = (),
        question: str | None = None,
        transcript: str | None = None,
        on_start: Callable[[], None] | None = None,
    ) -> ScoringFuture:
        """Queue a job. A `text` of None is free speech. `on_start` is called just before each run."""

        def load_job() -> Job:
            # A reference recording that has been deleted since submission is omitted.
            is_deleted = isinstance(reference, Path) and not reference.exists()
            reference_audio = _read_bytes(reference) if reference and not is_deleted else None
            return Job(
                _read_bytes(audio),
                text,
                accent,
                reference_audio,
                strictness,
                first_language,
                contrasts,
                question,
                transcript,
            )

        known_text = transcript if text is None else text
        duration_seconds = _estimate_duration_seconds(audio, known_text)
        future = ScoringFuture(
            self, load_job, duration_seconds, on_start, needs_transcription=known_text is None
        )
        with self._condition:
            self.start()
            bisect.insort(self._waiting, future, key=attrgetter("priority_time"))
            self._condition.notify_all()
        return future

    def get_position(self, future: ScoringFuture) -> int:
        with self._condition:
            return self._waiting.index(future) + 1 if future in self._waiting else 0

    @property
    def waiting_count(self) -> int:
        return len(self._waiting)

    def close(self, grace_seconds: float = 10) -> None:
        """Fail the waiting jobs with `QueueClosedError`, and give the running ones `grace_seconds` to finish."""
        with self._condition:
            self._closed = True
            unstarted, self._waiting = self._waiting, []
            self._condition.notify_all()
        for future in unstarted:
            if future.set_running_or_notify_cancel():
                future.set_exception(QueueClosedError())
        with self._condition:
            self._condition.wait_for(lambda: not self._running, grace_seconds)
        for worker in self._workers:
            worker.close()
        for thread in self._threads:
            thread.join(grace_seconds)

    def _run_worker_loop(self, worker: Worker) -> None:
        try:
            self._prepare_worker(worker)
        except QueueClosedError:
            return
        with self._condition:
            self._starting_count -= 1
            if not self._starting_count:
                self.ready.set()
        while future := self._claim_next_job():
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(self._run_with_retries(worker, future))
                except Exception as error:
                    future.set_exception(error)
            with self._condition:
                future.load_job = None
                self._running.remove(future)
                self._condition.notify_all()

    def _prepare_worker(self, worker: Worker) -> None:
        """Retry until `worker` is ready: a missing connection must leave attempts pending, not failed."""
        for failure_count in itertools.count():
            try:
                worker.prepare()
            except Exception as error:
                with self._condition:
                    if not self._closed and not self.startup_error:
                        log.error("Recordings will wait until a scoring worker can start: %s", error)
                    self.startup_error = describe_exception(error)
                    delay_seconds = min(2**failure_count, MAX_STARTUP_DELAY_SECONDS)
                    if self._condition.wait_for(lambda: self._closed, delay_seconds):
                        raise QueueClosedError from error
            else:
                self.startup_error = None
                return

    def _claim_next_job(self) -> ScoringFuture | None:
        """Block until a job may start. Return None once the queue is closed."""
        with self._condition:
            while not self._closed:
                long_count = sum(future.is_long for future in self._running)
                can_start_long = long_count < max(1, len(self._workers) - 1)
                eligible = (future for future in self._waiting if can_start_long or not future.is_long)
                if future := next(eligible, None):
                    self._waiting.remove(future)
                    self._running.add(future)
                    return future
                self._condition.wait()
        return None

    def _run_with_retries(self, worker: Worker, future: ScoringFuture) -> Assessment:
        def run_once() -> Assessment:
            assert future.load_job
            self._prepare_worker(worker)
            try:
                if future.on_start:
                    future.on_start()
                return Assessment.model_validate_json(worker.run(future.load_job()))
            except WorkerLostError as error:
                if self._closed:
                    raise QueueClosedError from error
                log.warning("A scoring worker was lost: %s.", error)
                raise

        retrying = Retrying(
            retry=retry_if_exception_type(WorkerLostError), stop=stop_after_attempt(MAX_RUNS_PER_JOB)
        )
        try:
            return retrying(run_once)
        except RetryError:
            message = "The scoring worker stopped each time that it was given this recording."
            raise SaywellError(message) from None


def _read_bytes(source: JobAudio) -> bytes:
    if isinstance(source, bytes):
        return source
    if isinstance(source, Path):
        return source.read_bytes()
    source.seek(0)
    return source.read()


def _estimate_duration_seconds(audio: JobAudio, text: str | None) -> float:
    """Estimate from the file size and word count: untrusted audio is decoded only in a worker, which may crash."""
    byte_count, magic = 0, b""
    if isinstance(audio, bytes):
        byte_count, magic = len(audio), audio[:4]
    else:
        # A missing file fails the job later, in `load_job`.
        with suppress(OSError), audio.open("rb") if isinstance(audio, Path) else nullcontext(audio) as file:
            magic, byte_count = file.read(4), file.seek(0, os.SEEK_END)
    # Without a word count as the lower bound, assume the low bit rate of a voice note.
    compressed_bytes_per_second = 3_000 if text is None else 12_000
    bytes_per_second = 96_000 if magic in (b"RIFF", b"fLaC") else compressed_bytes_per_second
    return max(len((text or "").split()) / 2, byte_count / bytes_per_second)
