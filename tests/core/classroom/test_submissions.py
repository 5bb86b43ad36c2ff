from concurrent.futures import ThreadPoolExecutor

import pytest

from saywell.classroom import ClassroomError


def test_rejected_recording_consumes_no_attempt_and_has_no_grade(harness, classroom, ana):
    assignment = harness.add_assignment(attempts=1, keep="latest")
    rejected = harness.submit_reading(ana, assignment, None)
    progress = harness.get_progress(ana, assignment)
    assert progress.outbox_entry is None
    assert progress.items[0].attempts_left == 1
    classroom.submissions.request_review(ana, rejected.attempt)
    assert harness.get_class_list(assignment)[0].review_flags == ["asked"]
    classroom.review.set_manual_grade(rejected, 75)
    assert harness.get_grade(ana, assignment) == 75
    assert harness.get_class_list(assignment)[0].review_flags == []


def test_rejected_recordings_are_rate_limited(harness, ana):
    assignment = harness.add_assignment()
    with pytest.raises(ClassroomError, match="wait ten minutes"):
        for _ in range(31):
            harness.submit_reading(ana, assignment, None)


def test_concurrent_submissions_cannot_exceed_attempt_limit(harness, ana):
    assignment = harness.add_assignment(attempts=2)
    with ThreadPoolExecutor(6) as pool:
        futures = [
            pool.submit(harness.submit_audio, ana, assignment, harness.worker.make_recording())
            for _ in range(6)
        ]
    exception_types = sorted(type(future.exception()).__name__ for future in futures)
    assert exception_types == ["ClassroomError"] * 4 + ["NoneType"] * 2


def test_resubmission_is_idempotent_even_at_attempt_limit(harness, ana):
    assignment, audio = harness.add_assignment(attempts=1), harness.worker.make_recording()
    submission = harness.submit_audio(ana, assignment, audio, key="note")
    assert harness.submit_audio(ana, assignment, audio) == submission
    assert harness.submit_audio(ana, assignment, b"other bytes", key="note") == submission


def test_forwarded_audio_other_course_and_closed_assignment_store_no_attempt(harness, classroom, ana):
    assignment = harness.add_assignment()
    with pytest.raises(ClassroomError, match="forwarded"):
        harness.submit_audio(ana, assignment, harness.worker.make_recording(), forwarded=True)
    with pytest.raises(ClassroomError, match="not in any of your courses"):
        harness.submit_reading(harness.add_member("bo", course=harness.add_course("other")), assignment)
    classroom.assignments.update(assignment.id, closed=True)
    with pytest.raises(ClassroomError, match="closed"):
        harness.submit_reading(ana, assignment)
    assert harness.store.database.fetch_value("SELECT count(*) FROM attempts") == 0
