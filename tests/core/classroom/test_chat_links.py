import re

import pytest

from saywell.classroom import ClassroomError


@pytest.fixture
def chat_learner_id(harness):
    return harness.store.learners.get_or_create("telegram:1").id


@pytest.fixture
def chat_links(classroom):
    return classroom.chat_links


def test_code_is_single_use_and_idempotent_for_same_chat(harness, chat_links, ana, chat_learner_id):
    code = chat_links.issue_code(ana)
    assert re.fullmatch(r"[\w-]{1,64}", code, re.ASCII)
    assert (
        chat_links.redeem_code(code, chat_learner_id) == chat_links.redeem_code(code, chat_learner_id) == ana
    )
    with pytest.raises(ClassroomError):
        chat_links.redeem_code(code, harness.store.learners.get_or_create("telegram:2").id)
    assert chat_links.unlink_chat(chat_learner_id)
    with pytest.raises(ClassroomError):
        chat_links.redeem_code(code, chat_learner_id)


def test_replaced_expired_and_unknown_codes_are_rejected(harness, chat_links, ana, chat_learner_id):
    replaced_code, expired_code = chat_links.issue_code(ana), chat_links.issue_code(ana)
    harness.store.database.execute("UPDATE chat_codes SET expires = expires - 601")
    for code in (replaced_code, expired_code, "link-unknown"):
        with pytest.raises(ClassroomError, match="too old"):
            chat_links.redeem_code(code, chat_learner_id)


def test_chat_accesses_only_launched_assignments_and_own_submissions_on_its_site(
    harness, classroom, chat_links, ana, chat_learner_id
):
    opened, unopened = harness.add_assignment(), harness.add_assignment()
    classroom.access.grant_access(opened, ana)
    classroom.access.grant_access(unopened, harness.add_member("cy"))
    second_membership = harness.add_member("ana", course=harness.add_course("second"))
    harness.add_member("ana", course=harness.add_course("course", site="2"))
    chat_links.redeem_code(chat_links.issue_code(ana), chat_learner_id)

    assert chat_links.list_members(chat_learner_id) == [ana, second_membership]
    assert [progress.assignment.id for progress in classroom.list_chat_progress(chat_learner_id)] == [
        opened.id
    ]
    with pytest.raises(ClassroomError):
        classroom.get_chat_progress(chat_learner_id, unopened.id)
    own_attempt_id = harness.submit_reading(ana, opened).attempt
    other_attempt_id = harness.submit_reading(harness.add_member("bo"), opened).attempt
    assert classroom.find_chat_submission(chat_learner_id, own_attempt_id)[0].grade == 80
    assert classroom.find_chat_submission(chat_learner_id, other_attempt_id) is None


def test_forgetting_chat_learner_deletes_link_and_keeps_graded_work(
    harness, chat_links, ana, chat_learner_id
):
    assignment = harness.add_assignment()
    chat_links.redeem_code(chat_links.issue_code(ana), chat_learner_id)
    attempt_id = harness.submit_reading(ana, assignment).attempt
    harness.coach.forget_learner(chat_learner_id)
    assert chat_links.find_chat_learner(ana) is None
    assert harness.get_grade(ana, assignment) == 80
    assert harness.store.recordings.read(attempt_id)


def test_chat_access_ends_one_day_after_launch(harness, classroom, chat_links, ana, chat_learner_id):
    assignment = harness.add_assignment()
    chat_links.redeem_code(chat_links.issue_code(ana), chat_learner_id)
    attempt_id = harness.submit_reading(ana, assignment).attempt
    harness.store.database.execute("UPDATE work SET access_expires = access_expires - 86401")
    assert classroom.list_chat_progress(chat_learner_id) == []
    with pytest.raises(ClassroomError, match="from your course"):
        classroom.get_chat_progress(chat_learner_id, assignment.id)
    with pytest.raises(ClassroomError, match="from your course"):
        classroom.submissions.submit_recording(
            ana, assignment.id, assignment.config.items[0].key, harness.worker.make_recording()
        )
    assert classroom.find_chat_submission(chat_learner_id, attempt_id)[0].grade == 80
