import gc
import queue
import threading
import time
import weakref
from contextlib import closing

import numpy as np
import psutil
import pytest

from saywell import SaywellError, Settings
from saywell.audio import encode_audio
from saywell.jobs import QueueClosedError, ScoringQueue, Worker
from tests.support.scripted_worker import REJECTED_ASSESSMENT
from tests.support.waiting import wait_until

LONG_TEXT = "word " * 700
FAULTY_PLUGIN_SOURCE = """
import os, signal, time
from saywell import hookimpl
from saywell.components import Aligner
from saywell.errors import Rejection, SaywellError

class FaultyAligner(Aligner):
    def align(self, recording, script):
        if os.path.exists(os.path.join(os.path.dirname(__file__), "offline")):
            raise SaywellError("could not download the model")
        if script.text == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        if script.text == "hang":
            time.sleep(1000)
        if script.text == "raise":
            raise ZeroDivisionError
        raise Rejection("no_speech", str(os.getpid()))

@hookimpl
def saywell_aligners():
    return {"faulty": FaultyAligner}
"""


class BlockingWorker(Worker):
    """Each job publishes its audio and an event, and blocks until that event is set."""

    def __init__(self):
        self.started_jobs = queue.Queue()

    def run(self, job):
        release_event = threading.Event()
        self.started_jobs.put((job.audio, release_event))
        release_event.wait(60)
        return REJECTED_ASSESSMENT.to_json()

    def wait_for_job(self):
        return self.started_jobs.get(timeout=60)


def test_long_jobs_leave_one_worker_for_short_jobs():
    worker = BlockingWorker()
    scoring_queue = ScoringQueue([worker] * 3)
    long_futures = [scoring_queue.submit(b"long", LONG_TEXT) for _ in range(3)]
    running_jobs = [worker.wait_for_job(), worker.wait_for_job()]
    short_future = scoring_queue.submit(b"short", "Hello there")
    audio, release_event = worker.wait_for_job()
    release_event.set()
    assert (audio, short_future.result(60)) == (b"short", REJECTED_ASSESSMENT)
    assert [future.queue_position for future in long_futures] == [0, 0, 1]
    for _, release_event in running_jobs:
        release_event.set()
    worker.wait_for_job()[1].set()
    assert all(future.result(60) for future in long_futures)
    scoring_queue.close()


def test_short_jobs_overtake_a_long_job_without_starving_it(monkeypatch):
    worker = BlockingWorker()
    scoring_queue = ScoringQueue([worker])
    scoring_queue.submit(b"first", "Hello")
    _, release_event = worker.wait_for_job()
    futures = [scoring_queue.submit(b"long", LONG_TEXT), scoring_queue.submit(b"early", "Hello")]
    with monkeypatch.context() as patch:
        patch.setattr(time, "monotonic", lambda get_time=time.monotonic: get_time() + 60)
        futures.append(scoring_queue.submit(b"late", "Hello"))
    assert [future.queue_position for future in futures] == [2, 1, 3]
    for expected in (b"early", b"long", b"late"):
        release_event.set()
        audio, release_event = worker.wait_for_job()
        assert audio == expected
    release_event.set()
    scoring_queue.close()


def test_free_speech_leaves_one_worker_for_short_readings():
    worker = BlockingWorker()
    with closing(ScoringQueue([worker] * 2)) as scoring_queue:
        free_futures = [scoring_queue.submit(b"free", None) for _ in range(2)]
        _, free_release_event = worker.wait_for_job()
        scoring_queue.submit(b"short", "Hello there")
        audio, release_event = worker.wait_for_job()
        assert (audio, free_futures[1].queue_position) == (b"short", 1)
        release_event.set()
        free_release_event.set()
        worker.wait_for_job()[1].set()


def test_jobs_wait_until_the_models_can_be_loaded(tmp_path, open_faulty_queue):
    (offline_path := tmp_path / "offline").touch()
    with open_faulty_queue() as scoring_queue:
        future = scoring_queue.submit(encode_audio(np.zeros(8000)), "hello")
        assert "could not download" in wait_until(lambda: scoring_queue.startup_error, 240)
        assert not scoring_queue.ready.is_set() and not future.done()
        offline_path.unlink()
        assert future.result(240).reason == "no_speech"
        assert scoring_queue.ready.is_set() and not scoring_queue.startup_error


def test_close_finishes_running_jobs_and_fails_queued_jobs():
    worker = BlockingWorker()
    scoring_queue = ScoringQueue([worker])
    running_future = scoring_queue.submit(b"1", "Hello")
    _, release_event = worker.wait_for_job()
    queued_future = scoring_queue.submit(b"2", "Hello")
    queued_future.add_done_callback(lambda _: release_event.set())
    scoring_queue.close(grace_seconds=60)
    assert running_future.result(0) == REJECTED_ASSESSMENT
    assert isinstance(queued_future.exception(0), QueueClosedError)
    with pytest.raises(QueueClosedError):
        scoring_queue.submit(b"3", "Hello")


def test_every_job_completes_and_no_future_is_leaked():
    class EchoWorker(Worker):
        def run(self, job):
            return REJECTED_ASSESSMENT.model_copy(update={"message": job.text}).to_json()

    scoring_queue = ScoringQueue([EchoWorker()] * 3)
    texts = [f"{number} " * (1 + number % 90) for number in range(1000)]
    futures = [scoring_queue.submit(b"x", text) for text in texts]
    assert [future.result(60).message for future in futures] == texts
    scoring_queue.close()
    references = [weakref.ref(future) for future in futures]
    del futures
    gc.collect()
    assert not any(reference() for reference in references)


@pytest.fixture
def open_faulty_queue(tmp_path, monkeypatch):
    """Open a queue with one worker process, whose aligner crashes, hangs or raises according to the text."""
    (tmp_path / "faulty.py").write_text(FAULTY_PLUGIN_SOURCE)
    (metadata_directory := tmp_path / "faulty-1.dist-info").mkdir()
    (metadata_directory / "METADATA").write_text("Name: faulty\nVersion: 1\n")
    (metadata_directory / "entry_points.txt").write_text("[saywell]\nfaulty = faulty\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("saywell.jobs.queue.MAX_RUNS_PER_JOB", 2)

    def open_faulty_queue(**coach_settings):
        settings = Settings(pipeline={"aligner": "faulty"}, coach={"workers": 1, **coach_settings})
        return closing(ScoringQueue.with_process_workers(settings))

    return open_faulty_queue


def test_worker_process_is_replaced_after_a_crash(open_faulty_queue):
    audio = encode_audio(np.zeros(8000))

    def get_worker_process():
        return psutil.Process(int(scoring_queue.submit(audio, "hello").result(240).message))

    with open_faulty_queue() as scoring_queue:
        first_process = get_worker_process()
        with pytest.raises(SaywellError, match="'faulty'"):
            scoring_queue.submit(audio, "raise").result(240)
        assert get_worker_process() == first_process
        first_process.kill()
        assert get_worker_process() != first_process
        with pytest.raises(SaywellError, match="stopped each time"):
            scoring_queue.submit(audio, "crash").result(240)
        last_process = get_worker_process()
    assert not last_process.is_running()


def test_worker_process_is_replaced_after_a_timeout(open_faulty_queue, caplog):
    with (
        open_faulty_queue(job_timeout=0.5) as scoring_queue,
        pytest.raises(SaywellError, match="stopped each time"),
    ):
        scoring_queue.submit(encode_audio(np.zeros(8000)), "hang").result(240)
    assert caplog.text.count("no answer in 0.5 s") == 2
