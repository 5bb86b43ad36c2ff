"""Invariants that must hold after a fault run. Each `find_` function yields a description of each violation."""

import re
from collections import Counter
from collections.abc import Iterator

from saywell.classroom.grading import GradingService
from tests.support.deployment import Deployment
from tests.system.faults.workload import Workload

_ATTEMPTS_SQL = """SELECT attempts.id, status, sha256, text, subject FROM attempts
LEFT JOIN submissions ON attempt = attempts.id LEFT JOIN work ON work.id = submissions.work
LEFT JOIN members ON members.id = member"""

#: Each attempt once for its learner, and once more if that student has a linked chat.
_COUNTED_ATTEMPTS = """(SELECT id, overall FROM attempts UNION ALL SELECT attempts.id, overall FROM attempts
JOIN members USING (learner) JOIN chat_links USING (subject))"""

#: For each running total that a scored attempt increments: the stored value, and its recomputation.
_TOTAL_QUERIES = {
    "turns": ("SELECT count(*) FROM turns", "SELECT count(*) FROM attempts WHERE status = 'scored'"),
    "attempts in the daily totals": (
        "SELECT total(attempts) FROM days",
        f"SELECT count(overall) FROM {_COUNTED_ATTEMPTS}",
    ),
    "points in the daily totals": (
        "SELECT total(total) FROM days",
        f"SELECT total(overall) FROM {_COUNTED_ATTEMPTS}",
    ),
    "phones in the mastery totals": (
        "SELECT total(said) FROM mastery",
        f"SELECT total(said) FROM attempt_sounds JOIN {_COUNTED_ATTEMPTS} ON id = attempt",
    ),
    "points in the weekly totals": (
        "SELECT total(score_sum) FROM weekly_scores",
        "SELECT total(score) FROM submission_scores",
    ),
}


def find_missing_recordings(deployment: Deployment, workload: Workload) -> Iterator[str]:
    """Each acknowledged recording must be stored byte for byte, under its student and text, with a result."""
    store = deployment.store
    attempts_by_digest = {row["sha256"]: row for row in store.database.fetch_all(_ATTEMPTS_SQL)}
    answered_messages = {(message.chat_id, message.reply_to_id) for message in deployment.telegram.messages}
    for index, upload in enumerate(workload.uploads):
        attempt = attempts_by_digest.get(upload.sha256)
        if not attempt:
            if upload.is_acknowledged:
                yield f"upload {index} is not in the database"
        elif store.recordings.read(attempt["id"]) != upload.audio:
            yield f"upload {index} is not on disk"
        elif (attempt["subject"], attempt["text"]) != (upload.subject, upload.item.text):
            yield f"upload {index} is stored as {attempt}"
        elif attempt["status"] not in ("scored", "rejected"):
            yield f"upload {index} has status {attempt['status']}"
        elif upload.telegram_message and upload.telegram_message not in answered_messages:
            yield f"upload {index} has no reply"
    if (result := store.database.fetch_value("PRAGMA integrity_check")) != "ok":
        yield f"the database is corrupt: {result}"


def find_double_counts(deployment: Deployment, workload: Workload) -> Iterator[str]:
    database = deployment.store.database
    stored_digests = Counter(row["sha256"] for row in database.fetch_all(_ATTEMPTS_SQL))
    for digest in stored_digests - Counter({upload.sha256 for upload in workload.uploads}):
        yield f"recording {digest[:8]} has an extra attempt"
    for name, queries in _TOTAL_QUERIES.items():
        actual, expected = map(database.fetch_value, queries)
        if actual != expected:
            yield f"{actual:g} {name}, expected {expected:g}"


def find_grade_mismatches(deployment: Deployment, workload: Workload) -> Iterator[str]:
    """The platform's grade, the stored grade and the grade recomputed from the submissions must be equal."""
    grading = GradingService(deployment.store)
    work_by_subject = {
        grading.get_member(work).subject: work for work in grading.list_work(workload.assignment_id)
    }
    for subject in workload.subjects:
        platform_grade = deployment.platform.gradebook.get_score(workload.link_id, subject)
        stored_grade = recomputed_grade = None
        if work := work_by_subject.get(subject):
            stored_grade, recomputed_grade = work.grade, grading.summarize_grade(work).mark
        if not platform_grade == stored_grade == recomputed_grade:
            yield f"{subject}: {platform_grade=}, {stored_grade=}, {recomputed_grade=}"


def count_duplicate_replies(deployment: Deployment) -> int:
    """Duplicates are not a failure: the Bot API cannot report whether a reply was sent just before a kill."""
    result_counts = Counter(
        message.reply_to_id for message in deployment.telegram.messages if re.match(r"\d+/100", message.text)
    )
    return result_counts.total() - len(result_counts)
