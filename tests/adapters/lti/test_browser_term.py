"""A class without a platform in Chromium, with scripted scoring."""

from playwright.sync_api import expect

from tests.support.lti.chromium import launch_chromium, wait_for_scripts


def test_teacher_sets_mixed_tasks_and_student_joins_and_answers(harness, chromium, tmp_path):
    _, token = harness.classroom.standalone.invite_teacher("Tea")
    with launch_chromium(chromium, tmp_path / "profile", tmp_path / "unused.wav") as context:
        page = context.new_page()
        page.goto(f"{harness.url}/classes/sign-in/{token}")
        page.get_by_role("button", name="Sign in on this device").click()
        page.get_by_label("Name of the class").fill("Evenings")
        page.get_by_role("button", name="Make the class").click()
        page.get_by_role("link", name="New assignment").click()
        page.wait_for_url("**/compose?*")
        wait_for_scripts(page).get_by_label("Kind of task 1").select_option("heard_pair")
        page.get_by_label("Two words on each line").fill("think, sink")
        page.get_by_role("button", name="Add a task").click()
        page.get_by_label("Kind of task 2").select_option("lesson")
        page.get_by_label("Finishing the lesson").select_option("V")
        page.get_by_role("button", name="Add to the class").click()
        page.locator("#roster").wait_for()
        page.get_by_role("link", name="Evenings").click()
        page.get_by_role("link", name="Invite students").click()
        join_url = page.get_by_label("Anyone with this link").input_value()

        context.clear_cookies()
        page.goto(join_url)
        page.get_by_label("Your name").fill("Ana")
        page.get_by_role("button", name="Join the class").click()
        page.get_by_role("link", name="Read aloud").click()
        page.wait_for_url("**/read?*")
        with page.expect_response("**/cue.mp3?*") as cue_response:
            wait_for_scripts(page).get_by_role("button", name="Play the word").click()
        assert cue_response.value.ok
        page.get_by_role("button", name="sink").click()
        expect(page.locator("#response")).to_contain_text("The word was")
        page.get_by_role("link", name="Next part").click()
        page.get_by_role("button", name="Start the lesson").wait_for()
        with context.expect_page() as new_tab:
            wait_for_scripts(page).get_by_role("button", name="Start the lesson").click()
        new_tab.value.wait_for_url("**/V*")
