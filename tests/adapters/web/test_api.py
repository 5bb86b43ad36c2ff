import tempfile
from concurrent.futures import ThreadPoolExecutor, as_completed

import requests

from saywell import SaywellError
from saywell.audio import MAX_FILE_BYTES
from saywell.jobs import Job
from tests.support.scripted_worker import REJECTED_ASSESSMENT
from tests.support.waiting import wait_until
from tests.support.web_server import run_web_server


def post_recording(url, audio=b"sound", **fields):
    return requests.post(f"{url}/api/assess", files={"audio": audio}, data=fields, timeout=120)


def test_assess_returns_the_engine_json_and_stores_nothing(start_application, engine, voice_note):
    application, audio = start_application(use_engine=True), voice_note("I think{S IH1 NG K} so")
    with run_web_server(application) as url:
        assert (
            post_recording(url, audio, text="I think so").json()
            == engine.assess(audio, "I think so").to_dict()
        )
        for upload, text, expected_reason in (
            (b"junk", "so", "unreadable"),
            (audio, "你好", "bad_text"),
            (audio, "", "bad_text"),
        ):
            response = post_recording(url, upload, text=text)
            assert (response.status_code, response.json()["reason"]) == (200, expected_reason)
    assert application.store.database.fetch_value("SELECT count(*) FROM attempts") == 0


def test_invalid_request_gets_a_descriptive_json_error(application):
    with run_web_server(application) as url:
        for response, expected_status, expected_text in (
            (requests.post(f"{url}/api/assess", data={"text": "so"}), 400, "'audio'"),
            (post_recording(url, text="so", strictness="harsh"), 400, "'strictness' is one of"),
            (post_recording(url, text="so", first_language="!"), 400, "'first_language'"),
            (post_recording(url, text="so", question="Why?"), 400, "without 'text'"),
            (post_recording(url, text="so", accent="fr"), 400, "us, uk, any"),
            (post_recording(url, bytes(MAX_FILE_BYTES + (3 << 20)), text="so"), 413, "too_long"),
            (requests.get(f"{url}/api/assess"), 405, "error"),
        ):
            assert response.status_code == expected_status
            assert expected_text in str(response.json())


def test_optional_fields_reach_the_job(application, worker):
    jobs = []
    worker.run = lambda job: jobs.append(job) or REJECTED_ASSESSMENT.to_json()
    with run_web_server(application) as url:
        post_recording(url, text="so", strictness="strict", first_language="es-MX")
        post_recording(url, question="Why?")
    assert jobs == [
        Job(b"sound", "so", strictness="strict", first_language="es"),
        Job(b"sound", None, question="Why?"),
    ]


def test_waiting_upload_has_no_named_file_that_a_kill_could_leave(application, worker, tmp_path, monkeypatch):
    (temporary_directory := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary_directory))
    audio = bytes(range(256)) * 8192
    worker.gate.clear()
    with run_web_server(application) as url, ThreadPoolExecutor() as pool:
        future = pool.submit(post_recording, url, audio, text="so")
        assert worker.job_started.wait(60)
        temporary_paths = list(temporary_directory.iterdir())
        worker.gate.set()
        assert (future.result().ok, temporary_paths, worker.received_audio) == (True, [], [audio])


def test_server_without_models_is_not_ready_and_recovers(start_application, worker):
    def raise_download_error():
        raise SaywellError("could not download the model")

    worker.prepare = raise_download_error
    with run_web_server(start_application()) as url:
        response = post_recording(url, text="so")
        assert (response.status_code, response.headers["Retry-After"]) == (503, "60")
        assert not requests.get(f"{url}/healthz").json()["ready"]
        del worker.prepare
        wait_until(lambda: requests.get(f"{url}/healthz").json()["ready"])
        assert post_recording(url, text="so").ok


def test_thirty_concurrent_requests_all_succeed(application, worker):
    worker.gate.clear()
    texts = [f"Number {number}" for number in range(30)]
    with run_web_server(application) as url, ThreadPoolExecutor(30) as pool:
        futures = [pool.submit(post_recording, url, text=text) for text in texts]
        wait_until(lambda: requests.get(f"{url}/healthz").json()["waiting"] == 29)
        worker.gate.set()
        assert [future.result().json()["text"] for future in futures] == texts


def test_long_recordings_cannot_exhaust_server_threads(start_application, worker):
    application = start_application(worker_count=2, server={"threads": 8})
    worker.gate.clear()
    with run_web_server(application) as url, ThreadPoolExecutor(10) as pool:
        long_futures = [pool.submit(post_recording, url, text="word " * 100) for _ in range(10)]
        completed = as_completed(long_futures, timeout=90)
        rejected = [next(completed).result() for _ in range(5)]
        assert {(response.status_code, response.headers["Retry-After"]) for response in rejected} == {
            (503, "30")
        }
        assert requests.get(f"{url}/healthz", timeout=60).ok
        short_future = pool.submit(post_recording, url, text="so")
        worker.gate.set()
        assert short_future.result().ok
        assert sum(future.result().ok for future in long_futures) >= 4
