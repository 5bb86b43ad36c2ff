"""Grows the store to the size of a school's by copying the rows of real attempts. The copies have no recordings."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from benchmarks.product.environment import BenchmarkEnvironment
from benchmarks.product.samples import SENTENCE_TEXT
from saywell.audio import encode_audio
from saywell.classroom import PlatformUser
from saywell.classroom.assignments import AssignmentService
from saywell.classroom.courses import CourseService
from saywell.classroom.grading import GradingService
from saywell.curriculum.lessons import load_curriculum
from saywell.store import Store
from saywell.store.database import Database
from tests.support.deployment import perturb_timing
from tests.support.lti.harness import add_assignment, upload_recording
from tests.support.lti.platform_library import STUDENT

TOTAL_ATTEMPT_COUNT = 100_000
STUDENT_COUNT, ITEM_COUNT, ATTEMPTS_PER_ITEM = 300, 5, 4
#: The practice history of each benchmark user, and of each generated learner.
ATTEMPTS_PER_LEARNER = 500
_SECONDS_PER_DAY = 24 * 3600


class AttemptCopy(NamedTuple):
    source_attempt_id: int
    learner_id: int
    #: None for practice.
    work_id: int | None


def create_seed_assignment(environment: BenchmarkEnvironment) -> str:
    """Create an assignment in which one student has read every item, and return its LTI link id."""
    platform, course = environment.platform, environment.course
    lessons = load_curriculum().list_sentences(level=2)[: ITEM_COUNT - 1]
    texts = [SENTENCE_TEXT, *(lesson.text for lesson in lessons)]
    link_id = add_assignment(platform, course, "teacher", text="\n".join(texts), attempts=ATTEMPTS_PER_ITEM)
    for text in texts:
        audio = encode_audio(perturb_timing(environment.engine.speak(text), seed=0))
        response = upload_recording(platform.launch("bo", course, link_id), audio).response.json()
        assert response["status"] == "scored", response
    return link_id


def populate_store(environment: BenchmarkEnvironment, link_id: str) -> None:
    """Copy the seed assignment's submissions to a whole class, and one practice attempt to every learner."""
    store, database = environment.store, environment.store.database
    with store.transaction():
        seed_submissions = database.fetch_all(
            """SELECT submissions.attempt, assignment FROM submissions
            JOIN work ON work.id = submissions.work JOIN assignments ON assignments.id = assignment WHERE link = ?""",
            link_id,
        )
        submission_copies = _enroll_students(environment, seed_submissions)
        existing_count = database.fetch_value("SELECT count(*) FROM attempts")
        practice_copies = _plan_practice_copies(
            store, TOTAL_ATTEMPT_COUNT - existing_count - len(submission_copies)
        )
        insert_copies(database, [*submission_copies, *practice_copies])
        grading = GradingService(store)
        for work_id in dict.fromkeys(copy.work_id for copy in submission_copies if copy.work_id):
            grading.update_work(work_id)
        # Mark the generated grades as delivered, so that the server does not send them.
        database.execute("UPDATE outbox SET delivered = revision, due = NULL")
    database.truncate_wal()


def _enroll_students(
    environment: BenchmarkEnvironment, seed_submissions: Sequence[dict[str, Any]]
) -> list[AttemptCopy]:
    """Enrol the rest of the class, and return the copies that give each student a full set of submissions."""
    store, copies = environment.store, []
    grading, courses = GradingService(store), CourseService(store)
    assignment = AssignmentService(store).get(seed_submissions[0]["assignment"])
    assert assignment
    for index in range(STUDENT_COUNT - 1):
        environment.course.members[f"s{index}"] = STUDENT
        user = PlatformUser(f"s{index}", "student", f"Student {index}", ("AB"[index % 2],))
        member = courses.enroll_user(assignment.course, user)
        work_id = grading.get_or_create_work(assignment, member.id).id
        for _ in range(ATTEMPTS_PER_ITEM):
            copies += [AttemptCopy(row["attempt"], member.learner, work_id) for row in seed_submissions]
    return copies


def _plan_practice_copies(store: Store, copy_count: int) -> list[AttemptCopy]:
    """Assign `ATTEMPTS_PER_LEARNER` copies to each existing practice learner, and the rest to new learners."""
    sql = "SELECT max(id) FROM attempts WHERE course IS NULL AND text = ? AND status = 'scored'"
    source_attempt_id = store.database.fetch_value(sql, SENTENCE_TEXT)
    sql = "SELECT id FROM learners WHERE id NOT IN (SELECT learner FROM members)"
    learner_ids = [row["id"] for row in store.database.fetch_all(sql)]
    learner_ids += [
        store.learners.get_or_create(f"other:{index}").id
        for index in range(copy_count // ATTEMPTS_PER_LEARNER)
    ]
    return [
        AttemptCopy(source_attempt_id, learner_ids[index // ATTEMPTS_PER_LEARNER], None)
        for index in range(copy_count)
    ]


def insert_copies(database: Database, copies: Sequence[AttemptCopy]) -> None:
    """Insert each copy's rows, dated across the last 200 days, and rebuild the daily totals."""
    connection, now = database.connection, time.time()
    first_id = database.fetch_value("SELECT seq FROM sqlite_sequence WHERE name = 'attempts'") + 1
    database.execute("CREATE TEMP TABLE copies (id INTEGER PRIMARY KEY, created, source, learner, work)")
    connection.conn.executemany(
        "INSERT INTO copies VALUES (?, ?, ?, ?, ?)",
        [
            (first_id + index, now - _SECONDS_PER_DAY * (1 + index % 200), *copy)
            for index, copy in enumerate(copies)
        ],
    )
    new_attempt = {"attempt": "copies.id"}
    for table, key_column, expressions in (
        (
            "attempts",
            "id",
            {"id": "copies.id", "learner": "copies.learner", "created": "copies.created"}
            | {"key": "NULL", "exercise": "NULL", "sha256": "lower(hex(randomblob(32)))"},
        ),
        ("results", "attempt", new_attempt),
        ("attempt_sounds", "attempt", new_attempt),
        ("turns", "attempt", new_attempt | {"id": "NULL", "learner": "copies.learner", "next": "NULL"}),
        ("submissions", "attempt", new_attempt | {"work": "copies.work"}),
        ("fingerprints", "attempt", new_attempt | {"bits": "randomblob(length(bits))"}),
    ):
        values = ", ".join(expressions.get(name, f"old.{name}") for name in connection[table].columns_dict)
        database.execute(
            f"INSERT INTO {table} SELECT {values} FROM copies CROSS JOIN {table} AS old ON old.{key_column} = source"
        )
    database.execute(
        """INSERT OR REPLACE INTO days SELECT learner, date(created, 'unixepoch'), count(*), sum(overall),
        total(iif(course IS NULL, duration, 0)) FROM attempts WHERE status = 'scored' GROUP BY 1, 2"""
    )
