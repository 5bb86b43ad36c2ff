import pytest

from saywell.classroom import AssignmentConfig, AssignmentItem, ClassroomError, ScoreWeights
from tests.support.classroom import OTHER_TEXT, TEXT, build_config


def list_texts(assignment):
    return [item.text for item in assignment.config.items]


def test_edit_applies_to_everyone_and_lowers_no_grade_until_confirmed(harness, classroom, ana):
    assignment = harness.add_assignment()
    harness.submit_reading(ana, assignment, 80)
    classroom.assignments.save_config(assignment.id, build_config(TEXT, OTHER_TEXT))
    progress = harness.get_progress(ana, assignment)
    assert (harness.get_grade(ana, assignment), len(progress.items)) == (80, 2)
    assert progress.work.uses_minimum_grade and progress.work.grade_summary.earned_grade == 40
    classroom.review.remove_minimum_grades([progress.work])
    assert harness.get_grade(ana, assignment) == 40


def test_minimum_grade_applies_until_student_exceeds_it(harness, classroom, ana):
    assignment = harness.add_assignment()
    harness.submit_reading(ana, assignment, 80, fluency=10)
    fluency_only = ScoreWeights(accuracy=0, fluency=1, prosody=0)
    classroom.assignments.save_config(assignment.id, build_config(weights=fluency_only))
    for fluency, expected_grade in ((50, 80), (90, 90)):
        harness.submit_reading(ana, assignment, fluency=fluency)
        assert harness.get_grade(ana, assignment) == expected_grade


@pytest.mark.parametrize("new_text", ["I think this helps", OTHER_TEXT])
def test_editing_text_keeps_work_that_has_teacher_grade(harness, classroom, ana, new_text):
    assignment = harness.add_assignment()
    submission = harness.submit_reading(ana, assignment, 95)
    work = harness.get_progress(ana, assignment).work
    classroom.review.save_review(work, override=72, comment="")
    classroom.assignments.save_config(assignment.id, build_config(new_text))
    classroom.review.save_review(work, override=None, comment="")
    progress = harness.get_progress(ana, assignment)
    assert harness.get_grade(ana, assignment) == 95
    listed = progress.removed_submissions if new_text == OTHER_TEXT else progress.items[0].submissions
    assert listed == [(submission, 95)]


def test_release_hold_and_attempts_reach_student_whose_text_was_removed(harness, classroom, ana):
    assignment = harness.add_assignment(TEXT, OTHER_TEXT, hold=True)
    harness.submit_reading(ana, assignment, 80)
    classroom.assignments.save_config(assignment.id, build_config(OTHER_TEXT, hold=True, attempts=7))
    progress = harness.get_progress(ana, assignment)
    assert (progress.delivery_state, progress.items[0].attempts_left) == ("held", 7)
    classroom.review.release_grades(classroom.grading.list_work(assignment.id))
    assert harness.get_grade(ana, assignment) == 40
    harness.submit_reading(ana, assignment, 90, text=OTHER_TEXT)
    assert harness.get_progress(ana, assignment).delivery_state == "held"
    classroom.assignments.save_config(assignment.id, build_config(OTHER_TEXT))
    assert harness.get_grade(ana, assignment) == 90


def test_review_request_stays_flagged_after_its_item_is_removed(harness, classroom, ana):
    assignment = harness.add_assignment()
    classroom.submissions.request_review(ana, harness.submit_reading(ana, assignment, None).attempt)
    classroom.assignments.save_config(assignment.id, build_config(OTHER_TEXT))
    assert harness.get_class_list(assignment)[0].review_flags == ["asked"]


def test_course_copy_gets_current_config_and_no_work(harness, classroom, ana):
    assignments, original = classroom.assignments, harness.add_assignment()
    harness.submit_reading(ana, original)
    digest = assignments.save_model_recording(harness.course.id, b"sound")
    assignments.save_config(
        original.id, AssignmentConfig(items=(AssignmentItem(text=OTHER_TEXT, model=digest),))
    )
    second_course = harness.add_course("second")
    first_copy = assignments.resolve_link(second_course, "new link", original.token)
    assert assignments.read_model_recording(second_course.id, first_copy.config.items[0]) == b"sound"
    assert (list_texts(first_copy), harness.get_class_list(first_copy)) == ([OTHER_TEXT], [])

    assignments.save_config(first_copy.id, build_config("A third text"))
    assert list_texts(assignments.get(original.id)) == [OTHER_TEXT]
    second_copy = assignments.resolve_link(
        harness.add_course("third"), "x", original.token, ancestor_contexts=["second", "course"]
    )
    assert list_texts(second_copy) == ["A third text"]
    with pytest.raises(ClassroomError, match="another site"):
        assignments.resolve_link(harness.add_course("course", site="2"), "x", original.token)


def test_link_history_identifies_source_among_duplicates_with_one_title(harness, classroom):
    assignments, original = classroom.assignments, harness.add_assignment()
    duplicate = assignments.resolve_link(harness.course, "duplicate", original.token)
    assignments.save_config(duplicate.id, build_config(OTHER_TEXT))
    course = harness.add_course("second")
    copy = assignments.resolve_link(
        course, "a", original.token, title=original.title, ancestor_links=["duplicate"]
    )
    assert (list_texts(copy), copy.source_candidates) == ([OTHER_TEXT], ())
    assert assignments.resolve_link(course, "b", original.token, title=original.title).source_candidates


def test_new_token_for_existing_link_replaces_config(harness, classroom, ana):
    assignment = harness.add_assignment()
    harness.submit_reading(ana, assignment, 80)
    token = classroom.assignments.create_template(harness.course.id, build_config(OTHER_TEXT))
    updated = classroom.assignments.resolve_link(harness.course, assignment.link, token)
    assert (updated.id, list_texts(updated)) == (assignment.id, [OTHER_TEXT])
    assert harness.get_grade(ana, assignment) == 80
