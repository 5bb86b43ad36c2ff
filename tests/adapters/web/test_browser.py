"""End-to-end tests of the practice page in Chromium, with a WAV file as the microphone."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from saywell.audio import SAMPLE_RATE, decode_audio, encode_audio
from saywell_adapters.web import app as web_app
from tests.support.microphone import record_fake_microphone
from tests.support.waiting import wait_until
from tests.support.web_server import run_web_server

TEXT = "I think the bag is light."
SPOKEN_TEXT = "I think the bag is light{R AY1 T}."
TIMEOUT_MS = 90_000
#: A word plays too briefly for polling, so an observer latches the `playing` class.
OBSERVE_PLAYBACK = """button => new MutationObserver(() => button.hasPlayed ||= button.matches('.playing'))
  .observe(button, {attributes: true})"""


@pytest.fixture(scope="module")
def microphone_path(say, tmp_path_factory):
    path = tmp_path_factory.mktemp("microphone") / "speech.wav"
    samples = np.concatenate([np.zeros(SAMPLE_RATE // 2, np.float32), say(SPOKEN_TEXT)])
    path.write_bytes(encode_audio(samples, container="wav", codec="pcm_s16le"))
    return path


@pytest.fixture(scope="module")
def browser(chromium, microphone_path):
    flags = [
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone_path}%noloop",
    ]
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def page(browser):
    """A mobile-sized page. Script errors and Content Security Policy violations fail the test."""
    viewport = {"width": 360, "height": 700}
    with browser.new_context(viewport=viewport, permissions=["microphone", "camera"]) as context:
        context.set_default_timeout(TIMEOUT_MS)
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: "Content Security" in message.text and errors.append(message.text))
        yield page
    assert errors == []


def start_custom_text(page, url, text=TEXT):
    page.goto(f"{url}/text")
    page.get_by_role("textbox").fill(text)
    page.get_by_role("button", name="Practise it").click()
    expect(page.locator(".recorder")).to_have_attribute("data-state", "idle")


def press_button(page, name):
    page.get_by_role("button", name=name, exact=True).press("Enter")


def has_horizontal_overflow(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def test_keyboard_recording_displays_the_substituted_phone(page, start_application):
    with run_web_server(start_application(use_engine=True)) as url:
        start_custom_text(page, url)
        record_fake_microphone(page.locator(".recorder"))
        expect(page.get_by_role("heading", name="Your score is")).to_be_focused()
        expect(page.locator(".corrections")).to_contain_text(re.compile("light.*sounded like"))
        expect(page.get_by_role("button", name="light, wrong")).to_be_visible()
        assert not has_horizontal_overflow(page)


def test_word_playback_word_retry_and_feedback_rating(page, application, worker, microphone_path):
    with run_web_server(application) as url:
        start_custom_text(page, url)
        page.get_by_label("Upload").set_input_files(microphone_path)
        press_button(page, "think, wrong")
        dialog = page.get_by_role("dialog", name="think")
        for name in ("You", "Model"):
            button = dialog.get_by_role("button", name=name, exact=True)
            button.evaluate(OBSERVE_PLAYBACK)
            button.click()
            wait_until(lambda button=button: button.evaluate("button => button.hasPlayed"))
        worker.errors_by_word = {}
        press_button(page, "Say just this word")
        press_button(page, "Stop")
        expect(dialog.locator(".then-and-now")).to_have_text("It was 50. Now it is 95.")
        page.keyboard.press("Escape")
        expect(page.get_by_role("button", name="think, good")).to_be_focused()
        press_button(page, "Yes, it helped")
        expect(page.get_by_role("button", pressed=True)).to_have_count(1)
        assert application.coach.get_turn(1).thumb == 1
        page.reload()
        expect(page.get_by_role("button", name="Yes, it helped", pressed=True)).to_be_visible()
        page.locator(".next button:not([type])").click()
        expect(page.get_by_text(TEXT)).to_have_count(0)


def test_recording_can_be_cancelled_while_captured_and_while_queued(
    page, application, worker, microphone_path
):
    worker.gate.clear()
    with run_web_server(application) as url:
        start_custom_text(page, url)
        press_button(page, "Record")
        press_button(page, "Cancel")
        expect(page.get_by_role("status")).to_contain_text("Cancelled")
        assert application.coach.list_history(1) == []
        page.get_by_label("Upload").set_input_files(microphone_path)
        press_button(page, "Cancel")
        expect(page.get_by_role("status")).to_contain_text("Cancelled")
        assert application.coach.list_history(1) == []


def test_pages_fit_the_viewport_at_double_text_size(page, application, microphone_path):
    with run_web_server(application) as url:
        start_custom_text(page, url)
        page.get_by_label("Upload").set_input_files(microphone_path)
        expect(page.get_by_role("heading", name="Your score is")).to_be_visible()
        for path in ("/", "/lessons", "/lessons/TH", "/speak", "/progress", "/history", "/settings"):
            page.goto(url + path, wait_until="networkidle")
            page.evaluate("document.documentElement.style.fontSize = '200%'")
            assert not has_horizontal_overflow(page), path


def test_failed_upload_retains_the_recording_and_retries_idempotently(page, application):
    def drop_response(route):
        route.fetch()
        route.abort()

    with run_web_server(application) as url:
        start_custom_text(page, url)
        page.route("**/attempts", lambda route: route.abort(), times=1)
        press_button(page, "Record")
        press_button(page, "Stop")
        expect(page.get_by_role("status")).to_contain_text("Your recording is still here")
        with page.expect_download() as download:
            page.get_by_role("link", name="Save the recording").click()
        page.route("**/attempts", drop_response, times=1)
        press_button(page, "Send again")
        press_button(page, "Send again")
        expect(page.get_by_role("heading", name="Your score is")).to_be_visible()
        assert application.coach.get_progress(1).attempts == 1
        assert application.store.recordings.read(1) == download.value.path().read_bytes()


def test_polling_for_a_queued_attempt_resumes_after_reload(page, application, worker, microphone_path):
    worker.gate.clear()
    application.queue.submit(b"", "first")
    assert worker.job_started.wait(120)
    with run_web_server(application) as url:
        start_custom_text(page, url, "The ship is very good today. " * 40 + "a" * 100)
        page.get_by_label("Upload").set_input_files(microphone_path)
        expect(page.get_by_role("status")).to_contain_text("number 1 in the queue")
        page.reload()
        expect(page.get_by_role("status")).to_contain_text("number 1 in the queue")
        worker.gate.set()
        expect(page.get_by_role("button", name="ship, wrong")).to_have_count(40)
        assert not has_horizontal_overflow(page)


def test_denied_microphone_permission_displays_an_explanation(page, application):
    page.context.clear_permissions()
    page.context.grant_permissions([])
    with run_web_server(application) as url:
        start_custom_text(page, url)
        press_button(page, "Record")
        expect(page.get_by_role("status")).to_contain_text("The microphone is blocked")
        expect(page.get_by_role("link", name="Open in a new tab")).to_be_hidden()


def test_video_is_captured_only_when_the_camera_is_enabled(page, application, worker, monkeypatch):
    monkeypatch.setattr(web_app, "is_lip_scoring_available", lambda coach: True)
    with run_web_server(application) as url:
        start_custom_text(page, url)
        for expected_count in (1, 2):
            press_button(page, "Record")
            page.wait_for_function("() => document.querySelector('[data-part=clock]').textContent >= '0:01'")
            press_button(page, "Stop")
            expect(page.locator(".recorder")).to_have_attribute("data-state", "idle")
            assert len(worker.received_audio) == expected_count
            page.get_by_role("switch").check()
    assert [decode_audio(audio).has_video for audio in worker.received_audio] == [False, True]
