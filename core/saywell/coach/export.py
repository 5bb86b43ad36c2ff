"""Exports a learner's data as a zip archive."""

import zipfile
from datetime import UTC, datetime
from typing import IO

from pydantic_core import from_json, to_json

from saywell.coach.progress import summarize_progress
from saywell.coach.turns import load_turn
from saywell.store import Attempt, Learner, Store
from saywell.store.recordings import detect_file_suffix


def write_archive(
    store: Store, learner: Learner, file: IO[bytes], *, after_id: int = 0, max_bytes: int | None = None
) -> int | None:
    """Write the learner's profile and the attempts with an id above `after_id` to `file`.

    Returns None if every attempt was written, or the last id written if the next would exceed `max_bytes`.
    """
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        profile = {
            **learner.model_dump(
                include={"identity", "accent", "level", "language", "first_language", "utc_offset"}
            ),
            "progress": summarize_progress(store, learner).model_dump(mode="json"),
            "lessons": [
                {"kind": run.kind, "result": from_json(run.result or "null")}
                for run in reversed(store.lesson_runs.list_finished(learner.id, -1))
            ],
            "exercises": store.exercises.list_recent_texts(learner.id, -1)[::-1],
        }
        archive.writestr("learner.json", _encode_json(profile))
        total_bytes, last_id = 0, after_id
        for attempt_id in store.attempts.list_ids(learner.id, after_id=after_id):
            if not (attempt := store.attempts.get(attempt_id)):
                continue
            audio = store.recordings.read(attempt.id) or b""
            attempt_json = _encode_json(_describe_attempt(store, attempt))
            total_bytes += len(audio) + len(attempt_json)
            if max_bytes and total_bytes > max_bytes and last_id != after_id:
                return last_id
            archive.writestr(f"attempts/{attempt.id}.json", attempt_json)
            if audio:
                suffix = detect_file_suffix(audio) or ".bin"
                archive.writestr(f"recordings/{attempt.id}{suffix}", audio, zipfile.ZIP_STORED)
            last_id = attempt.id
    return None


def _describe_attempt(store: Store, attempt: Attempt) -> dict[str, object]:
    created = datetime.fromtimestamp(attempt.created, UTC).isoformat(timespec="seconds")
    fields: dict[str, object] = {
        "time": created,
        **attempt.model_dump(include={"text", "mode", "question", "accent", "status"}),
    }
    if turn := load_turn(store, attempt.id):
        advice = [f"{correction.problem} {correction.tip}" for correction in turn.advice.corrections]
        fields |= {"advice": advice, "thumb": turn.thumb, "result": turn.assessment.to_dict()}
    return fields


def _encode_json(value: object) -> bytes:
    # `json.dumps` with `indent` takes ten times as long.
    return to_json(value, indent=1)
