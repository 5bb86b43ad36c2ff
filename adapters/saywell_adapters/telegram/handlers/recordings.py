"""Decides what a recording reads, and stores it as an attempt.

In order of precedence: a typed text that the recording matches, the replied-to message's target, the current
target, and free speech.
"""

import re

from saywell.classroom import ClassroomError
from saywell.coach import Turn
from saywell.i18n.messages import Message
from saywell.results import Assessment
from saywell.store import Attempt
from saywell.store.recordings import detect_file_suffix
from saywell.store.telegram import ReadingTarget
from saywell.text.overrides import strip_overrides
from saywell_adapters.telegram.context import ChatContext
from saywell_adapters.telegram.handlers import assignments
from saywell_adapters.telegram.replies import RequestError, translate
from saywell_adapters.telegram.updates import IncomingMessage

_MEDIA_MIME_PREFIXES = ("audio/", "video/", "application/ogg")
_MIN_MATCH_COMPLETENESS = 50
#: A recording reads more than the text if it lasts longer than this multiple of the text's speech, plus a margin.
_MAX_DURATION_RATIO, _DURATION_MARGIN_SECONDS = 2, 6
_MIN_FREE_SPEECH_WORDS = 3


def validate_recording(message: IncomingMessage, audio: bytes) -> None:
    """Raise `RequestError` for a document that is not a media file."""
    document = message.document
    if (
        document
        and not (document.mime_type or "").startswith(_MEDIA_MIME_PREFIXES)
        and not detect_file_suffix(audio)
    ):
        raise RequestError("not_a_recording")


def find_typed_text(chat: ChatContext, message: IncomingMessage, *, is_edit: bool) -> str | None:
    """Return the caption, the replied-to text or the last chat message, unless it is the target already."""
    parent = message.reply_to_message
    target = (
        chat.get_message_target(message.id) if is_edit else chat.resolve_target(parent.id if parent else None)
    )
    text = message.caption or ""
    if not is_edit and not any(map(str.isalnum, text)):
        if not parent:
            text = chat.get_offered_text()
        elif parent.sender and parent.sender.id == chat.id and not chat.get_message_target(parent.id):
            text = parent.text or ""
    return text if any(map(str.isalnum, text)) and not (target and _has_text(chat, target, text)) else None


def _has_text(chat: ChatContext, target: ReadingTarget, text: str) -> bool:
    if exercise := chat.store.exercises.get(target.exercise_id):
        return exercise.text == text and exercise.kind not in ("listen", "free")
    try:
        return assignments.is_item_text(chat, target.item_id, text)
    except ClassroomError, RequestError:  # The item is no longer available.
        return False


def is_match(assessment: Assessment) -> bool:
    """Whether the recording reads the assessed text, and not merely something that contains its words."""
    if not assessment.scores or assessment.scores.completeness < _MIN_MATCH_COMPLETENESS:
        return False
    words = [word for word in assessment.words if word.error != "omitted"]
    extra_seconds = sum(insertion.end - insertion.start for insertion in assessment.insertions)
    max_duration = _MAX_DURATION_RATIO * (words[-1].end - words[0].start) + _DURATION_MARGIN_SECONDS
    return (
        extra_seconds <= sum(word.end - word.start for word in words)
        and (assessment.duration or 0) <= max_duration
    )


def submit_recording(
    chat: ChatContext, message: IncomingMessage, audio: bytes, idempotency_key: str, matched_text: str | None
) -> tuple[Attempt, Message | None]:
    """Return the stored attempt and, if the learner may have expected another target, an explanation."""
    learner_id, parent = chat.learner.id, message.reply_to_message
    if matched_text:
        target = ReadingTarget(chat.coach.start_custom_text(learner_id, matched_text).id)
    else:
        target = chat.resolve_target(parent.id if parent else None)
    if target.item_id:
        return assignments.submit_item_recording(
            chat, target.item_id, audio, idempotency_key, forwarded=bool(message.forward_origin)
        )
    exercise = chat.get_own_exercise(target.exercise_id) if target.exercise_id else None
    if exercise and exercise.is_recordable:
        return chat.coach.submit_attempt(learner_id, audio, exercise=exercise, key=idempotency_key), None
    attempt = chat.coach.submit_attempt(learner_id, audio, mode="free", key=idempotency_key)
    return attempt, translate("talk.no_text")


def resubmit_as_free_speech(chat: ChatContext, turn: Turn) -> Attempt | None:
    """Return a free-speech attempt with the recording of a practice exercise that it did not match."""
    attempt = turn.attempt
    if turn.assessment.reason != "wrong_text" or attempt.mode != "read" or not attempt.exercise:
        return None
    if not (audio := chat.store.recordings.read(attempt.id)):
        return None
    return chat.coach.submit_attempt(attempt.learner, audio, mode="free", key=f"{attempt.key}:free")


def is_other_speech(free_speech: Assessment, expected_text: str) -> bool:
    """Whether the transcript is plainly not a poor or partial reading of `expected_text`."""
    expected_words = set(re.findall(r"\w+", strip_overrides(expected_text).lower()))
    words = re.findall(r"\w+", (free_speech.text or "").lower()) if free_speech.scores else []
    return len(words) >= _MIN_FREE_SPEECH_WORDS and 2 * sum(word in expected_words for word in words) < len(
        words
    )
