import pytest

from saywell.classroom import ClassroomError, ScoreWeights
from saywell.classroom.grading_rules import round_half_up
from tests.support.classroom import OTHER_TEXT, TEXT, THINK_AS_SINK


@pytest.mark.parametrize(("keep", "expected_grade"), [("best", 90), ("latest", 70)])
def test_keep_option_selects_counted_attempt(harness, classroom, ana, keep, expected_grade):
    assignment = harness.add_assignment(keep=keep)
    for overall in (60, 90, 70):
        harness.submit_reading(ana, assignment, overall)
    assert harness.get_grade(ana, assignment) == expected_grade
    with pytest.raises(ClassroomError, match="all your attempts"):
        harness.submit_reading(ana, assignment, 100)
    for _ in range(2):
        classroom.review.grant_attempts(harness.get_progress(ana, assignment).work, 1)
    assert harness.get_progress(ana, assignment).items[0].attempts_left == 1
    harness.submit_reading(ana, assignment, 95)
    assert harness.get_grade(ana, assignment) == 95


def test_unattempted_items_and_omitted_words_lower_grade_proportionally(harness, ana):
    assignment = harness.add_assignment(
        TEXT, OTHER_TEXT, weights=ScoreWeights(accuracy=2, fluency=1, prosody=1)
    )
    harness.submit_reading(ana, assignment, accuracy=100, fluency=60, prosody=60)
    assert harness.get_grade(ana, assignment) == 40
    harness.submit_reading(ana, assignment, 100, text=OTHER_TEXT, omitted_word_count=2)
    assert harness.get_grade(ana, assignment) == (80 + 50) / 2


def test_overturn_and_override_survive_rescoring_and_new_attempts(harness, classroom, ana):
    assignment = harness.add_assignment()
    attempt_id = harness.submit_reading(ana, assignment, 70, heard_phones=THINK_AS_SINK).attempt
    classroom.grading.overturn_word(attempt_id, 1)
    assert harness.get_grade(ana, assignment) == 70 + (100 - 40) / 4
    harness.coach.rescore_attempt(attempt_id).result(60)
    assert harness.get_grade(ana, assignment) == 85
    work = harness.get_progress(ana, assignment).work
    assert work.grade_summary.sounds["TH"] == (1, 0)

    classroom.review.save_review(work, override=0, comment="See me")
    harness.coach.rescore_attempt(attempt_id).result(60)
    harness.submit_reading(ana, assignment, 99)
    assert harness.get_grade(ana, assignment) == 0
    assert harness.get_progress(ana, assignment).outbox_entry.comment == "See me"
    assert harness.get_class_list(assignment)[0].review_flags == ["newer"]


def test_overturn_never_lowers_grade(harness, classroom, ana):
    assignment = harness.add_assignment()
    audio = harness.worker.make_recording(70, heard_phones=THINK_AS_SINK)
    attempt_id = harness.submit_audio(ana, assignment, audio).attempt
    harness.worker.get_result_options(audio)["overall"] = 40
    harness.coach.rescore_attempt(attempt_id).result(60)
    classroom.grading.overturn_word(attempt_id, 1)
    assert harness.get_grade(ana, assignment) == 70


def test_overturning_omitted_word_restores_completeness_and_can_be_undone(harness, classroom, ana):
    assignment = harness.add_assignment()
    attempt_id = harness.submit_reading(ana, assignment, 60, omitted_word_count=1).attempt
    classroom.grading.overturn_word(attempt_id, 3)
    assert harness.get_grade(ana, assignment) == 81
    classroom.grading.overturn_word(attempt_id, 3, undo=True)
    assert harness.get_grade(ana, assignment) == 60


def test_teacher_trial_is_not_enqueued_and_tester_is_not_reported(harness):
    teacher, tester = harness.add_member("tea", "teacher"), harness.add_member("test", "tester")
    assignment = harness.add_assignment()
    harness.submit_reading(teacher, assignment)
    harness.submit_reading(tester, assignment, 55)
    assert harness.get_progress(teacher, assignment).outbox_entry is None
    assert harness.get_grade(tester, assignment) == 55
    assert harness.get_class_list(assignment) == []


def test_halves_are_rounded_up(harness, ana):
    assert [round_half_up(value, 1) for value in (72.25, 0.15, 1.45)] == [72.3, 0.2, 1.5]
    assignment = harness.add_assignment(TEXT, "Two", "Three", "Four")
    harness.submit_reading(ana, assignment, 89)
    assert harness.get_grade(ana, assignment) == 22.3


@pytest.mark.parametrize("weights", [None, ScoreWeights(accuracy=1, fluency=1, prosody=1)])
@pytest.mark.parametrize(
    "new_result", [{"overall": 30}, {"overall": None}, {"overall": 60, "omitted_word_count": 2}]
)
def test_rescoring_with_another_model_never_lowers_grade(harness, classroom, ana, weights, new_result):
    assignment, audio = harness.add_assignment(weights=weights), harness.worker.make_recording(70)
    attempt_id = harness.submit_audio(ana, assignment, audio).attempt
    harness.worker.get_result_options(audio).update(new_result)
    harness.coach.rescore_attempt(attempt_id).exception(60)
    assert harness.get_grade(ana, assignment) == 70
    classroom.grading.overturn_word(attempt_id, 0)
    classroom.grading.overturn_word(attempt_id, 0, undo=True)
    assert harness.get_grade(ana, assignment) == 70
    harness.worker.get_result_options(audio).update(overall=90, omitted_word_count=0)
    harness.coach.rescore_attempt(attempt_id).result(60)
    assert harness.get_grade(ana, assignment) == 90


def test_rescoring_rejected_attempt_does_not_lower_latest_grade(harness, ana):
    assignment, audio = harness.add_assignment(keep="latest"), harness.worker.make_recording(None)
    harness.submit_reading(ana, assignment, 80)
    attempt_id = harness.submit_audio(ana, assignment, audio).attempt
    harness.worker.get_result_options(audio)["overall"] = 20
    harness.coach.rescore_attempt(attempt_id).result(60)
    assert harness.get_grade(ana, assignment) == 80
