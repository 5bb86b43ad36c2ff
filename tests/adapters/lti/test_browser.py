"""End-to-end tests with the real engine, Chromium and HTTPS, and the tool in a cross-site frame."""

import re

import flask
import numpy as np
import pytest
from playwright.sync_api import expect

from saywell.audio import SAMPLE_RATE, encode_audio
from saywell_adapters import lti
from tests.support.lti.chromium import launch_chromium, open_in_frame, wait_for_scripts
from tests.support.lti.harness import LtiHarness
from tests.support.lti.platform_library import STUDENT, TEACHER
from tests.support.microphone import record_fake_microphone
from tests.support.waiting import wait_until

TEXT = "I think this is a good idea."
DENY_SESSION_STORAGE_JS = (
    "Object.defineProperty(window, 'sessionStorage', {get() { throw new Error('denied') }})"
)
HIDE_COOKIES_JS = "Object.defineProperty(document, 'cookie', {get: () => ''})"
#: Prevents the platform storage request from timing out on a loaded machine.
EXTEND_TIMEOUTS_JS = """const originalSetTimeout = setTimeout;
window.setTimeout = (callback, delay, ...rest) => originalSetTimeout(callback, 30 * delay, ...rest)"""


@pytest.fixture(scope="module")
def harness(engine, authority, tmp_path_factory):
    with LtiHarness(engine, tmp_path_factory.mktemp("lti"), authority, scripted=False) as harness:
        harness.enter_context(lti.create_grade_sender(harness.application))
        yield harness


@pytest.fixture(scope="module")
def browser_context(chromium, say, tmp_path_factory):
    directory = tmp_path_factory.mktemp("browser")
    speech = np.pad(say(TEXT.replace("good", "good{G AA1 M}"), speed=0.85), SAMPLE_RATE)
    (directory / "microphone.wav").write_bytes(encode_audio(speech, container="wav", codec="pcm_s16le"))
    with launch_chromium(chromium, directory / "profile", directory / "microphone.wav") as context:
        yield context


@pytest.fixture
def page(browser_context):
    """A page that fails the test on a script error or a Content Security Policy violation."""
    page, errors = browser_context.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on(
        "console", lambda message: "Content Security Policy" in message.text and errors.append(message.text)
    )
    yield page
    page.close()
    assert errors == []


@pytest.fixture
def blocked_cookies(harness, monkeypatch):
    """Simulate a browser that blocks even partitioned cookies in a frame."""

    def remove_cookies(response):
        if flask.request.headers.get("Sec-Fetch-Dest") == "iframe":
            response.headers.remove("Set-Cookie")
        return response

    monkeypatch.setitem(harness.app.after_request_funcs, "lti_entry", [remove_cookies])


def click_button(container, name):
    container.get_by_role("button", name=name, exact=True).first.click()


def assert_opens_in_new_tab(page, frame):
    with page.context.expect_page() as new_tab:
        click_button(frame, "Open it in a new tab")
    expect(new_tab.value.get_by_text("I think this works")).to_be_visible()
    new_tab.value.close()


@pytest.mark.parametrize("family", ["moodle", "canvas"])
def test_registration_assignment_submission_and_override(harness, page, family):
    lms, database = harness.add_platform(family, register=False), harness.store.database
    open_in_frame(page, lms, lms.build_registration_url(harness.create_invitation()))
    expect(page).to_have_title("Closed")
    course = lms.add_course(tea=TEACHER, ana=STUDENT, bo=STUDENT)

    def launch_in_frame(user, link=None, **options):
        login_url = lms.build_login_url(user, course, link, storage=lms.is_canvas, **options)
        return wait_for_scripts(open_in_frame(page, lms, login_url))

    tool = launch_in_frame("tea", deep_linking=True)
    tool.get_by_label("Title").fill("Week 1")
    tool.get_by_label("Each line is one recording").fill(f"{TEXT}\nWind the clock.")
    click_button(tool, "Preview")
    tool.get_by_label("Reading of Wind").select_option("0")
    expect(tool.locator("#text")).to_have_value(re.compile(r"Wind\{W AY1 N D"))
    click_button(tool, "Hear: Wind")
    expect(tool.locator("[data-play^='blob:']")).to_have_count(1)
    click_button(tool, "Add to the course")
    link = tool.locator("#link").inner_text()

    tool = launch_in_frame("ana", link)
    expect(tool.get_by_role("heading", name="Week 1")).to_be_visible()
    frame = page.frame("tool")
    assert frame.evaluate("document.cookie = 'plain=1; Secure; SameSite=None'; document.cookie") == ""
    assert lms.create_session().get(frame.url).status_code == 403
    record_fake_microphone(tool.locator(".recorder"))
    expect(tool.locator(".result .word.wrong[data-word]", has_text="good")).to_be_visible()
    expect(tool.locator("#grade-summary")).to_contain_text("In the gradebook")
    initial_score = lms.gradebook.get_score(link, "ana")
    assert initial_score == database.fetch_value("SELECT overall FROM attempts ORDER BY id DESC") / 2
    expect(tool.locator("#rules")).to_contain_text("Attempts left: 2")

    tool = launch_in_frame("tea", link)
    expect(tool.get_by_role("row", name="Bo Missing")).to_be_visible()
    tool.get_by_role("link", name="Start marking").click()
    with page.expect_response(lambda response: "yours.mp3" in response.url and response.ok):
        tool.locator(".panel .word.wrong").first.click()
    tool.get_by_label("Comment").fill("Much clearer")
    click_button(tool, "It was right")
    expect(tool.get_by_text("counts as right")).to_be_visible()
    wait_until(lambda: lms.gradebook.get_score(link, "ana") > initial_score)
    tool.get_by_label("Mark", exact=True).fill("93")
    tool.get_by_role("link", name="Bo").click()
    expect(tool.get_by_role("heading", name="Bo")).to_be_visible()
    tool.get_by_role("link", name="Ana").click()
    expect(tool.get_by_label("Mark", exact=True)).to_have_value("93")
    click_button(tool, "Save and next")
    expect(tool.get_by_role("row", name="Ana")).to_contain_text(re.compile(r"93\*.*Delivered", re.DOTALL))
    assert lms.gradebook.get_score(link, "ana") == 93
    with page.expect_download() as download:
        tool.get_by_role("link", name="Download CSV").click()
    assert "Much clearer" in download.value.path().read_text(encoding="utf-8")

    tool = launch_in_frame("ana", link)
    expect(tool.locator("#grade-summary")).to_contain_text(re.compile("93/100.*Much clearer", re.DOTALL))


def test_editor_uploads_text_list_and_records_model(harness, moodle, page):
    scenario = harness.create_scenario(moodle)
    page.goto(moodle.build_login_url("tea", scenario.course, scenario.link))
    page.get_by_role("link", name="Edit").click()
    page.wait_for_url("**/edit?*")
    wait_for_scripts(page)
    page.locator("#list").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": b"Text\nHello"})
    click_button(page, "Add these texts")
    expect(page.locator("#preview article")).to_have_count(2)
    second_item = page.locator("#preview article").last
    second_item.get_by_text("Your own model recording").click()
    click_button(second_item, "Record")
    expect(second_item.locator("[data-part=clock]")).to_have_text(re.compile("0:0[2-9]|0:[1-5]"))
    second_item.locator("[data-part=record]").click()
    expect(second_item.get_by_label("Students hear this recording")).to_be_checked()
    click_button(page, "Save")
    expect(page.get_by_text("handed in")).to_be_visible()
    items = harness.classroom.assignments.get(scenario.assignment.id).config.items
    assert [bool(item.model) for item in items] == [False, True]


def test_launch_uses_platform_storage_without_cookies_or_session_storage(
    harness, canvas, page, blocked_cookies
):
    scenario = harness.create_scenario(canvas)
    page.add_init_script(f"{DENY_SESSION_STORAGE_JS}; {EXTEND_TIMEOUTS_JS}")
    tool = open_in_frame(
        page, canvas, canvas.build_login_url("ana", scenario.course, scenario.link, storage=True)
    )
    assert_opens_in_new_tab(page, tool)
    assert len(page.frame("post_message_forwarding").evaluate("storedValues")) == 1


def test_launch_uses_session_storage_without_cookies_or_platform_storage(
    harness, moodle, page, blocked_cookies
):
    scenario = harness.create_scenario(moodle)
    tool = open_in_frame(
        page, moodle, moodle.build_login_url("ana", scenario.course, scenario.link, storage=True)
    )
    assert_opens_in_new_tab(page, tool)


def test_frame_without_any_storage_offers_new_tab(harness, moodle, page):
    scenario = harness.create_scenario(moodle)
    page.add_init_script(f"{DENY_SESSION_STORAGE_JS}; {HIDE_COOKIES_JS}")
    tool = open_in_frame(page, moodle, moodle.build_login_url("ana", scenario.course, scenario.link))
    with page.context.expect_page() as new_tab:
        tool.get_by_role("link", name="Open it in a new tab").click()
    expect(new_tab.value.get_by_text("I think this works")).to_be_visible()
    new_tab.value.close()


def test_frame_without_microphone_permission_offers_new_tab(harness, moodle, page):
    scenario = harness.create_scenario(moodle)
    login_url = moodle.build_login_url("ana", scenario.course, scenario.link)
    tool = open_in_frame(page, moodle, login_url, allow_microphone=False)
    click_button(wait_for_scripts(tool), "Record")
    with page.context.expect_page() as new_tab:
        tool.locator("[data-part=tab]").click()
    click_button(wait_for_scripts(new_tab.value), "Record")
    expect(new_tab.value.locator("[data-part=live]")).to_be_visible()
    new_tab.value.close()
