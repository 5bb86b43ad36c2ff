import io
import re
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from saywell.curriculum.lessons import TOPICS
from saywell.rendering.model_audio import ModelAudio
from saywell_adapters.web.app import create_app
from tests.support.scripted_worker import MISMATCHED_TRANSCRIPT, ScriptedWorker, make_recording
from tests.support.web_client import find_attribute_values, score_recording, submit_form, upload_recording


@pytest.fixture
def app(application):
    return create_app(application)


@pytest.fixture
def client(app):
    return app.test_client()


def test_every_audio_and_image_url_in_a_result_resolves(client, voice_note):
    page = submit_form(client, "/text", text="I think this ship")
    page += score_recording(client, voice_note("I think this ship"))["html"]
    page += client.get(find_attribute_values("data-word", page)[3]).json["html"]
    audio_urls = set(find_attribute_values("data-play", page))
    image_urls = {url for url in find_attribute_values("(?:src|href)", page) if ".png" in url}
    assert {client.get(url).mimetype for url in audio_urls} == {"audio/mpeg"}
    assert len(image_urls) >= 3
    assert {client.get(url).data[1:4] for url in image_urls} == {b"PNG"}
    assert client.get(audio_urls.pop(), headers={"Range": "bytes=0-1"}).status_code == 206


def test_user_text_is_html_escaped(client):
    page = submit_form(client, "/text", text='<script>think</script> <img src="x"> & so')
    page += score_recording(client)["html"] + client.get("/attempts/1/words/1").json["html"]
    page += submit_form(client, "/text", text="</textarea><script>你好" * 3000)
    assert "<script>" not in page
    assert '<img src="x"' not in page
    assert "&lt;script&gt;think" in page


def test_rejected_text_returns_422_and_preserves_the_input(client):
    response = client.post("/text", data={"text": "你好"})
    assert response.status_code == 422
    assert "你好</textarea>" in response.text


def test_upload_is_idempotent_by_key(client, coach):
    assert score_recording(client, key="same")["url"] == score_recording(client, key="same")["url"]
    assert coach.get_progress(1).attempts == 1


def test_other_clients_get_404_on_every_item_and_attempt_route(app, client):
    submit_form(client, "/text", text="my ship")
    owner_result = score_recording(client, key="same")
    anonymous_client, other_learner_client = app.test_client(), app.test_client()
    assert score_recording(other_learner_client, key="same")["url"] != owner_result["url"]
    url_values = {"item": 1, "attempt_id": 1, "word": 1, "phone": 1, "kind": "sentence"}
    rules = [rule for rule in app.url_map.iter_rules() if rule.arguments & {"item", "attempt_id"}]
    assert len(rules) == 17
    for rule in rules:
        url = rule.build(url_values, append_unknown=False)[1]
        method = "POST" if "POST" in rule.methods else "GET"
        for other_client in (anonymous_client, other_learner_client):
            form = {"audio": (io.BytesIO(b"x"), "a"), "up": "1"}
            assert other_client.open(url, method=method, data=form).status_code == 404, url


@pytest.mark.parametrize(
    "path", ["/attempts/" + "9" * 30, "/attempts/1/words/99", "/attempts/1/words/0/99.png", "/lessons/XX"]
)
def test_unknown_resource_returns_404(client, path):
    score_recording(client)
    assert client.get(path).status_code == 404


def test_pending_result_reports_the_queue_position(client, worker):
    worker.gate.clear()
    upload_recording(client)
    assert worker.job_started.wait(120)
    upload_recording(client)
    result = upload_recording(client)
    assert result["place"] == 2
    assert "number 2 in the queue" in result["message"]
    assert find_attribute_values("data-resume", client.get("/").text) == [result["url"]]


def test_long_syntheses_cannot_exhaust_server_threads(start_application, monkeypatch):
    started_requests, release_event = threading.Semaphore(0), threading.Event()

    def get_text_audio(self, text, **options):
        if text.startswith("passage"):
            started_requests.release()
            release_event.wait(120)
        return b"speech"

    monkeypatch.setattr(ModelAudio, "stream_text_audio", get_text_audio)
    monkeypatch.setattr(ModelAudio, "get_text_audio", get_text_audio)
    client = create_app(start_application(server={"threads": 8})).test_client()
    long_url, short_url = (
        find_attribute_values("data-play", submit_form(client, "/text", text=text))[0]
        for text in ("passage " * 99, "a")
    )
    with ThreadPoolExecutor(2) as pool:
        futures = [pool.submit(client.get, long_url) for _ in range(2)]
        assert started_requests.acquire(timeout=120) and started_requests.acquire(timeout=120)
        assert "still being made" in client.get(long_url).text
        assert client.get(short_url).data == b"speech"
        release_event.set()
    assert {future.result().data for future in futures} == {client.get(long_url).data} == {b"speech"}


def test_rejected_recording_displays_its_reason_and_changes_no_progress(start_application):
    application = start_application(use_engine=True)
    result = score_recording(create_app(application).test_client(), b"not a recording")
    assert result["status"] == "rejected"
    assert "is not a recording" in result["html"]
    assert application.coach.get_progress(1).attempts == 0


def test_word_retry_updates_the_passage_and_keeps_the_current_exercise(client, worker):
    submit_form(client, "/text", text="I think so")
    assert "think, wrong" in score_recording(client)["html"]
    worker.errors_by_word = {}
    retry_html = score_recording(client, url="/attempts/1/words/1/attempts")["html"]
    assert "It was <em>50</em>. Now it is <em>95</em>." in retry_html
    assert "think, good" in client.get("/attempts/1").json["html"]
    assert "/attempts/2/words/0/yours.mp3" in client.get("/attempts/1/words/1").json["html"]
    assert find_attribute_values("data-resume", client.get("/").text) == ["/attempts/1"]


def test_placement_leads_to_a_report_a_lesson_and_its_summary(client, coach):
    page, headings = client.get("/").text, []
    while "How it went" not in page:
        exercise = coach.get_current_exercise(1)
        headings.append(re.search("<h1[^>]*>(.*?)</h1>", page)[1])
        if exercise.kind == "listen":
            page = submit_form(
                client, f"/items/{exercise.id}/answer", choice=exercise.choices.index(exercise.text)
            )
            assert "Yes, it was" in page
        if exercise.is_recordable:
            page = score_recording(client)["html"]
        page = submit_form(client, find_attribute_values("action", page)[-1])
    assert headings[0].startswith("Level check: sentence 1 of")
    assert "Your level check" in headings
    assert headings[-1].startswith("Lesson: ")
    assert "Your review is on" in page
    run_urls = [
        url for url in find_attribute_values("href", client.get("/progress").text) if url.startswith("/runs/")
    ]
    assert [client.get(url).status_code for url in run_urls] == [200, 200]
    assert client.application.test_client().get(run_urls[0]).status_code == 404


def test_history_reopens_a_reading_after_the_next_exercise(client):
    submit_form(client, "/text", text="I think so")
    submit_form(client, find_attribute_values("action", score_recording(client)["html"])[0])
    assert "/history/1" in find_attribute_values("href", client.get("/history").text)
    assert "/history/1" not in client.get("/history/before/1").text
    (result_url,) = find_attribute_values("data-load", client.get("/history/1").text)
    assert "think, wrong" in client.get(result_url).json["html"]


def test_free_speech_links_to_a_lesson_and_its_transcript_can_be_corrected(start_application, engine):
    client = create_app(start_application(worker=ScriptedWorker(engine))).test_client()
    questions = find_attribute_values('name="question" value', client.get("/speak").text)
    assert len(questions) >= 60
    (url,) = find_attribute_values("data-recorder", submit_form(client, "/speak", question=questions[-1]))
    result_html = score_recording(client, make_recording(70, TH="S"), url)["html"]
    assert "/lessons/TH" in find_attribute_values("href", result_html)
    assert "Words a minute" in result_html
    (url,) = find_attribute_values("data-transcript", result_html)
    assert client.post(url, data={"transcript": MISMATCHED_TRANSCRIPT}).status_code == 422
    assert "sing, good" in client.post(url, data={"transcript": "I sing"}).json["html"]


def test_lesson_pages_render_and_start_exercises(client):
    links = find_attribute_values("href", client.get("/lessons").text)
    assert [client.get(url).status_code for url in set(links) if url.startswith("/lessons/")] == [200] * (
        39 + len(TOPICS)
    )
    assert "Lesson: th in think" in submit_form(client, "/lessons/TH")
    assert "think, sink" in submit_form(client, "/lessons/TH", lesson="th-s.1")
    assert "a record, to record" in submit_form(client, "/lessons/stress", lesson="stress.5")
    assert client.get("/lessons/TH.mp3").mimetype == "audio/mpeg"


def test_settings_progress_export_and_deletion(client, coach):
    assert "Nothing yet" in client.get("/progress").text
    submit_form(client, "/settings", level="2", accent="uk", first_language="es")
    submit_form(client, "/text", text="I think so")
    score_recording(client, b"my voice", utc_offset="120")
    learner = coach.get_learner(1)
    assert (learner.level, learner.accent, learner.first_language, learner.utc_offset) == (2, "uk", "es", 120)
    assert "Days in a row" in client.get("/progress").text
    assert client.get("/progress.png").mimetype == "image/png"
    with zipfile.ZipFile(io.BytesIO(client.get("/export.zip").data)) as archive:
        assert b"my voice" in map(archive.read, archive.namelist())
    assert "have been deleted" in submit_form(client, "/forget")
    assert client.get("/attempts/1").status_code == 404
    remaining_paths = [path for path in coach.settings.data_dir.rglob("*") if path.is_file()]
    assert not any(b"my voice" in path.read_bytes() for path in remaining_paths)
