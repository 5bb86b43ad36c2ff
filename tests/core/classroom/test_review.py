import pytest

from saywell.classroom import ClassroomError
from saywell.classroom.errors import EditConflictError
from saywell.classroom.review import Review


def test_fluency_exemption_raises_grades_and_never_lowers_them(harness, classroom, ana):
    bo, assignment = harness.add_member("bo"), harness.add_assignment()
    harness.submit_reading(ana, assignment, 70, accuracy=90, fluency=20, prosody=90)
    harness.submit_reading(bo, assignment, 70, accuracy=60, fluency=100, prosody=60)
    for member in (ana, bo):
        classroom.review.set_fluency_exemption(member, True)
    assert [harness.get_grade(member, assignment) for member in (ana, bo)] == [90, 70]


def test_held_grade_requires_review_after_each_attempt(harness, classroom, ana):
    assignment = harness.add_assignment(hold=True)
    first_attempt_id = harness.submit_reading(ana, assignment, 60).attempt
    progress = harness.get_progress(ana, assignment)
    assert (progress.delivery_state, progress.grade, progress.outbox_entry) == ("held", None, None)
    classroom.review.release_grades(classroom.grading.list_work(assignment.id))
    assert harness.get_grade(ana, assignment) == 60

    harness.submit_reading(ana, assignment, 90)
    classroom.review.save_review(
        progress.work, override=None, comment="", last_seen_attempt_id=first_attempt_id
    )
    progress = harness.get_progress(ana, assignment)
    assert (progress.delivery_state, progress.grade) == ("held", 60)
    classroom.review.save_review(progress.work, override=None, comment="")
    assert harness.get_grade(ana, assignment) == 90


@pytest.mark.parametrize("grade", [-1, 101, float("nan"), float("inf")])
def test_out_of_range_override_is_rejected(harness, classroom, ana, grade):
    work = harness.get_progress(ana, harness.add_assignment()).work
    with pytest.raises(ClassroomError, match="0 to 100"):
        classroom.review.save_review(work, override=grade, comment="")


def test_concurrent_reviews_are_merged_or_reported(harness, classroom, ana):
    work, base = harness.get_progress(ana, harness.add_assignment()).work, Review(None, "")
    classroom.review.save_review(work, override=70, comment="", base=base)
    classroom.review.save_review(work, override=None, comment="Slow down", base=base)
    with pytest.raises(EditConflictError, match="the mark to 70") as error:
        classroom.review.save_review(work, override=55, comment="", base=base)
    assert error.value.current_values == {"mark": "70"}
    work = classroom.grading.get_work(work.id)
    assert (work.override, work.comment) == (70, "Slow down")
