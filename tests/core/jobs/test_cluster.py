"""Remote scoring, with a real Redis server and real `saywell worker` processes."""

import json
import os
import signal
from base64 import b64decode
from contextlib import ExitStack

import psutil
import pytest
from redis import Redis

from saywell import SaywellError, Settings, load_settings
from saywell.application import Application
from saywell.jobs.cluster import run_worker_node
from saywell.operations.connectivity_checks import check_workers
from tests.support.classroom import copy_engine_with_settings
from tests.support.processes import allocate_port, start_redis, start_saywell
from tests.support.waiting import wait_until

PASSWORD = "secret-password"
TEXT = "I think this ship is cheap."


def find_task_runner(redis_client):
    """Return the `hostname` and `pid` of a process that is running a task, or None."""
    states = [json.loads(redis_client.get(key) or "{}") for key in redis_client.keys("celery-task-meta-*")]
    return next((state["result"] for state in states if state.get("status") == "STARTED"), None)


def suspend_process_during_job(redis_client, submit_job):
    """Submit jobs until SIGSTOP lands while one is running. Return its future and its `find_task_runner` result."""
    while True:
        future = submit_job()
        while not future.done():
            if runner := find_task_runner(redis_client):
                os.kill(runner["pid"], signal.SIGSTOP)
                wait_until(lambda pid=runner["pid"]: psutil.Process(pid).status() == psutil.STATUS_STOPPED)
                if find_task_runner(redis_client):
                    return future, runner
                os.kill(runner["pid"], signal.SIGCONT)


def test_cluster_matches_local_scores_despite_process_node_and_broker_failures(
    engine, voice_note, tmp_path, caplog
):
    port, audio = allocate_port(), voice_note(TEXT)
    broker_url = f"redis://:{PASSWORD}@127.0.0.1:{port}/0"
    redis_client = Redis("127.0.0.1", port, password=PASSWORD)
    cluster_settings = Settings(cluster={"broker_url": broker_url, "jobs": 2}).cluster
    server_engine = copy_engine_with_settings(engine, data_dir=tmp_path / "data", cluster=cluster_settings)
    expected = engine.assess(audio, TEXT)

    with ExitStack() as stack:
        application = stack.enter_context(Application(engine=server_engine))
        coach, store = application.coach, application.store
        learner_id = store.learners.get_or_create("web:one").id

        def submit_job():
            return coach.score_attempt(coach.submit_attempt(learner_id, audio, text=TEXT).id)

        def list_findings():
            return [(finding.level, finding.message) for finding in check_workers(server_engine)]

        # Without a broker or a worker node, the job stays pending.
        future = submit_job()
        assert "Cannot use the broker" in list_findings()[0][1]
        broker = stack.enter_context(start_redis(tmp_path, port, PASSWORD))
        assert not future.done()
        command = ("worker", "--processes", "1")
        nodes = [
            stack.enter_context(start_saywell(tmp_path / name, *command, cluster_broker_url=broker_url))
            for name in ("a.log", "b.log")
        ]
        nodes_by_name = {node.wait_for_log(r"Worker (\S+) is ready"): node for node in nodes}
        assert future.result(120).assessment == expected
        assert list_findings() == [("ok", "2 worker(s) with 2 process(es) in all.")]
        mismatched_engine = copy_engine_with_settings(server_engine)
        pipeline = server_engine.pipeline
        mismatched_engine.pipeline = pipeline.model_copy(update={"scorers": pipeline.scorers[:-1]})
        assert [finding.level for finding in check_workers(mismatched_engine)] == ["ok", "problem", "problem"]
        assert application.queue.submit(b"\xff\x00 not audio", TEXT).result(120).reason == "unreadable"

        # A pool process crashes.
        future, runner = suspend_process_during_job(redis_client, submit_job)
        os.kill(runner["pid"], signal.SIGKILL)
        assert future.result(120).assessment == expected

        # A node is killed during a job, whose message is plain JSON.
        future, runner = suspend_process_during_job(redis_client, submit_job)
        wait_until(
            lambda: redis_client.hlen("unacked") == 1
        )  # The previous job is acknowledged after its result.
        ((message, _, _),) = map(json.loads, redis_client.hvals("unacked"))
        assert message["content-type"] == "application/json"
        assert json.loads(b64decode(message["body"]))[0][1] == TEXT
        nodes_by_name.pop(runner["hostname"]).kill()
        assert future.result(120).assessment == expected
        assert f"{runner['hostname']} does not answer" in caplog.text

        # Redis is killed, and restarts without its data.
        broker.kill()
        future = submit_job()
        stack.enter_context(start_redis(tmp_path, port, PASSWORD))
        assert future.result(180).assessment == expected

        attempts = store.attempts.list_recent(learner_id, 1000)
        assert {attempt.status for attempt in attempts} == {"scored"}
        assert coach.get_progress(learner_id).attempts == len(attempts)
        (remaining_node,) = nodes_by_name.values()
        assert remaining_node.stop() == 0
    logs = "".join(node.log for node in nodes)
    assert PASSWORD not in logs and "this ship" not in logs


@pytest.mark.parametrize(
    "url", ["amqp://:s3cret@127.0.0.1", "redis://:s3cret/x@127.0.0.1", "redis://:s3cret#@127.0.0.1"]
)
def test_invalid_broker_url_error_omits_password(url, monkeypatch):
    monkeypatch.setenv("SAYWELL_CLUSTER_BROKER_URL", url)
    with pytest.raises(SaywellError, match="percent-encoded") as exc_info:
        load_settings()
    assert "s3cret" not in str(exc_info.value)


def test_tls_broker_url_verifies_certificate_by_default():
    url = Settings(cluster={"broker_url": " rediss://127.0.0.1/1\n"}).cluster.broker_url
    assert url.get_secret_value() == "rediss://127.0.0.1/1?ssl_cert_reqs=required"


def test_worker_node_requires_broker_url():
    with pytest.raises(SaywellError, match="SAYWELL_CLUSTER_BROKER_URL"):
        run_worker_node(Settings(), 1)
