"""What the tool reads back from a platform: grades, roles and access lists."""

from datetime import UTC, datetime, timedelta

import pytest

from saywell_adapters.lti.sync import sync_next_assignment
from tests.support.lti.harness import upload_recording
from tests.support.lti.platform_library import STUDENT, TEACHER


def run_periodic_sync(scenario):
    harness = scenario.harness
    harness.classroom.assignments.update(scenario.assignment.id, synced=0)
    assert sync_next_assignment(harness.tool)


@pytest.fixture
def graded_scenario(harness, lms):
    """Ana's grade of 60 has been delivered to a line item of 20 points, and then replaced there by 45."""
    scenario = harness.create_scenario(lms, max_points=20)
    scenario.submit_reading("ana", 60)
    assert scenario.deliver_grade() == "delivered"
    lms.gradebook.enter_grade(scenario.link, "ana", 45)
    return scenario


def test_grade_entered_in_gradebook_is_shown_and_can_be_adopted(graded_scenario):
    scenario, lms = graded_scenario, graded_scenario.lms
    lms.roster_page_size = 1
    lms.gradebook.enter_grade(scenario.link, "bo", 10)
    class_text = scenario.post_class_action("sync").text
    assert "Ana (45 there, 60 here)" in class_text and "Bo (10 there, – here)" in class_text
    assert "In the gradebook" not in scenario.launch("ana").text
    for user in ("ana", "bo"):
        scenario.post_student_action(user, "adopt")
    assert "different mark" not in scenario.post_class_action("sync").text
    assert [scenario.get_progress(user).grade for user in ("ana", "bo")] == [45, 10]
    assert (scenario.get_progress("ana").delivery_state, len(lms.gradebook.posts)) == ("delivered", 1)


def test_grade_entered_in_gradebook_is_replaced_only_on_request(graded_scenario):
    scenario, lms = graded_scenario, graded_scenario.lms
    scenario.submit_reading("ana", 70)
    assert (scenario.deliver_grade(), scenario.get_platform_score("ana")) == ("differs", 45)
    scenario.post_student_action("ana", "overwrite")
    if not lms.is_canvas:
        assert (scenario.deliver_grade(), scenario.get_platform_score("ana")) == ("differs", 45)
        lms.gradebook.cells[scenario.link, "ana"].is_overridden = False
        scenario.post_student_action("ana", "overwrite")
    assert (scenario.deliver_grade(), scenario.get_platform_score("ana")) == ("delivered", 70)


def test_new_attempt_does_not_lower_grade_restored_with_course(harness, moodle):
    source = harness.create_scenario(moodle)
    for user in ("ana", "bo"):
        source.submit_reading(user, 90)
        source.deliver_grade(user)
    course = moodle.copy_course(source.course, with_user_data=True, tea=TEACHER, ana=STUDENT, bo=STUDENT)
    scenario = harness.open_scenario(moodle, course, *course.links)
    scenario.submit_reading("ana", 40)
    assert (scenario.deliver_grade(), scenario.get_platform_score("ana")) == ("delivered", 90)
    assert (scenario.get_progress("bo").grade, scenario.get_progress("bo").delivery_state) == (
        90,
        "delivered",
    )
    scenario.submit_reading("ana", 95)
    assert (scenario.deliver_grade(), scenario.get_platform_score("ana")) == ("delivered", 95)


def test_pass_grade_decides_canvas_complete_incomplete_assignment(harness, canvas):
    scenario = harness.create_scenario(canvas, pass_grade=60)
    canvas.gradebook.pass_fail_line_items.add(scenario.link)
    for overall, is_complete in ((59, False), (60, True)):
        scenario.submit_reading("ana", overall)
        assert scenario.deliver_grade() == "delivered"
        assert canvas.gradebook.is_complete(scenario.link, "ana") == is_complete
    scenario.open_editor().submit(action="save", pass_grade=70)
    scenario.deliver_grade()
    assert not canvas.gradebook.is_complete(scenario.link, "ana")


def test_roster_does_not_demote_non_editing_teacher(harness, moodle):
    scenario = harness.create_scenario(moodle)
    scenario.course.roster_roles["tea"] = STUDENT
    page = scenario.post_class_action("roster")
    assert page.status == 200 and "0 of 2 handed in" in page.text


def test_assignment_is_reachable_only_after_own_launch(harness, lms):
    scenario = harness.create_scenario(lms, title="Week 1")
    scenario.launch("ana")
    for user, expected_status in (("ana", 200), ("bo", 404)):
        home_page = lms.launch(user, scenario.course)
        assert ("Week 1" in home_page.text) == (user == "ana")
        assert home_page.open(f"{scenario.assignment_path}/read").status == expected_status


def test_access_ends_when_platform_hides_or_deletes_assignment(harness, lms):
    scenario = harness.create_scenario(lms)
    pages = [scenario.launch(user) for user in ("ana", "bo")]

    def list_upload_statuses():
        run_periodic_sync(scenario)
        return [upload_recording(page, harness.worker.make_recording()).status for page in pages]

    scenario.course.hidden_from[scenario.link] = {"bo"}
    assert list_upload_statuses() == [200, 409]
    assert lms.launch("bo", scenario.course).open(f"{scenario.assignment_path}/read").status == 404
    del scenario.course.links[scenario.link]
    assert list_upload_statuses() == [409, 409]


def test_access_ends_at_canvas_lock_date(harness, canvas):
    scenario, lock_date = harness.create_scenario(canvas), datetime.now(UTC) + timedelta(hours=1)
    scenario.course.lock_dates[scenario.link] = lock_date.isoformat()
    scenario.launch("ana")
    assert scenario.get_progress("ana").work.access_expires == lock_date.timestamp()
