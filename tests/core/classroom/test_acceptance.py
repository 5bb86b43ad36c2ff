import pytest

from saywell.classroom import ClassroomError
from tests.support.classroom import TEXT, THINK_AS_SINK, build_config


def test_acceptance_is_idempotent_and_undo_restores_whole_class(harness, classroom, ana):
    bo, cy, dee, eve = map(harness.add_member, ("bo", "cy", "dee", "eve"))
    assignment, students = harness.add_assignment(), (ana, bo, cy, dee)
    submissions = [
        harness.submit_reading(
            member, assignment, 70, heard_phones={"think": "F IH NG K"} if member == cy else THINK_AS_SINK
        )
        for member in students
    ]
    classroom.grading.overturn_word(submissions[3].attempt, 1)
    configs = []
    for _ in range(2):
        classroom.acceptance.accept_pronunciation(submissions[0], 1)
        configs.append(classroom.assignments.get(assignment.id).config)
    assert configs[0] == configs[1] and configs[0].items[0].display_text == TEXT
    assert [harness.get_grade(member, assignment) for member in students] == [85, 85, 70, 85]
    assert harness.submit_reading(eve, assignment, heard_phones=THINK_AS_SINK).result_summary.flagged == ()

    classroom.acceptance.undo_overturn(classroom.grading.get_submission(submissions[1].attempt), 1)
    assert [harness.get_grade(member, assignment) for member in students] == [70, 70, 70, 85]
    assert classroom.assignments.get(assignment.id).config == assignment.config


def test_submission_that_was_pending_is_rescored_with_accepted_pronunciation(harness, classroom, ana):
    assignment, bo = harness.add_assignment(), harness.add_member("bo")
    accepted = harness.submit_reading(ana, assignment, heard_phones=THINK_AS_SINK)
    classroom.access.grant_access(assignment, bo)
    audio = harness.worker.make_recording(heard_phones=THINK_AS_SINK)
    attempt = classroom.submissions.submit_recording(bo, assignment.id, accepted.item, audio)
    classroom.acceptance.accept_pronunciation(accepted, 1)
    harness.coach.score_attempt(attempt.id).result(60)
    while classroom.review.rescore_next_stale():
        pass
    assert classroom.grading.get_submission(attempt.id).result_summary.flagged == ()


def test_pronunciation_is_not_added_to_another_word_after_edit(harness, classroom, ana):
    assignment = harness.add_assignment()
    submission = harness.submit_reading(ana, assignment, heard_phones=THINK_AS_SINK)
    classroom.assignments.save_config(assignment.id, build_config("I really think this works"))
    with pytest.raises(ClassroomError, match="has changed"):
        classroom.acceptance.accept_pronunciation(submission, 1)
