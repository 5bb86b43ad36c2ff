"""The class and assignment pages in Chromium, with scripted scoring."""

import pytest
from playwright.sync_api import expect

from tests.support.classroom import THINK_AS_SINK
from tests.support.lti.chromium import launch_chromium, open_in_frame, wait_for_scripts


@pytest.fixture(scope="module")
def browser_context(chromium, tmp_path_factory):
    directory = tmp_path_factory.mktemp("browser")
    with launch_chromium(chromium, directory / "profile", directory / "unused.wav") as context:
        yield context


@pytest.fixture
def scenario(harness, moodle):
    scenario = harness.create_scenario(moodle)
    scenario.submit_reading("ana", 70, heard_phones=THINK_AS_SINK)
    return scenario


@pytest.fixture
def page(browser_context, scenario):
    """The teacher's class page, with Ana's panel open."""
    page = browser_context.new_page()
    page.goto(scenario.lms.build_login_url("tea", scenario.course, scenario.link, review_user="ana"))
    page.wait_for_url("**/class?*")
    yield wait_for_scripts(page)
    page.close()


def test_draft_survives_reload_and_does_not_erase_other_review(scenario, page):
    page.get_by_label("Comment").fill("Mine")
    scenario.post_student_action("ana", "save", mark=55, comment="Theirs")
    page.reload()
    expect(page.get_by_label("Comment")).to_have_value("Mine")
    save_button = page.get_by_role("button", name="Save", exact=True)
    save_button.click()
    expect(page.get_by_role("alert")).to_contain_text("Theirs")
    assert scenario.get_progress("ana").work.comment == "Theirs"
    save_button.click()
    expect(page.locator(".unsaved")).to_be_hidden()
    work = scenario.get_progress("ana").work
    assert (work.override, work.comment) == (55, "Mine")


def test_page_shows_new_work_and_gradebook_changes_without_reload(scenario, page):
    scenario.deliver_grade()
    scenario.submit_reading("bo", 64)
    scenario.submit_reading("ana", 10)
    scenario.lms.gradebook.enter_grade(scenario.link, "ana", 30)
    scenario.post_class_action("sync")
    expect(page.get_by_role("row", name="Bo")).to_contain_text("64")
    expect(page.locator("#submissions")).to_contain_text("2 (10)")
    expect(page.locator("#delivery")).to_contain_text("The gradebook has 30")


def test_double_click_acts_once(scenario, page):
    page.get_by_role("button", name="Accept for everyone").dblclick()
    expect(page.get_by_role("button", name="Press again")).to_be_visible()
    assert scenario.get_progress("ana").grade == 70
    page.get_by_role("button", name="Grant another attempt").hover()
    page.mouse.down()
    page.mouse.up()
    expect(page.get_by_text("(1 given)")).to_be_visible()
    page.get_by_text("(1 given)").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.get_by_role("button", name="Exempt from fluency").click()
    expect(page.get_by_text("Count fluency again")).to_be_visible()
    assert scenario.get_progress("ana").work.extra_attempts == 1


def test_student_opens_practice_from_frame_in_new_tab(browser_context, scenario):
    page, lms = browser_context.new_page(), scenario.lms
    frame = wait_for_scripts(
        open_in_frame(page, lms, lms.build_login_url("ana", scenario.course, scenario.link))
    )
    with browser_context.expect_page() as new_tab:
        frame.get_by_role("button", name="Practise").click()
    expect(new_tab.value.locator("nav.sections")).to_be_visible()
    assert new_tab.value.url.startswith(scenario.harness.url) and "/lti/" not in new_tab.value.url
