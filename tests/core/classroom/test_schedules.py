import time

import pytest

from saywell.classroom import ClassroomError
from saywell.classroom.progress import sort_by_urgency
from saywell.classroom.schedules import format_local_time, parse_local_time, validate_schedule
from saywell.classroom.term_reports import build_term_rows
from saywell.store.classroom.records import Schedule

HOUR = 3600


def add_dated_assignment(harness, **hours_from_now):
    assignment = harness.add_assignment()
    schedule = Schedule(**{name: time.time() + HOUR * hours for name, hours in hours_from_now.items()})
    harness.classroom.assignments.update(assignment.id, schedule=schedule)
    return harness.classroom.assignments.get(assignment.id)


def test_local_time_follows_daylight_saving():
    summer, winter = (parse_local_time(f"2030-{month}-01T12:00", "Europe/Madrid") for month in ("07", "12"))
    assert [format_local_time(value, "UTC", "%H:%M") for value in (summer, winter)] == ["10:00", "11:00"]


def test_invalid_dates_are_refused():
    for text in ("Friday", "0030-01-01T12:00"):
        with pytest.raises(ClassroomError, match="Enter a date"):
            parse_local_time(text, "UTC")
    with pytest.raises(ClassroomError, match="in order"):
        validate_schedule(Schedule(opens=2, closes=1))


@pytest.mark.parametrize(
    ("dates", "message"), [({"opens": 1}, "not opened"), ({"closes": -1}, "closing date")]
)
def test_submission_outside_dates_is_refused(harness, ana, dates, message):
    with pytest.raises(ClassroomError, match=message):
        harness.submit_reading(ana, add_dated_assignment(harness, **dates))


def test_extension_reopens_for_one_student(harness, classroom, ana):
    assignment = add_dated_assignment(harness, due=-2, closes=-1)
    classroom.review.grant_extension(harness.get_progress(ana, assignment).work, time.time() + HOUR)
    harness.submit_reading(ana, assignment)
    assert not harness.get_progress(ana, assignment).is_late
    assert harness.get_progress(harness.add_member("bo"), assignment).refusal_reason == "past_closing"


def test_work_is_late_only_if_a_late_attempt_counts(harness, classroom, ana):
    assignment = harness.add_assignment()
    harness.submit_reading(ana, assignment, 70)
    classroom.assignments.update(assignment.id, schedule=Schedule(due=time.time()))
    for overall, expected in ((60, False), (90, True)):
        harness.submit_reading(ana, assignment, overall)
        (term_row,) = build_term_rows(classroom, [classroom.assignments.get(assignment.id)], [ana])
        assert (
            harness.get_class_list(assignment)[0].is_late
            == term_row.grades[assignment.id].is_late
            == expected
        )


def test_student_follows_changed_platform_date_unless_it_is_individual(harness, classroom, ana):
    assignment, teacher, bo = (
        harness.add_assignment(),
        harness.add_member("tea", "teacher"),
        harness.add_member("bo"),
    )
    for member, due in ((teacher, 10), (ana, 10), (bo, 30), (teacher, 20)):
        classroom.assignments.record_platform_schedule(
            classroom.assignments.get(assignment.id), member, Schedule(due=due)
        )
    assert [harness.get_progress(member, assignment).schedule.due for member in (ana, bo)] == [20, 30]


def test_one_reminder_for_each_due_date_of_unfinished_work(harness, classroom, ana):
    reminders, chat_learner = classroom.reminders, harness.store.learners.get_or_create("telegram:1")
    classroom.chat_links.redeem_code(classroom.chat_links.issue_code(ana), chat_learner.id)
    soon, finished, later = (add_dated_assignment(harness, due=hours) for hours in (5, 5, 30))
    for assignment in (soon, later):
        classroom.access.grant_access(assignment, ana)
    harness.submit_reading(ana, finished)
    assert reminders.list_unreminded() == []
    reminders.set_reminders(ana, True)
    ((learner_id, work, due),) = reminders.list_unreminded()
    assert (learner_id, work.assignment) == (chat_learner.id, soon.id)
    reminders.record_reminder(work, due)
    assert reminders.list_unreminded() == []
    classroom.review.grant_extension(work, due + HOUR)
    assert len(reminders.list_unreminded()) == 1


def test_students_list_starts_with_what_is_due_first(harness, classroom, ana):
    now = time.time()
    schedules = {
        "finished": Schedule(due=now + 10),
        "undated": Schedule(),
        "later": Schedule(due=now + 2000),
        "unopened": Schedule(opens=now + 100),
        "sooner": Schedule(due=now + 1000),
        "closed": Schedule(closes=now - 10),
    }
    for title, schedule in schedules.items():
        assignment = harness.add_assignment(title=title)
        classroom.assignments.update(assignment.id, schedule=schedule)
        classroom.access.grant_access(assignment, ana)
        if title == "finished":
            harness.submit_reading(ana, assignment)
    titles = [progress.assignment.title for progress in sort_by_urgency(classroom.list_progress(ana))]
    assert titles == ["sooner", "later", "undated", "unopened", "closed", "finished"]
