"""Formats the result of a recording: its picture, text and buttons."""

from collections.abc import Iterator, Sequence
from functools import partial

from saywell.coach import Turn
from saywell.coach.wording import format_topic
from saywell.feedback.faults import Correction
from saywell.i18n.engine_messages import translate_engine_message
from saywell.i18n.messages import Message, Span
from saywell.rendering import images
from saywell.rendering.audio_clips import transcode_recording
from saywell.store.telegram import ReadingTarget
from saywell.text.overrides import strip_overrides
from saywell_adapters.telegram.context import ChatContext
from saywell_adapters.telegram.handlers import assignments, practice
from saywell_adapters.telegram.replies import (
    Button,
    Reply,
    arrange_buttons,
    build_button,
    build_literal,
    shorten_text,
    translate,
)

_MAX_QUOTED_CHARACTERS = 200
_MAX_LISTED_UNCERTAIN_WORDS = 5


def show_result(
    chat: ChatContext, turn: Turn, message_id: int | None, note: Message | None
) -> Iterator[Reply]:
    """Reply to the recording `message_id` with its result and, in a lesson that moves on, the next step.

    `note` explains why the recording was not assessed against the text that the learner may expect.
    """
    attempt, target = turn.attempt, get_target(chat, turn)
    submission = assignments.summarize_submission(chat, attempt)
    next_step = turn.next if turn.is_moving_on and turn.next and turn.next.run else None
    lines, image = _format_result(turn), _render_image(turn)
    if submission and image:
        lines += [None, *submission.lines]
    if not image:
        buttons = _build_rejection_buttons(turn)
    elif attempt.mode == "free" and not submission:
        buttons = _build_free_speech_buttons(turn)
    else:
        lines += [None, turn.coaching]
        if turn.action == "explain" and turn.passed is False:
            image = render_mouth_image(turn) or image
        buttons = _build_review_buttons(turn, with_drills=not next_step)
        if not next_step:
            buttons.append(_build_navigation_row(turn))
    yield Reply([note, None, *lines], buttons, photo=image, target=target, reply_to_id=message_id)
    if next_step:
        yield from practice.present_exercise(chat, next_step)


def build_past_result(turn: Turn) -> Reply:
    """Like the reply of `show_result`, but without an instruction or a change of exercise."""
    buttons: list[Sequence[Button]] = []
    if image := _render_image(turn):
        is_free = turn.attempt.mode == "free"
        buttons = (
            _build_free_speech_buttons(turn) if is_free else _build_review_buttons(turn, with_drills=True)
        )
    return Reply(_format_result(turn), buttons, photo=image)


def build_recording_reply(chat: ChatContext, attempt_id: int) -> Reply | None:
    """Return the learner's own recording, or None if it is deleted or undecodable."""
    attempt, recording = chat.store.attempts.get(attempt_id), chat.store.recordings.read(attempt_id)
    if not attempt or not recording or attempt.reason in ("unreadable", "too_long"):
        return None
    return Reply([translate("yours")], voice=partial(transcode_recording, recording))


def get_target(chat: ChatContext, turn: Turn) -> ReadingTarget | None:
    if turn.attempt.exercise:
        return ReadingTarget(turn.attempt.exercise)
    submission = assignments.summarize_submission(chat, turn.attempt)
    return ReadingTarget(item_id=submission.item_id) if submission else None


def list_corrected_word_indices(turn: Turn) -> list[int]:
    """Return the distinct indices of the corrections' words, excluding omitted words."""
    indices = dict.fromkeys(correction.word for correction in turn.advice.corrections)
    return [
        index for index in indices if index is not None and turn.assessment.words[index].error != "omitted"
    ]


def find_chartable_vowel(turn: Turn) -> tuple[int, int] | None:
    """Return `(word_index, phone_index)` of the first correction that has a vowel chart."""
    for correction in turn.advice.corrections:
        if (
            correction.word is not None
            and correction.phone is not None
            and images.has_vowel_chart(turn.assessment, correction.word, correction.phone)
        ):
            return correction.word, correction.phone
    return None


def find_phone_correction(turn: Turn) -> Correction | None:
    """Return the first correction that a mouth picture can illustrate."""
    return next((item for item in turn.advice.corrections if item.sound and item.kind != "stress"), None)


def render_mouth_image(turn: Turn) -> bytes | None:
    if not (correction := find_phone_correction(turn)) or not correction.sound:
        return None
    is_substitution = not correction.tentative and correction.heard != correction.sound
    return images.render_mouth_image(correction.sound, correction.heard if is_substitution else None)


def _render_image(turn: Turn) -> bytes | None:
    return images.render_sentence_image(turn.current_assessment) if turn.assessment.scores else None


def _format_result(turn: Turn) -> list[Message | None]:
    if turn.assessment.scores:
        score_key = "score" if turn.before is None else "score_again"
        details = _format_free_speech(turn) if turn.attempt.mode == "free" else _format_advice(turn)
        return [translate(score_key, score=turn.attempt.overall, before=turn.before), *details]
    lines: list[Message | None] = [
        build_literal(translate_engine_message(turn.assessment.message or "")),
        translate("not_counted"),
    ]
    if turn.attempt.mode == "read":
        expected_text = shorten_text(strip_overrides(turn.attempt.text), _MAX_QUOTED_CHARACTERS)
        lines += [None, translate("expected", text=expected_text)]
    return lines


def _format_advice(turn: Turn) -> list[Message | None]:
    advice = turn.advice
    lines: list[Message | None] = [advice.praise]
    for number, correction in enumerate(advice.corrections, 1):
        heading = [translate("for_later")] if number == 1 and turn.is_advice_deferred else []
        bullet = Span(text=f"{number}. " if len(advice.corrections) > 1 else "")
        lines += [None, *heading, Message(spans=(bullet, *correction.problem.spans)), correction.tip]
    return [*lines, None, *advice.lips[:1]]


def _format_free_speech(turn: Turn) -> list[Message | None]:
    assessment = turn.assessment
    lines: list[Message | None] = [
        translate("talk.heard", text=shorten_text(assessment.text or "", _MAX_QUOTED_CHARACTERS))
    ]
    if uncertain_words := list(dict.fromkeys(word.text for word in assessment.words if word.uncertain)):
        lines.append(
            translate("talk.uncertain", words=", ".join(uncertain_words[:_MAX_LISTED_UNCERTAIN_WORDS]))
        )
    # Without a recurring problem, the ordinary corrections still give something specific to work on.
    problems = [None, *(problem.message for problem in turn.sound_problems)]
    return [
        *lines,
        *(problems if turn.sound_problems else [None, *_format_advice(turn)]),
        None,
        *turn.speech_messages,
    ]


def _build_rejection_buttons(turn: Turn) -> list[Sequence[Button]]:
    attempt = turn.attempt
    if attempt.mode == "free":
        rows: list[Sequence[Button]] = [
            [build_button("question", "talk"), build_button("practise", "practice")]
        ]
    else:
        rows = [[build_button("slower", "again", attempt.id), build_button("skip", "next", attempt.id)]]
    return rows if attempt.course is None else [*rows, [build_button("ask", "ask", attempt.id)]]


def _build_free_speech_buttons(turn: Turn) -> list[Sequence[Button]]:
    attempt_id = turn.attempt.id
    lesson_rows = [
        [build_button("lesson", "sound", problem.phone, topic=format_topic(problem.phone))]
        for problem in turn.sound_problems
    ]
    return [
        [build_button("hear", "hear", attempt_id)],
        *lesson_rows,
        [build_button("transcript", "transcript", attempt_id)],
        [build_button("question", "talk"), build_button("practise", "practice")],
    ]


def _build_review_buttons(turn: Turn, *, with_drills: bool) -> list[Sequence[Button]]:
    attempt_id, words = turn.attempt.id, turn.assessment.words
    word_indices = list_corrected_word_indices(turn) if with_drills and len(words) > 1 else []

    def build_word_buttons(key: str, indices: list[int]) -> list[Button]:
        return [build_button(key, "word", attempt_id, index, word=words[index].text) for index in indices]

    wide_buttons = [build_button("model", "model", attempt_id)] if turn.action == "demonstrate" else []
    wide_buttons += [build_button("hear", "hear", attempt_id), *build_word_buttons("word", word_indices[:1])]
    narrow_buttons = build_word_buttons("other_word", word_indices[1:])
    if with_drills:
        narrow_buttons.append(build_button("slower", "again", attempt_id))
    for action, is_available in (
        ("mouth", find_phone_correction(turn)),
        ("vowel", find_chartable_vowel(turn)),
        ("lips", (turn.assessment.lips or {}).get("picture")),
    ):
        if is_available:
            narrow_buttons.append(build_button(action, action, attempt_id))
    return [*arrange_buttons(wide_buttons, 1), *arrange_buttons(narrow_buttons, 3)]


def _build_navigation_row(turn: Turn) -> list[Button]:
    attempt_id = turn.attempt.id
    # A rating trains the policy, so it is offered only where the policy chose the feedback.
    actions = ("ask",) if turn.attempt.course is not None else ("up", "down") if turn.action else ()
    next_button = build_button("skip" if turn.passed is False else "next", "next", attempt_id)
    return [*(build_button(action, action, attempt_id) for action in actions), next_button]
