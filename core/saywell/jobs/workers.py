"""The worker interface, and its thread and subprocess implementations."""

import multiprocessing
import os
import signal
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import override

from saywell.engine import Engine
from saywell.errors import SaywellError
from saywell.jobs.job import Job, run_job, warm_up_engine
from saywell.logs import configure_logging, describe_exception
from saywell.settings import Settings


class WorkerLostError(Exception):
    """The worker crashed, timed out or was closed. The job can be retried."""


class Worker(ABC):
    """Runs one job at a time. `cluster.CeleryWorker` is the remote implementation."""

    def prepare(self) -> None:  # noqa: B027
        """Block until the worker can take a job. Idempotent; called at startup and before each job.

        If it raises, the queue calls it again with backoff.
        """

    @abstractmethod
    def run(self, job: Job) -> str:
        """Return the result of `run_job`. Raises `WorkerLostError`, or `SaywellError` if misconfigured."""

    def close(self) -> None:  # noqa: B027
        """Stop permanently. Called from another thread, possibly during `run`."""


class ThreadWorker(Worker):
    """Shares the caller's engine. It needs no extra memory, but a decoder crash terminates the whole process."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    @override
    def run(self, job: Job) -> str:
        return run_job(self._engine, job)


class ProcessWorker(Worker):
    """A subprocess with its own engine, restarted after a crash or a timeout.

    `ProcessPoolExecutor` is unsuitable: one crash fails every running job, a hung job cannot be stopped, and
    its subprocesses outlive a killed parent.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._process: BaseProcess | None = None
        self._pipe: Connection
        self._lock = threading.Lock()
        self._closed = False

    @override
    def prepare(self) -> None:
        if self._process and self._process.is_alive():
            return
        with self._lock:
            if self._closed:
                raise WorkerLostError("the worker is closed")
            context = multiprocessing.get_context("spawn")
            self._pipe, child_pipe = context.Pipe()
            process = context.Process(target=_serve_jobs, args=(self._settings, child_pipe), daemon=True)
            with child_pipe:
                process.start()
            self._process = process
        # No timeout: the first start downloads the models.
        self._send_and_receive(None, timeout=None)

    @override
    def run(self, job: Job) -> str:
        return self._send_and_receive(job, timeout=self._settings.coach.job_timeout)

    @override
    def close(self) -> None:
        self._closed = True
        self._kill_process()

    def _send_and_receive(self, job: Job | None, *, timeout: float | None) -> str:
        """Return the response to `job` or, if `job` is None, the subprocess's startup message."""
        try:
            if job:
                self._pipe.send(job)
            if not self._pipe.poll(timeout):
                raise TimeoutError(f"no answer in {timeout:g} s")
            response: str | SaywellError = self._pipe.recv()
        except (EOFError, OSError) as error:
            self._kill_process()
            raise WorkerLostError(str(error) or "the subprocess exited") from error
        if isinstance(response, SaywellError):
            if not job:
                self._kill_process()
            raise response
        return response

    def _kill_process(self) -> None:
        with self._lock:
            if self._process:
                self._process.kill()
                self._process.join()


def _serve_jobs(settings: Settings, pipe: Connection) -> None:
    """Entry point of the subprocess: answer jobs from `pipe` until it closes."""
    # Ctrl-C signals the whole process group, but the parent controls shutdown.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    configure_logging(settings)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        engine = _call_capturing_errors(_load_engine, settings)
        if isinstance(engine, SaywellError):
            pipe.send(engine)
            return
        pipe.send("ready")
        while True:
            pipe.send(_call_capturing_errors(run_job, engine, pipe.recv()))
    except EOFError, OSError:
        return


def _load_engine(settings: Settings) -> Engine:
    engine = Engine(settings)
    warm_up_engine(engine)
    return engine


def _call_capturing_errors[T](function: Callable[..., T], *arguments: object) -> T | SaywellError:
    """Return the result, or a `SaywellError` that is safe to send to the parent and to log."""
    try:
        return function(*arguments)
    except Exception as error:
        return SaywellError(describe_exception(error))


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(0)
