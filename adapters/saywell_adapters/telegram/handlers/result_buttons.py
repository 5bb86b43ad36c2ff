"""Handlers of the buttons under a result."""

from collections.abc import Iterator
from dataclasses import replace

from saywell.coach.evidence import WordRef
from saywell.coach.wording import format_topic, format_topic_guide
from saywell.errors import Rejection
from saywell.rendering import images
from saywell_adapters.telegram.context import ChatContext
from saywell_adapters.telegram.handlers import assignments, lessons, practice, results
from saywell_adapters.telegram.replies import Reply, RequestError, build_literal, translate


def play_comparison(chat: ChatContext, attempt_id: int) -> Iterator[Reply]:
    """Play each corrected word beside the model's or, if there is none, both readings in full."""
    turn = chat.get_own_turn(attempt_id)
    if not turn.assessment.scores or not (recording_reply := results.build_recording_reply(chat, attempt_id)):
        raise RequestError("recording_gone")
    target, problems = (
        results.get_target(chat, turn),
        turn.sound_problems if turn.attempt.mode == "free" else (),
    )
    clips = [clip for problem in problems for clip in problem.clips[:1]] or [
        WordRef(attempt_id=attempt_id, word_index=index)
        for index in results.list_corrected_word_indices(turn)
    ]
    replies = [reply for clip in clips if (reply := lessons.build_comparison(chat, clip))]
    for reply in replies or [recording_reply]:
        yield replace(reply, target=target, changes_exercise=False)
    if not replies:
        yield from play_model(chat, attempt_id)


def play_model(chat: ChatContext, attempt_id: int) -> Iterator[Reply]:
    yield _build_model_reply(chat, attempt_id, slow=False)


def play_model_slowly(chat: ChatContext, attempt_id: int) -> Iterator[Reply]:
    yield _build_model_reply(chat, attempt_id, slow=True)


def start_word_drill(chat: ChatContext, attempt_id: int, word_index: int) -> Iterator[Reply]:
    if word_index >= len(chat.get_own_turn(attempt_id).assessment.words):
        raise RequestError("old_button")
    exercise = chat.coach.start_word_drill(attempt_id, word_index, learner_id=chat.learner.id)
    yield from practice.present_exercise(chat, exercise)


def advance_from_attempt(chat: ChatContext, attempt_id: int) -> Iterator[Reply]:
    if submission := assignments.summarize_submission(chat, chat.get_own_turn(attempt_id).attempt):
        yield from assignments.open_assignment(chat, submission.assignment_id)
    else:
        yield from practice.present_exercise(chat, chat.coach.advance_from_attempt(attempt_id))


def show_vowel_chart(chat: ChatContext, attempt_id: int) -> Iterator[Reply]:
    turn = chat.get_own_turn(attempt_id)
    if not (indices := results.find_chartable_vowel(turn)):
        raise RequestError("old_button")
    word_index, phone_index = indices
    heading = translate("vowel", word=turn.assessment.words[word_index].text)
    chart = images.render_vowel_chart(turn.assessment, word_index, phone_index)
    yield Reply([heading], photo=chart, target=results.get_target(chat, turn), changes_exercise=False)


def show_lips(chat: ChatContext, attempt_id: int) -> Iterator[Reply]:
    turn = chat.get_own_turn(attempt_id)
    lines = turn.advice.lips or [translate("lips")]
    yield Reply(
        lines,
        photo=images.get_lips_image(turn.assessment),
        target=results.get_target(chat, turn),
        changes_exercise=False,
    )


def rate_feedback_up(chat: ChatContext, attempt_id: int) -> Iterator[Reply]:
    chat.coach.rate_feedback(chat.get_own_turn(attempt_id).attempt.id, up=True)
    yield from ()


def rate_feedback_down(chat: ChatContext, attempt_id: int) -> Iterator[Reply]:
    chat.coach.rate_feedback(chat.get_own_turn(attempt_id).attempt.id, up=False)
    yield from ()


def show_mouth(chat: ChatContext, attempt_id: int) -> Iterator[Reply]:
    turn = chat.get_own_turn(attempt_id)
    if not (correction := results.find_phone_correction(turn)) or not correction.sound:
        raise RequestError("old_button")
    lines = [
        build_literal(format_topic(correction.sound), emphasis=True),
        format_topic_guide(correction.sound),
    ]
    image = results.render_mouth_image(turn)
    yield Reply(lines, photo=image, target=results.get_target(chat, turn), changes_exercise=False)


def request_transcript(chat: ChatContext, attempt_id: int) -> Iterator[Reply]:
    """Send the transcript alone, so that it can be copied, and ask for the corrected one."""
    attempt = chat.get_own_turn(attempt_id).attempt
    if attempt.mode != "free" or attempt.course is not None or not attempt.text:
        raise RequestError("old_button")
    yield Reply([build_literal(attempt.text)])
    yield Reply([translate("talk.correct")], transcript_attempt_id=attempt_id)


def correct_transcript(chat: ChatContext, attempt_id: int, transcript: str) -> Iterator[Reply]:
    if not chat.store.recordings.get_path(chat.get_own_turn(attempt_id).attempt.id).exists():
        raise RequestError("recording_gone")
    try:
        turn = chat.coach.rescore_attempt(attempt_id, transcript).result()
    except Rejection:
        yield Reply([translate("talk.mismatch")], transcript_attempt_id=attempt_id)
    else:
        yield results.build_past_result(turn)


def _build_model_reply(chat: ChatContext, attempt_id: int, *, slow: bool) -> Reply:
    turn = chat.get_own_turn(attempt_id)
    attempt, target = turn.attempt, results.get_target(chat, turn)
    reply = practice.build_model_reply(chat, attempt.text, attempt.accent, target, slow=slow)
    return replace(reply, changes_exercise=False)
