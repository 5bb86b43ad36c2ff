import csv
import io
import re

from saywell_adapters.lti import create_grade_sender
from tests.support.classroom import THINK_AS_SINK
from tests.support.lti.harness import add_assignment, upload_recording
from tests.support.waiting import wait_until

WRONG_WORD_HTML = '<button type="button" class="word wrong'


def test_student_requests_review_of_rejected_recording_and_gets_manual_grade(harness, moodle):
    scenario = harness.create_scenario(moodle, attempts=1)
    attempt_id = scenario.submit_reading("ana", None)
    page = scenario.launch("ana")
    assert "Attempts left: 1" in page.text and "No mark yet" in page.text
    assert "You have asked" in page.post(f"/lti/attempts/{attempt_id}/ask").text
    assert "Asks you to listen" in scenario.launch("tea").text
    scenario.post_submission_action(attempt_id, "give", mark="72.5")
    assert "72.5/100" in scenario.launch("ana").text
    assert scenario.post_submission_action(attempt_id, "give", mark="7,5").status == 409


def test_partial_grade_message_is_shown_until_all_items_are_attempted(harness, moodle):
    scenario = harness.create_scenario(moodle, "One text\nAnother text")
    scenario.submit_reading("ana", 90)
    assert re.search("45/100.*count as 0", scenario.launch("ana").text)
    scenario.submit_reading("ana", 90)
    assert "count as 0" not in scenario.launch("ana").text


def test_recorder_is_hidden_at_attempt_limit_until_attempt_is_granted(harness, moodle):
    scenario = harness.create_scenario(moodle, attempts=1)
    stale_page = scenario.launch("ana")
    scenario.submit_reading("ana", 60)
    assert "used all your attempts" in upload_recording(stale_page, harness.worker.make_recording()).text
    assert "data-recorder" not in scenario.launch("ana").response.text
    scenario.post_student_action("ana", "attempt")
    scenario.submit_reading("ana", 70)
    assert scenario.get_progress("ana").grade == 70


def test_overturn_updates_one_result_and_accepted_pronunciation_updates_all(harness, moodle):
    scenario = harness.create_scenario(moodle)
    attempt_ids = {
        user: scenario.submit_reading(user, 70, heard_phones=THINK_AS_SINK) for user in ("ana", "bo")
    }

    def get_result_html(user):
        return scenario.launch(user).open(f"/lti/attempts/{attempt_ids[user]}").response.json()["html"]

    assert WRONG_WORD_HTML in get_result_html("ana")
    assert "counts as right" in scenario.post_submission_action(attempt_ids["ana"], "overturn 1").text
    assert WRONG_WORD_HTML not in get_result_html("ana") and WRONG_WORD_HTML in get_result_html("bo")
    assert scenario.post_submission_action(attempt_ids["ana"], "accept 0").status == 409
    scenario.post_submission_action(attempt_ids["ana"], "accept 1")
    assert WRONG_WORD_HTML not in get_result_html("bo")


def test_held_grades_are_released_individually_or_in_bulk(harness, moodle):
    scenario = harness.create_scenario(moodle, hold="on")
    scenario.submit_reading("ana", 60)
    attempt_id = scenario.submit_reading("bo", 70, heard_phones=THINK_AS_SINK, confidence=0.5)
    assert "once your teacher has reviewed" in scenario.launch("ana").text
    next_page = scenario.post_student_action("bo", "next", seen=attempt_id)
    assert f"student={scenario.get_member('ana').id}" in next_page.url
    assert [scenario.get_progress(user).delivery_state for user in ("bo", "ana")] == ["sending", "held"]
    assert "Waiting for your review" not in scenario.post_class_action("release").text


def test_insight_page_and_csv_export_report_grades(harness, canvas):
    scenario = harness.create_scenario(canvas)
    assert "once students have marks" in scenario.teacher_page.open("/lti/insight").text
    canvas.launch("tea", scenario.course, add_assignment(canvas, scenario.course, text="Another text"))
    for user, overall in (("ana", 60), ("bo", 70)):
        scenario.submit_reading(user, overall, heard_phones=THINK_AS_SINK)
        scenario.post_student_action(user, "team", team=f"Group {user}")
    page = scenario.teacher_page.open("/lti/insight")
    assert "Wrong 2 of 2 times, by 2 of 2 students" in page.text and "difference is +10.0" in page.text
    clip_url = page.resolve(page.list_attribute_values("data-play")[0])
    assert page.session.get(clip_url).headers["Content-Type"] == "audio/mpeg"
    data = scenario.teacher_page.open("/lti/marks.csv", assignment=scenario.assignment.id).response.content
    assert [row["Mark"] for row in csv.DictReader(io.StringIO(data.decode("utf-8-sig")))] == ["60.0", "70.0"]


def test_deletion_requires_confirmation_and_ends_sessions(harness, moodle):
    scenario = harness.create_scenario(moodle)
    attempt_ids = [scenario.submit_reading(user) for user in ("ana", "bo")]
    student_page = scenario.launch("ana")
    assert scenario.post_student_action("ana", "delete").status == 400
    scenario.post_student_action("ana", "delete", sure="on")
    assert student_page.open("/lti/course").status == 403
    assert [bool(harness.store.recordings.read(attempt_id)) for attempt_id in attempt_ids] == [False, True]
    assert "have been deleted" in scenario.teacher_page.post("/lti/course/delete", sure="on").text
    assert harness.store.recordings.read(attempt_ids[1]) is None
    assert "0 of 1 done" in scenario.launch("bo").text


def test_teacher_trial_is_graded_and_can_be_restarted(harness, moodle):
    scenario = harness.create_scenario(moodle, attempts=1)
    page, path = scenario.teacher_page, scenario.assignment_path
    upload_recording(page.open(f"{path}/read"), harness.worker.make_recording(66))
    assert "66/100" in page.open(f"{path}/read").text
    assert "Attempts left: 1" in page.post(f"{path}/restart").text


def test_linked_chat_submission_is_delivered_and_link_can_be_removed(harness, moodle):
    scenario, classroom = harness.create_scenario(moodle), harness.classroom
    assert "Telegram" not in scenario.launch("ana").text
    harness.tool.telegram_bots.save(1, "saywell_bot")
    link_html = scenario.launch("ana").post("/lti/chat").response.text
    code = re.search(r"https://t.me/saywell_bot\?start=([\w-]+)", link_html)[1]
    chat_learner_id = harness.store.learners.get_or_create("telegram:1").id
    classroom.chat_links.redeem_code(code, chat_learner_id)
    (progress,) = classroom.list_chat_progress(chat_learner_id)
    with create_grade_sender(harness.application):
        attempt = classroom.submissions.submit_recording(
            progress.member,
            progress.assignment.id,
            progress.next_item.item.key,
            harness.worker.make_recording(58),
        )
        harness.coach.score_attempt(attempt.id)
        wait_until(lambda: scenario.get_platform_score("ana") == 58)
    assert "Telegram is linked" in scenario.launch("ana").text
    assert "Continue in Telegram" in scenario.launch("ana").post("/lti/chat/unlink").text
    assert classroom.list_chat_progress(chat_learner_id) == []
