"""Remote scoring through Celery on Redis. All messages are JSON.

The server's `ScoringQueue` still schedules the jobs, and retries one whose worker is lost, which is safe because
jobs are pure. Worker nodes are stateless and need no data directory.
"""

import logging
import operator
import secrets
import socket
import threading
import time
from contextlib import suppress
from typing import Any, NamedTuple, override

from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception_type,
    retry_if_result,
    sleep_using_event,
    wait_fixed,
)

from saywell.engine import Engine
from saywell.errors import SaywellError
from saywell.jobs.job import Job, run_job, warm_up_engine
from saywell.jobs.workers import Worker, WorkerLostError
from saywell.logs import describe_exception
from saywell.settings import Settings

try:
    from billiard import set_start_method
    from celery import Celery, exceptions, signals
    from celery.worker.control import inspect_command
    from kombu.exceptions import OperationalError
    from redis.exceptions import RedisError
except ImportError as error:
    raise SaywellError(
        "Scoring on other machines needs the cluster extra: install saywell[cluster]."
    ) from error

log = logging.getLogger(__name__)

_TASK_NAME = "saywell.score"
#: The interval between pings to a node that is running a job, and the timeout of each ping.
_PING_INTERVAL_SECONDS = 3
_BROKER_ERRORS = (OperationalError, RedisError, OSError)


class WorkerNode(NamedTuple):
    """A `saywell worker`. `processes` and `models` are the keys of its reply to the `describe` command."""

    name: str
    processes: int
    #: The result of `get_model_versions` on that node.
    models: dict[str, str]


def get_model_versions(engine: Engine) -> dict[str, str]:
    """Return the version of each component that affects scores, by component name."""
    excluded_names = (engine.pipeline.voice, engine.pipeline.policy)
    return {
        name: engine.registry.get_version(name)
        for name in engine.get_active_components()
        if name not in excluded_names
    }


def create_celery_app(settings: Settings) -> Any:
    if not settings.cluster.broker_url:
        raise SaywellError("Set SAYWELL_CLUSTER_BROKER_URL to the Redis URL that the server uses.")
    broker_url, job_timeout = settings.cluster.broker_url.get_secret_value(), settings.coach.job_timeout
    socket_options = {"socket_timeout": 30, "socket_connect_timeout": 5, "socket_keepalive": True}
    app = Celery("saywell", broker=broker_url, backend=broker_url, set_as_current=False)
    app.conf.update(
        {f"redis_{name}": value for name, value in socket_options.items()},
        accept_content=["json"],
        task_serializer="json",
        result_serializer="json",
        task_default_queue="saywell",
        control_exchange="saywell",
        # These two keep a node from reserving more jobs than it has idle processes.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        task_track_started=True,
        task_time_limit=job_timeout,
        # These two expire the results and messages that a killed node leaves in Redis.
        result_expires=int(2 * job_timeout) + 1,
        broker_transport_options={"visibility_timeout": 2 * job_timeout, **socket_options},
        result_backend_transport_options={"retry_policy": {"max_retries": 1}},
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        worker_cancel_long_running_tasks_on_connection_loss=True,
        worker_proc_alive_timeout=60,
    )
    return app


class CeleryWorker(Worker):
    """The server-side client of the cluster. One instance is shared by all of the queue's threads."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._app = create_celery_app(settings)
        self._prepare_lock = threading.Lock()
        self._is_online = False
        self._closed = threading.Event()

    @override
    def prepare(self) -> None:
        """Wait for a node without a timeout: an outage must leave attempts pending, not failed."""
        retrying = Retrying(
            retry=retry_if_result(operator.not_) | retry_if_exception_type(_BROKER_ERRORS),
            wait=wait_fixed(1),
            sleep=sleep_using_event(self._closed),
            before_sleep=_log_outage_once,
        )
        with self._prepare_lock:
            retrying(self._check_online)

    @override
    def run(self, job: Job) -> str:
        job = job._replace(
            accent=job.accent or self._settings.accent,
            strictness=job.strictness or self._settings.strictness,
            first_language=job.first_language or self._settings.first_language,
        )
        timeout = self._settings.coach.job_timeout
        try:
            result = self._app.send_task(_TASK_NAME, list(job), argsrepr="(a recording)", expires=timeout)
            try:
                response = self._wait_for_response(result, time.monotonic() + timeout)
            finally:
                with suppress(*_BROKER_ERRORS):
                    result.forget()
        # Celery raises RuntimeError when it exhausts its reconnection attempts to the result backend.
        except (*_BROKER_ERRORS, RuntimeError, WorkerLostError) as error:
            self._is_online = False
            raise WorkerLostError(describe_exception(error)) from error
        if "error" in response:
            raise SaywellError(response["error"])
        return response["assessment"]

    @override
    def close(self) -> None:
        self._closed.set()

    def _check_online(self) -> bool:
        if self._closed.is_set():
            raise WorkerLostError("the worker is closed")
        if not self._is_online and self._ping_node():
            self._is_online = True
            log.info("Scoring on other machines.")
        return self._is_online

    def _wait_for_response(self, result: Any, deadline: float) -> dict[str, str]:
        """Wait for the Celery `AsyncResult` until the `time.monotonic` deadline, while its node answers pings."""
        while time.monotonic() < deadline and not self._closed.is_set():
            with suppress(exceptions.TimeoutError):
                response: dict[str, str] = result.get(timeout=_PING_INTERVAL_SECONDS, propagate=False)
                if not result.successful():
                    raise WorkerLostError(f"the task failed with {type(response).__name__}")
                return response
            # Redis would redeliver a dead node's job only after the visibility timeout, which takes minutes.
            node_name = info.get("hostname") if isinstance(info := result.info, dict) else None
            if not self._ping_node(node_name) and not result.ready():
                raise WorkerLostError(f"{node_name} does not answer" if node_name else "no node answers")
        raise WorkerLostError("no answer within coach.job_timeout")

    def _ping_node(self, node_name: str | None = None) -> bool:
        """Return whether the named node, or any node if `node_name` is None, answers a ping."""
        destination = [node_name] if node_name else None
        return bool(self._app.control.ping(destination, timeout=_PING_INTERVAL_SECONDS, limit=1))


def _log_outage_once(state: RetryCallState) -> None:
    if state.attempt_number == 1:
        log.warning("No worker answers, so recordings will wait. `saywell doctor` says why.")


def list_worker_nodes(settings: Settings) -> list[WorkerNode]:
    """Return the nodes that answer a broadcast, sorted by name."""
    with create_celery_app(settings) as app:
        try:
            replies = app.control.broadcast("describe", reply=True, timeout=_PING_INTERVAL_SECONDS)
        except _BROKER_ERRORS as error:
            raise SaywellError(f"Cannot use the broker: {describe_exception(error)}") from None
    return sorted(WorkerNode(name, **description) for reply in replies for name, description in reply.items())


def run_worker_node(settings: Settings, process_count: int) -> int:
    """Score jobs until SIGTERM or SIGINT, finish the running ones, and return the exit status."""
    app, engine = create_celery_app(settings), Engine(settings)
    # Pool processes inherit the task and share the loaded models, so they must be forked: billiard's default
    # on Python 3.14 is `spawn`.
    set_start_method("fork", force=True)
    warm_up_engine(engine)
    description = {"processes": process_count, "models": get_model_versions(engine)}
    # The name is unique to this start, so that a restarted node does not answer pings about its lost jobs.
    node_name = f"{secrets.token_hex(3)}@{socket.gethostname()}"

    @app.task(name=_TASK_NAME)
    def score_recording(*job_fields: Any) -> dict[str, str]:
        try:
            return {"assessment": run_job(engine, Job(*job_fields))}
        except Exception as error:
            log.error("A recording could not be scored: %s", error)
            return {"error": describe_exception(error)}

    def log_ready(**_: object) -> None:
        log.info("Worker %s is ready, with %d scoring process(es).", node_name, process_count)

    inspect_command(name="describe")(lambda state: description)
    # Connecting any receiver to this signal stops Celery from reconfiguring logging.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    signals.worker_ready.connect(log_ready, weak=False)
    worker = app.Worker(
        hostname=node_name,
        concurrency=process_count,
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    worker.start()
    return worker.exitcode or 0
