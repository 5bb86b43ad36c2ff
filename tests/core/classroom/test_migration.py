"""Release 0.1.0 could leave students on different versions of an assignment."""

import sqlite3
from contextlib import closing
from pathlib import Path

from saywell.audio import decode_audio
from saywell.classroom import AssignmentItem
from saywell.classroom.fingerprint import FingerprintQuery
from saywell.store.classroom.statistics import StatisticsRepository
from tests.support.classroom import OTHER_TEXT, ClassroomHarness, build_config

RELEASED_DUMP_PATH = Path(__file__).parents[2] / "system/released_stores/0.1.0/saywell.sql"
RELEASED_TEXT = "The light is very good."


def test_work_on_earlier_version_keeps_grades_and_submissions(engine, tmp_path):
    latest_plan = build_config(OTHER_TEXT, attempts=5).model_dump_json(
        exclude={"items": {0: {"key"}}, "pass_grade": True}
    )
    with closing(sqlite3.connect(tmp_path / "saywell.db")) as connection, connection:
        connection.executescript(RELEASED_DUMP_PATH.read_text(encoding="utf-8"))
        connection.execute("INSERT INTO versions VALUES (3, 1, ?, 0)", [latest_plan])
    harness = ClassroomHarness(engine, tmp_path)
    classroom, assignment = harness.classroom, harness.classroom.assignments.get(1)
    assert assignment.config == build_config(OTHER_TEXT, attempts=5)
    for subject, expected_grades in (("ana", (71.5, 91)), ("bo", (100, 100))):
        progress = harness.get_progress(classroom.courses.find_member(1, subject), assignment)
        phone_counts = StatisticsRepository(harness.store.database).get_phone_counts([progress.member.id])
        assert phone_counts[progress.member.id] == progress.work.grade_summary.sounds != {}
        work = classroom.grading.update_work(progress.work.id)
        assert (work.grade, work.grade_summary.mark) == expected_grades
        assert work.grade_summary.counted == progress.work.grade_summary.counted == {}
        ((submission, _),) = progress.removed_submissions
        assert submission.item == AssignmentItem(text=RELEASED_TEXT).key
        assert submission.assessed and submission.baseline_scores == submission.scores
        assert work.has_access
    assert progress.delivery_state == "delivered" and progress.outbox_entry.delivered_score == 100
    assert harness.store.database.fetch_all("PRAGMA foreign_key_check") == []


def test_released_fingerprint_still_matches_its_recording():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(RELEASED_DUMP_PATH.read_text(encoding="utf-8"))
        (fingerprint,) = connection.execute("SELECT bits FROM fingerprints WHERE attempt = 1").fetchone()
    audio = (RELEASED_DUMP_PATH.parent / "recordings/0/1").read_bytes()
    assert FingerprintQuery(decode_audio(audio).samples).matches_any([fingerprint])
