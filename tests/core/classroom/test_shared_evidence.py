"""What one student's chat and course memberships count towards each other's progress."""

import pytest

from saywell.classroom.task_kinds import TaskDraft
from saywell.classroom.term_reports import build_student_report
from tests.support.classroom import TEXT, THINK_AS_SINK, build_task_config, finish_lesson


@pytest.fixture
def chat_learner_id(harness):
    return harness.store.learners.get_or_create("telegram:1").id


def link_chat(classroom, member, chat_learner_id):
    classroom.chat_links.redeem_code(classroom.chat_links.issue_code(member), chat_learner_id)


def submit_practice(harness, learner_id, *, seconds_ago=0):
    """Score a practice reading of `TEXT`, which lasts two seconds."""
    attempt = harness.coach.submit_attempt(learner_id, harness.worker.make_recording(), text=TEXT)
    harness.store.database.update_row("attempts", attempt.id, created=attempt.created - seconds_ago)
    harness.coach.score_attempt(attempt.id).result(60)
    return attempt


def build_report(harness, member):
    return build_student_report(harness.classroom, [], harness.classroom.courses.get_member(member.id))


def test_graded_work_counts_for_the_chat_while_it_is_linked(harness, classroom, ana, chat_learner_id):
    assignment = harness.add_assignment()
    harness.submit_reading(ana, assignment, heard_phones=THINK_AS_SINK)
    submit_practice(harness, ana.learner)
    link_chat(classroom, ana, chat_learner_id)
    harness.submit_reading(ana, assignment, heard_phones=THINK_AS_SINK)
    assert harness.coach.get_progress(chat_learner_id).attempts == 2
    assert harness.coach.get_plan(chat_learner_id)[0].model_dump(include={"topic", "basis"}) == {
        "topic": "TH",
        "basis": "results",
    }
    classroom.courses.delete_member(ana)
    assert harness.coach.get_progress(chat_learner_id).sounds == {}


def test_teacher_sees_only_chat_practice_since_the_notice(harness, classroom, ana, chat_learner_id):
    link_chat(classroom, ana, chat_learner_id)
    submit_practice(harness, chat_learner_id, seconds_ago=1000)
    finish_lesson(harness.store, chat_learner_id, "V")
    classroom.chat_links.share_practice(chat_learner_id)
    assert build_report(harness, ana).row.practice == (0, 0)
    submit_practice(harness, chat_learner_id)
    finish_lesson(harness.store, chat_learner_id, "V")
    link_chat(classroom, ana, chat_learner_id)
    assert build_report(harness, ana).row.practice == (2, 1)
    assert harness.coach.get_progress(ana.learner).attempts == 1
    assert harness.coach.list_history(ana.learner) == []
    harness.coach.forget_learner(chat_learner_id)
    assert build_report(harness, ana).row.practice == (0, 0)
    assert harness.coach.get_progress(ana.learner).sounds == {}


def test_work_in_one_course_never_counts_in_another(harness, classroom, ana, chat_learner_id):
    other_membership = harness.add_member("ana", course=harness.add_course("other"))
    for learner_id in (chat_learner_id, other_membership.learner):
        link_chat(classroom, ana, learner_id)
        classroom.chat_links.share_practice(learner_id)
        harness.submit_reading(ana, harness.add_assignment())
        assert harness.coach.get_progress(other_membership.learner).attempts == 0


def test_practice_time_includes_short_pauses_but_not_breaks(harness, ana):
    for seconds_ago in (5000, 4900, 4850, 100):
        submit_practice(harness, ana.learner, seconds_ago=seconds_ago)
    assert build_report(harness, ana).row.practice.seconds == pytest.approx(2 + 150 + 2, abs=20)


@pytest.mark.parametrize("is_deleted_by_teacher", [False, True])
def test_practice_before_sign_in_links_counts_until_it_is_deleted(
    harness, classroom, ana, is_deleted_by_teacher
):
    member, attempts = ana, []
    for seconds_ago in (2000, 1000):
        attempts.append(submit_practice(harness, member.learner, seconds_ago=seconds_ago))
        classroom.standalone.redeem_sign_in(classroom.standalone.recover_student(member))
        member = classroom.courses.get_member(member.id)
    assert build_report(harness, member).row.practice.seconds == 4
    assert harness.coach.list_history(member.learner) == []
    if is_deleted_by_teacher:
        classroom.courses.delete_member(member)
    else:
        harness.coach.forget_learner(member.learner)
        assert build_report(harness, member).row.practice.seconds == 0
    assert not any(harness.store.recordings.read(attempt.id) for attempt in attempts)


def test_sign_in_link_keeps_preferences_and_the_words_that_were_played(harness, classroom, ana):
    pairs = "\n".join(
        ", ".join(pair.words) for pair in harness.coach.curriculum.list_minimal_pairs("TH")[:20]
    )
    assignment = harness.add_assignment(config=build_task_config(TaskDraft("heard_pair", pairs)))

    def list_cue_indexes():
        progress = harness.get_progress(ana, assignment)
        return [classroom.tasks.get_cue_index(progress, entry) for entry in progress.items]

    expected_indexes = list_cue_indexes()
    harness.store.learners.update(ana.learner, language="es")
    submit_practice(harness, ana.learner)
    classroom.standalone.redeem_sign_in(classroom.standalone.recover_student(ana))
    assert list_cue_indexes() == expected_indexes
    assert harness.coach.get_learner(classroom.courses.get_member(ana.id).learner).language == "es"
