import pytest

from saywell.classroom import ClassroomError, PlatformUser


def read_all_files(directory):
    return b"".join(path.read_bytes() for path in directory.rglob("*") if path.is_file())


def test_students_removed_from_roster_keep_work_and_cannot_submit(harness, classroom, ana):
    harness.add_member("bo")
    assignment = harness.add_assignment()
    harness.submit_reading(ana, assignment)
    classroom.courses.sync_roster(harness.course.id, [PlatformUser("cy", "student")])
    rows = harness.get_class_list(assignment)
    assert [(row.member.subject, row.member.active) for row in rows] == [("ana", False), ("cy", True)]
    with pytest.raises(ClassroomError):
        harness.submit_reading(classroom.courses.get_member(ana.id), assignment)


def test_deletion_removes_data_from_disk_and_preserves_other_data(harness, classroom, tmp_path):
    assignment, other_course = harness.add_assignment(), harness.add_course("second")
    other_assignment = classroom.assignments.resolve_link(other_course, "copy", assignment.token)
    deleted_student, classmate = harness.add_member("Zebulon"), harness.add_member("Quentin")
    other_student = harness.add_member("cy", course=other_course)
    deleted_audio, classmate_audio, other_audio = (harness.worker.make_recording() for _ in range(3))
    harness.submit_audio(deleted_student, assignment, deleted_audio)
    harness.submit_audio(classmate, assignment, classmate_audio)
    harness.submit_audio(other_student, other_assignment, other_audio)
    classroom.assignments.save_model_recording(harness.course.id, b"the teacher's voice")

    classroom.courses.delete_member(deleted_student)
    content = read_all_files(tmp_path)
    assert b"Zebulon" not in content and deleted_audio not in content and classmate_audio in content

    classroom.courses.delete_course_data(harness.course.id)
    content = read_all_files(tmp_path)
    assert b"Quentin" not in content and classmate_audio not in content and b"teacher's voice" not in content
    assert other_audio in content and harness.get_grade(other_student, other_assignment) == 80
    later_copy = classroom.assignments.resolve_link(harness.add_course("third"), "x", assignment.token)
    assert later_copy.config == assignment.config


def test_students_are_sorted_regardless_of_diacritics(harness, classroom):
    names = ["adam", "Émile", "Łukasz", "Øyvind", "Zoe"]
    for name in reversed(names):
        harness.add_member(name)
    assert [member.name for member in classroom.courses.list_students(harness.course.id)] == names
