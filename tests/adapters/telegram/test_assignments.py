"""Assignments in a chat that is linked to a course."""

import time
from types import SimpleNamespace

import pytest

from saywell.classroom import AssignmentConfig, AssignmentItem, PlatformUser
from saywell.classroom.task_kinds import TaskDraft
from saywell.store.classroom.records import Schedule
from tests.support.classroom import build_task_config, finish_lesson
from tests.support.telegram_clients import TelegramUser


@pytest.fixture
def linked_course(application, user):
    """Links `user` to a course, and opens the first item of its two-item assignment."""
    classroom = application.classroom
    course = classroom.courses.upsert_course(
        "site", "1", f"course{user.chat_id}", title="English <1>", roster_url=None
    )
    member = classroom.courses.enroll_user(course.id, PlatformUser(f"user{user.chat_id}", "student"))
    items = AssignmentItem(text="I think so"), AssignmentItem(text="Thank you")
    template = classroom.assignments.create_template(
        course.id, AssignmentConfig(title="Week one", items=items, attempts=2)
    )
    assignment = classroom.assignments.resolve_link(course, "link", template)
    classroom.assignments.update(assignment.id, line_item_url="column")
    classroom.access.grant_access(assignment, member)
    link_code = classroom.chat_links.issue_code(member)
    assert "English <1>" in user.send_and_read(f"/start {link_code}").text
    first_item_message = user.press_and_read(user.read_message(), "Week one")
    assert "I think so" in first_item_message.text
    return SimpleNamespace(
        member=member,
        link_code=link_code,
        first_item_message=first_item_message,
        get_progress=lambda: classroom.get_progress(assignment, member),
    )


def test_recordings_are_graded_by_assignment_rules(user, linked_course, make_audio):
    assert "/100" not in user.record_and_read(b"OggS").text
    result = user.record_and_read(make_audio(60, TH="S"))
    assert "Attempts left at this text: 1" in result.text
    assert "first you" in user.press_and_read(result, "Hear").text
    assert "Thank you" in user.press_and_read(result, "Next").text
    assert "Mark: 70 out of 100" in user.record_and_read(make_audio(80), caption="thank you!").text
    user.record_and_read(make_audio(70), reply_to=linked_course.first_item_message.id)
    assert "all your attempts" in user.record_and_read(make_audio(100)).text
    assert linked_course.get_progress().outbox_entry.grade == 75


def test_forwarded_recording_gets_feedback_but_no_grade(user, linked_course, make_audio):
    origin = {"type": "hidden_user", "date": int(time.time()), "sender_user_name": "Someone"}
    assert "forwarded" in user.record_and_read(make_audio(), forward_origin=origin).text
    progress = linked_course.get_progress()
    assert (progress.grade, progress.items[0].attempts_left) == (None, 2)


def test_word_drill_after_submission_is_not_submitted(user, linked_course, make_audio):
    user.press_and_read(user.record_and_read(make_audio(60, TH="S")), "Try this word")
    assert "Mark" not in user.record_and_read(make_audio()).text
    assert linked_course.get_progress().items[0].attempts_left == 1


def test_other_chat_cannot_use_link_code_or_buttons(telegram, user, linked_course, make_audio):
    result = user.record_and_read(make_audio())
    other_user = TelegramUser(telegram)
    assert "has been used" in other_user.send_and_read(f"/start {linked_course.link_code}").text
    assert "No course is linked" in other_user.send_and_read("/assignments").text
    assert "no longer linked" in other_user.press_and_read(result, "Hear").text
    assert "not linked" in other_user.press_and_read(linked_course.first_item_message, "All texts").text


def test_button_requests_teacher_review(user, linked_course):
    user.press_and_read(user.record_and_read(b"OggS"), "Ask my teacher")
    submission, _ = linked_course.get_progress().items[0].submissions[0]
    assert submission.review_requested


@pytest.mark.parametrize("command", ["/unlink", "/forget"])
def test_graded_work_survives_unlinking(application, user, linked_course, make_audio, command):
    audio = make_audio(80)
    user.record_and_read(audio)
    assert [user.send_and_read("/export").kind, user.read_message().kind] == ["document"] * 2
    user.press_and_read(user.send_and_read(command), "Yes")
    assert application.classroom.chat_links.find_chat_learner(linked_course.member) is None
    progress = linked_course.get_progress()
    assert progress.grade == 40
    assert application.store.recordings.read(progress.items[0].counted_attempt_id) == audio
    user.send_recording(make_audio(100), reply_to=linked_course.first_item_message.id)
    assert "Mark:" not in user.read_message().text
    assert linked_course.get_progress().grade == 40


def test_recording_after_access_expired_gets_feedback_but_no_grade(
    application, user, linked_course, make_audio
):
    progress = linked_course.get_progress()
    application.classroom.access.grant_access(progress.assignment, progress.member, closes=time.time())
    assert "open it again from your course" in user.record_and_read(make_audio()).text
    assert linked_course.get_progress().grade is None


def join_standalone_course(application, user, *drafts):
    """Create a course with one assignment of `drafts`, join it, and return the assignment and the bot's list."""
    standalone = application.classroom.standalone
    teacher = standalone.resolve_browser(standalone.redeem_sign_in(standalone.invite_teacher("Tea")[1]))
    course = application.classroom.courses.get(standalone.create_course(teacher, "Evenings", "UTC").course)
    assignment = standalone.create_assignment(course, build_task_config(*drafts, title="Week one"))
    for _ in range(2):
        assert "Evenings" in user.send_and_read(f"/start {course.join_token}").text
        listing = user.read_message()
    assert len(application.classroom.courses.list_students(course.id)) == 1
    return assignment, listing


def test_mixed_tasks_in_standalone_course(application, user, make_audio):
    drafts = [
        TaskDraft("heard_pair", "think, sink"),
        TaskDraft("repeat", "Thank you", "Smile"),
        TaskDraft("dialogue", "Waiter: Tea?\nYou: Yes please"),
        TaskDraft("question", "Where do you live?", speaking_seconds="0"),
        TaskDraft("lesson", topic="V"),
    ]
    assignment, listing = join_standalone_course(application, user, *drafts)
    choice_message = user.press_and_read(listing, "Week one")
    user.send_recording(make_audio())
    assert "takes no recording" in user.read_message().text
    assert "The word was" in user.press_and_read(choice_message, "sink").text
    repeat_text = user.read_message().text
    assert "Smile" in repeat_text and "Thank you" not in repeat_text
    assert "Waiter: Tea?" in user.press_and_read(user.record_and_read(make_audio(80)), "Next").text
    message = user.press_and_read(user.record_and_read(make_audio(80)), "Next")
    assert message.kind == "text" and "Where do you live?" not in message.text
    assert "Where do you live?" in user.press_and_read(message, "Show the question").text
    message = user.press_and_read(user.record_and_read(make_audio(80)), "Next")
    assert "Finish this lesson" in message.text
    user.press_and_read(message, "Start the lesson")
    user.read_until(lambda message: message.buttons)
    (member,) = application.classroom.courses.list_students(assignment.course)
    finish_lesson(application.store, application.classroom.chat_links.find_chat_learner(member), "V")
    summary = user.press_and_read(listing, "Week one")
    assert "5 of 5 done" in summary.text and "once your teacher has reviewed" in summary.text
    assert "Part 5: 100" in user.press_and_read(summary, "How this mark").text


def test_assignment_errors_lead_the_plan(application, user, make_audio):
    _, listing = join_standalone_course(application, user, TaskDraft(text="Bob buys a big blue bag"))
    assert "sees how long you practise" in listing.text
    user.press_and_read(listing, "Week one")
    for _ in range(3):
        user.record_and_read(make_audio(50, B="P"))
    assert "1. Lesson: b in" in user.send_and_read("/plan").text


def test_due_reminder_is_sent_on_request(application, user):
    assignment, listing = join_standalone_course(application, user, TaskDraft(text="Thank you"))
    assert "I will remind you" in user.press_and_read(listing, "Remind me").text
    application.classroom.assignments.update(assignment.id, schedule=Schedule(due=time.time() + 3600))
    # A message ends the current long poll. Its answer and the reminder arrive in either order.
    assert "Week one is due on" in user.send_and_read("/help").text + user.read_message().text
