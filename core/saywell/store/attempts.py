"""Attempts: a learner's recording of a text, and its assessment."""

import hashlib
import math
import time
from collections import defaultdict
from statistics import fmean
from typing import Any, Literal, NamedTuple

from saywell.errors import Reason
from saywell.results import Assessment, Mode, PhoneResult, Record, Scores, WordResult
from saywell.settings.detection import Strictness
from saywell.store.database import Database
from saywell.store.recordings import RecordingRepository
from saywell.text.script import Accent

#: `rejected` is a problem with the input; `failed` is an internal error. Neither counts toward progress.
AttemptStatus = Literal["pending", "scored", "rejected", "failed"]
#: A longer attempt is excluded from `list_recent_assessments`, whose cost must not depend on passage length.
MAX_SHORT_ATTEMPT_SECONDS = 90


class Attempt(Record):
    id: int
    learner: int
    exercise: int | None
    #: The course id of graded work, which the learner cannot delete; None for practice.
    course: int | None
    #: Idempotency key: a resubmission with the same key returns this attempt.
    key: str | None
    #: In free speech, the transcript; empty until the attempt is scored.
    text: str
    mode: Mode = "read"
    #: In free speech, the question that was answered, and the transcript if a person has corrected it.
    question: str | None = None
    transcript: str | None = None
    #: For a word retry, which is not counted as a reading: see `Exercise.retry_of`.
    retry_of: int | None = None
    retry_word: int | None = None
    accent: Accent
    #: None means the default in the settings.
    strictness: Strictness | None = None
    first_language: str | None = None
    size_bytes: int = 0
    #: SHA-256 digest of a teacher's reference recording.
    reference: str | None
    sha256: str
    status: AttemptStatus
    #: Number of times that scoring was resumed after a crash.
    tries: int
    reason: Reason | None
    created: float
    finished: float | None
    duration: float | None
    overall: int | None
    accuracy: int | None
    fluency: int | None
    prosody: int | None
    completeness: int | None
    words_correct: int | None


class PhoneSummary(NamedTuple):
    """Statistics of one phone in one attempt."""

    #: Number of occurrences.
    said: int
    #: Number of flagged occurrences.
    wrong: int
    #: Mean score, 0-100.
    score: float


def list_evidence_words(assessment: Assessment) -> list[tuple[int, WordResult]]:
    """Return the words whose phones are evidence of the learner's pronunciation, with their indexes."""
    if any(issue.kind == "whispered" for issue in assessment.prosody_issues):
        return []
    return [
        (index, word)
        for index, word in enumerate(assessment.words)
        if word.phones and word.error != "omitted" and not word.guessed and not word.uncertain
    ]


def summarize_phones(assessment: Assessment) -> dict[str, PhoneSummary]:
    """Aggregate the results of `list_evidence_words` by ARPAbet phone."""
    results_by_phone: dict[str, list[PhoneResult]] = defaultdict(list)
    for _, word in list_evidence_words(assessment):
        for result in word.phones:
            results_by_phone[result.phone].append(result)
    return {
        phone: PhoneSummary(
            said=len(results),
            wrong=sum(bool(result.error) for result in results),
            score=round(fmean(result.score for result in results), 1),
        )
        for phone, results in results_by_phone.items()
    }


class AttemptRepository:
    def __init__(self, database: Database, recordings: RecordingRepository) -> None:
        self._database = database
        self._recordings = recordings

    def add(
        self, learner_id: int, audio: bytes, text: str, *, key: str | None = None, **columns: Any
    ) -> Attempt:
        """Insert an attempt and write `audio`. Both are durable once the outermost transaction commits."""
        digest = hashlib.sha256(audio).hexdigest()
        with self._database.transaction():
            if key is not None and (existing := self.find_by_key(key)):
                return existing
            attempt_id = self._database.insert_row(
                "attempts",
                learner=learner_id,
                text=text,
                key=key,
                sha256=digest,
                size_bytes=len(audio),
                created=time.time(),
                **columns,
            )
            # After a rollback the next attempt reuses this id and overwrites the file, so none is orphaned.
            self._recordings.write(attempt_id, audio)
            return self._select_attempts("id = ?", attempt_id)[0]

    def get(self, attempt_id: int) -> Attempt | None:
        return next(iter(self._select_attempts("id = ?", attempt_id)), None)

    def find_by_key(self, key: str) -> Attempt | None:
        return next(iter(self._select_attempts("key = ?", key)), None)

    def list_recent(self, learner_id: int, limit: int = 20) -> list[Attempt]:
        """Return the learner's last `limit` attempts, newest first."""
        return self._select_attempts("learner = ? ORDER BY id DESC LIMIT ?", learner_id, limit)

    def list_readings(self, learner_id: int, limit: int, *, before_id: int | None = None) -> list[Attempt]:
        """Return the learner's practice attempts with an id below `before_id`, newest first, except retries."""
        return self._select_attempts(
            "learner = ? AND id < ? AND course IS NULL AND retry_word IS NULL ORDER BY id DESC LIMIT ?",
            learner_id,
            before_id or math.inf,
            limit,
        )

    def list_for_exercise(self, exercise_id: int) -> list[Attempt]:
        """Return the exercise's attempts, oldest first."""
        return self._select_attempts("exercise = ? ORDER BY id", exercise_id)

    def list_latest_retries(self, attempt_id: int) -> list[Attempt]:
        """Return the last scored retry of each of the attempt's words."""
        return self._select_attempts(
            "id IN (SELECT max(id) FROM attempts WHERE retry_of = ? AND status = 'scored' GROUP BY retry_word)",
            attempt_id,
        )

    def find_previous_score(self, attempt: Attempt) -> int | None:
        """Return the overall score of the last scored attempt on the same text among the preceding 50."""
        score: int | None = self._database.fetch_value(
            "SELECT overall FROM (SELECT * FROM attempts WHERE learner = ? AND id < ? ORDER BY id DESC LIMIT 50)"
            " WHERE text = ? AND status = 'scored' ORDER BY id DESC LIMIT 1",
            attempt.learner,
            attempt.id,
            attempt.text,
        )
        return score

    def list_recent_assessments(
        self, learner_id: int, limit: int, *, created_before: float = math.inf
    ) -> dict[int, Assessment]:
        """Return the learner's own last `limit` short practice readings, by attempt id and newest first."""
        rows = self._database.fetch_all(
            "SELECT id, json FROM attempts JOIN results ON results.attempt = id WHERE learner = ? AND created < ?"
            " AND status = 'scored' AND course IS NULL AND retry_word IS NULL AND duration < ?"
            " ORDER BY id DESC LIMIT ?",
            learner_id,
            created_before,
            MAX_SHORT_ATTEMPT_SECONDS,
            limit,
        )
        return {row["id"]: Assessment.model_validate_json(row["json"]) for row in rows}

    def list_ids(self, learner_id: int, *, after_id: int = 0) -> list[int]:
        sql = "SELECT id FROM attempts WHERE learner = ? AND id > ? ORDER BY id"
        return [row["id"] for row in self._database.fetch_all(sql, learner_id, after_id)]

    def list_pending_ids(self, before: float) -> list[int]:
        """Return the ids of pending attempts created no later than `before` (Unix seconds), oldest first."""
        sql = "SELECT id FROM attempts WHERE status = 'pending' AND created <= ? ORDER BY created"
        return [row["id"] for row in self._database.fetch_all(sql, before)]

    def find_previous_practice_time(self, attempt: Attempt) -> float | None:
        """Return `created` of the learner's last scored practice reading before `attempt`."""
        created: float | None = self._database.fetch_value(
            """SELECT created FROM attempts WHERE learner = ? AND id < ? AND course IS NULL AND status = 'scored'
            AND retry_word IS NULL ORDER BY id DESC LIMIT 1""",
            *(attempt.learner, attempt.id),
        )
        return created

    def get_assessment(self, attempt_id: int) -> Assessment | None:
        serialized = self._database.fetch_value("SELECT json FROM results WHERE attempt = ?", attempt_id)
        return Assessment.model_validate_json(serialized) if serialized else None

    def get_phone_summaries(self, attempt_id: int) -> dict[str, PhoneSummary]:
        rows = self._database.fetch_all("SELECT * FROM attempt_sounds WHERE attempt = ?", attempt_id)
        return {row["phone"]: PhoneSummary(row["said"], row["wrong"], row["score"]) for row in rows}

    def save_assessment(self, attempt_id: int, assessment: Assessment, *, failed: bool = False) -> Attempt:
        """Store `assessment`, replacing any previous one, and return the updated attempt."""
        scores = assessment.scores
        with self._database.transaction() as connection:
            self._database.update_row(
                "attempts",
                attempt_id,
                status="failed" if failed else assessment.status,
                reason=assessment.reason,
                finished=time.time(),
                duration=assessment.duration,
                words_correct=sum(not word.error for word in assessment.words) if scores else None,
                **(scores.model_dump() if scores else dict.fromkeys(Scores.model_fields)),
            )
            if assessment.mode == "free" and assessment.text:
                self._database.update_row("attempts", attempt_id, text=assessment.text)
            connection.execute(
                "INSERT OR REPLACE INTO results VALUES (?, ?)", [attempt_id, assessment.to_json()]
            )
            connection.execute("DELETE FROM attempt_sounds WHERE attempt = ?", [attempt_id])
            connection.conn.executemany(
                "INSERT INTO attempt_sounds VALUES (?, ?, ?, ?, ?)",
                [(attempt_id, phone, *summary) for phone, summary in summarize_phones(assessment).items()],
            )
            return self._select_attempts("id = ?", attempt_id)[0]

    def update_text(self, attempt_id: int, text: str) -> None:
        self._database.update_row("attempts", attempt_id, text=text)

    def update_transcript(self, attempt_id: int, transcript: str) -> None:
        self._database.update_row("attempts", attempt_id, transcript=transcript)

    def delete_if_pending(self, attempt_id: int) -> bool:
        """Delete a pending attempt that belongs to no course, and return whether there was one."""
        sql = "DELETE FROM attempts WHERE id = ? AND status = 'pending' AND course IS NULL"
        return self._database.execute(sql, attempt_id).rowcount > 0

    def increment_resume_count(self, attempt_id: int) -> int:
        """Return the incremented `tries` of a pending attempt, or 0 if the attempt is not pending."""
        sql = "UPDATE attempts SET tries = tries + 1 WHERE id = ? AND status = 'pending' RETURNING tries"
        with self._database.transaction():
            return self._database.fetch_value(sql, attempt_id) or 0

    def delete_practice_attempts(self, learner_id: int) -> None:
        """Delete the learner's attempts that belong to no course, with their results and recordings."""
        self._database.execute("DELETE FROM attempts WHERE learner = ? AND course IS NULL", learner_id)

    def _select_attempts(self, condition: str, *parameters: object) -> list[Attempt]:
        rows = self._database.fetch_all(f"SELECT * FROM attempts WHERE {condition}", *parameters)
        return [Attempt(**row) for row in rows]
