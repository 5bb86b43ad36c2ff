import io
import re
import time

from saywell.operations.retention import enforce_retention
from saywell_adapters.web.app import create_app
from tests.support.waiting import wait_until


def test_expired_recordings_are_deleted_and_grades_kept(harness):
    store, assignment, student = harness.store, harness.add_assignment(), harness.add_member("ana")
    expired_id, recent_id = (harness.submit_reading(student, assignment, score).attempt for score in (90, 70))
    pending_id = store.attempts.add(student.learner, b"audio", "text", accent="us").id
    reference_digest = harness.classroom.assignments.save_model_recording(
        harness.course.id, harness.worker.make_recording()
    )
    harness.application.close()
    for attempt_id, age_days in ((expired_id, 30.1), (recent_id, 29.9), (pending_id, 99)):
        store.database.update_row("attempts", attempt_id, created=time.time() - age_days * 86_400)
    expected_grade = harness.get_grade(student, assignment)
    expected_assessment = store.attempts.get_assessment(expired_id)

    with enforce_retention(store, None):
        pass
    assert store.recordings.read(expired_id)
    with enforce_retention(store, 30):
        wait_until(lambda: not store.recordings.read(expired_id))
    assert store.recordings.read(recent_id)
    assert store.recordings.read(pending_id)
    assert store.recordings.read_reference(reference_digest)
    assert harness.get_grade(student, assignment) == expected_grade
    assert store.attempts.get_assessment(expired_id) == expected_assessment


def test_deleted_recording_returns_http_410(harness):
    client = create_app(harness.application).test_client()
    upload_path = re.search(r'data-recorder="([^"]+)"', client.get("/", follow_redirects=True).text)[1]
    upload = {"audio": (io.BytesIO(harness.worker.make_recording()), "a.wav")}
    attempt_url = client.post(upload_path, data=upload).json["url"]
    harness.store.recordings.delete(1)
    response = client.get(f"{attempt_url}/yours.mp3", headers={"Accept": "application/json"})
    assert response.status_code == 410 and "no longer kept" in response.json["error"]


def test_rescoring_keeps_result_of_deleted_recording(harness):
    assignment, ana, bo = harness.add_assignment(), harness.add_member("ana"), harness.add_member("bo")
    expired_submission, retained_submission = (
        harness.submit_reading(student, assignment, 60, heard_phones={"think": "S IH NG K"})
        for student in (ana, bo)
    )
    initial_grade = harness.get_grade(ana, assignment)
    harness.store.recordings.delete(expired_submission.attempt)
    harness.classroom.acceptance.accept_pronunciation(retained_submission, 1)
    while harness.classroom.review.rescore_next_stale():
        pass
    assert harness.store.attempts.get(expired_submission.attempt).status == "scored"
    assert harness.get_grade(ana, assignment) >= initial_grade
