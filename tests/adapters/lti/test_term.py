"""Dates, groups, mixed tasks, reports and the library, through the pages of a platform's course."""

import re

import pytest

from tests.support.classroom import TEXT, THINK_AS_SINK
from tests.support.lti.harness import add_assignment, upload_recording
from tests.support.lti.platform_library import STUDENT, TEACHER

GROUP_IDS, DUE, OPENS = (
    "$Moodle.Person.userGroupIds",
    "$ResourceLink.submission.endDateTime",
    "$ResourceLink.available.startDateTime",
)


@pytest.fixture
def scenario(harness, moodle):
    return harness.create_scenario(moodle)


def test_platform_due_date_labels_late_work_until_extended(scenario):
    scenario.lms.variables_by_user["ana"] = {DUE: "2020-01-01T12:00:00+01:00"}
    scenario.submit_reading("ana")
    assert "Due date: Wednesday 1 January 2020 11:00 UTC. Handed in late." in scenario.launch("ana").text
    assert "Late" in scenario.launch("tea").text
    assert (
        "Handed in late" not in scenario.post_student_action("ana", "extension", due="2099-01-01T00:00").text
    )


def test_unopened_assignment_hides_its_text_and_audio(scenario):
    model_url = scenario.launch("ana").list_attribute_values("data-play")[0]
    scenario.open_editor().submit(action="save", opens="2099-01-01T09:00", time_zone="Asia/Tokyo")
    page = scenario.launch("ana")
    assert "opens on Thursday 1 January 2099 09:00 JST" in page.text and TEXT not in page.text
    assert page.open(model_url.partition("?")[0]).status == 409


def test_group_filter_applies_to_every_page_and_to_release(harness, moodle):
    moodle.variables_by_user = {"ana": {GROUP_IDS: "3,4"}, "bo": {GROUP_IDS: "5"}, "tea": {GROUP_IDS: "4"}}
    scenario = harness.create_scenario(moodle, hold="on")
    for user in ("ana", "bo"):
        scenario.submit_reading(user)
    page = scenario.teacher_page
    page.post("/lti/students", action="rename_group", group="Group 4", name="Mondays")
    scenario.launch("ana")
    assert scenario.get_member("ana").groups == ("Group 3", "Mondays")
    assert page.post("/lti/groups", group="*", page=f"/lti/students?t={page.token}").status == 200
    names = [scenario.get_member(user).display_name for user in ("ana", "bo")]
    for path in (
        f"{scenario.assignment_path}/class",
        "/lti/students",
        "/lti/report",
        "/lti/insight",
        "/lti/marks.csv",
    ):
        body = page.open(path).response.text
        assert [bool(re.search(f'[>"]{name}[<"]', body)) for name in names] == [True, False], path
    assert "My groups" in page.open("/lti/insight", assignment=scenario.assignment.id).text
    scenario.post_class_action("release")
    assert [scenario.get_progress(user).grade for user in ("ana", "bo")] == [80, None]
    assert page.post("/lti/groups", group="", page="https://example.org/").status == 400


def test_canvas_sections_arrive_before_students_launch(harness, canvas):
    canvas.variables_by_user["bo"] = {"$com.instructure.User.sectionNames": '["Evenings", "Repeat"]'}
    scenario = harness.create_scenario(canvas)
    scenario.post_class_action("roster")
    assert [scenario.get_member(user).groups for user in ("ana", "bo")] == [
        ("Mornings",),
        ("Evenings", "Repeat"),
    ]


def test_filter_says_how_many_students_have_no_known_group(harness, moodle):
    moodle.variables_by_user = {"ana": {GROUP_IDS: "3"}, "bo": {GROUP_IDS: "3"}}
    scenario = harness.create_scenario(moodle)
    scenario.launch("ana")
    page = scenario.post_class_action("roster")
    assert (
        "Not shown: 1 in no group"
        in page.post("/lti/groups", group="Group 3", page=f"/lti/students?t={page.token}").text
    )


def test_dates_chosen_with_the_content_apply_at_once_but_not_to_a_copy(harness, moodle):
    scenario = harness.create_scenario(moodle, opens="2099-01-01T09:00", time_zone="Asia/Tokyo")
    add_assignment(moodle, scenario.course, link=scenario.link, text="Other words")
    assert "1 January 2099 09:00 JST" in scenario.launch("ana").text
    copy = moodle.copy_course(scenario.course, tea=TEACHER, ana=STUDENT)
    assert "Other words" in moodle.launch("ana", copy, next(iter(copy.links))).text


def test_mixed_tasks_survive_editing_and_are_graded_together(harness, moodle):
    tasks = {
        "kind-1": "heard_pair",
        "text-1": "think, sink",
        "kind-2": "dialogue",
        "text-2": "Waiter: Tea?\nYou: Yes, please.",
        "instructions-2": "Be <b>polite</b>",
        "kind-3": "question",
        "text-3": "Where do you live?",
        "speaking_seconds-3": "3",
    }
    scenario = harness.create_scenario(moodle, kind="repeat", **tasks)
    scenario.open_editor().submit(action="save")
    assert scenario.get_progress("tea").config == scenario.assignment.config
    assert TEXT not in scenario.launch("ana").response.text
    scenario.submit_reading("ana", 60)
    page = scenario.launch("ana")
    choice_path = next(action for action, _ in page.forms if "/choice" in action).partition("?")[0]
    assert "The word was" in page.post(choice_path, choice=0).text
    page = scenario.launch("ana")
    assert "Waiter: Tea?" in page.text and "Be <b>polite</b>" in page.text
    upload_recording(page, harness.worker.make_recording(70))
    page = scenario.launch("ana")
    assert "Where do you live?" not in page.response.text
    item_path = page.forms[0][0].partition("/start")[0]
    assert [page.open(f"{item_path}/{name}.mp3").status for name in ("cue", "model")] == [409, 409]
    page = page.submit()
    assert "Where do you live?" in page.text
    upload_recording(page, harness.worker.make_recording(70))
    assert "1 to release" in scenario.teacher_page.open("/lti/course").text
    assert scenario.get_progress("ana").grade is None
    assert "120 words a minute" in scenario.post_student_action("ana", "save", seen=10**9).text
    progress = scenario.get_progress("ana")
    assert progress.grade == (200 + progress.items[1].grade) / 4


def test_strictness_sample_is_synthetic_until_a_student_records_and_stores_nothing(scenario):
    assert "model voice with deliberate errors" in scenario.open_editor().submit(action="sample").text
    scenario.submit_reading("ana", 73)
    text = scenario.open_editor().submit(action="sample").text
    assert re.findall(rf"(\w+) {TEXT} ([\d.]+)", text)[-3:] == [
        ("Lenient", "80.2"),
        ("Normal", "73"),
        ("Strict", "64.4"),
    ]
    assert len(scenario.harness.store.attempts.list_recent(scenario.get_member("ana").learner)) == 1


def test_student_report_has_practice_time_but_no_practice_recording(harness, scenario):
    scenario.submit_reading("ana", heard_phones=THINK_AS_SINK)
    member = scenario.get_member("ana")
    attempt = harness.coach.submit_attempt(
        member.learner, harness.worker.make_recording(), text="my secret " * 60
    )
    harness.coach.score_attempt(attempt.id).result(60)
    page = scenario.teacher_page.open(f"/lti/students/{member.id}")
    assert "Practice: 1 min" in page.text and "secret" not in page.text
    assert page.open(f"/lti/attempts/{attempt.id}/yours.mp3").status == 404
    student_page = scenario.launch("ana")
    assert "cannot hear your practice recordings" in student_page.text
    for path in ("/lti/students", f"/lti/students/{member.id}", "/lti/report", "/lti/library"):
        assert student_page.open(path).status == 403


def test_library_is_personal_and_survives_export_and_import(harness, moodle, scenario):
    scenario.submit_reading("ana", heard_phones=THINK_AS_SINK)
    page = scenario.teacher_page
    assert "Our hardest sounds: /θ/" in page.open("/lti/insight").submit().text
    page.post("/lti/library", add=scenario.assignment.id)
    exported = page.open("/lti/library.json").response.content
    other_course = harness.create_scenario(moodle, "Other words")
    assert "Our hardest sounds" in other_course.teacher_page.open("/lti/library").text
    other_page = harness.create_scenario(harness.add_platform(), "Other words").teacher_page
    assert "Nothing is here yet" in other_page.open("/lti/library").text
    for data in (b"{}", b"\xff", exported.replace(b'"heard_pair"', b'"song"')):
        assert other_page.post("/lti/library", files={"file": data}).status == 409
    for _ in range(2):
        other_page.post("/lti/library", files={"file": b"\xef\xbb\xbf" + exported})
    assert other_page.open("/lti/library.json").response.content == exported


def test_browser_caches_static_files_but_no_page_or_recording(scenario):
    attempt_id, page = scenario.submit_reading("ana"), scenario.teacher_page
    paths = (
        "/static/player.js",
        "/lti/static/lti.css",
        "/lti/students",
        f"/lti/attempts/{attempt_id}/yours.mp3",
    )
    policies = [page.open(path).response.headers["Cache-Control"] for path in paths]
    assert [policy == "max-age=300" for policy in policies] == [True, True, False, False]
