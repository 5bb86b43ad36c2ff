"""Handlers that select and present practice exercises."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from saywell.coach.wording import format_note, format_topic
from saywell.errors import Rejection
from saywell.i18n.engine_messages import translate_engine_message
from saywell.i18n.messages import Message
from saywell.rendering.model_audio import LONG_TEXT_CHARACTERS
from saywell.store import Exercise
from saywell.store.telegram import ReadingTarget
from saywell.text.overrides import strip_overrides
from saywell.text.script import Accent
from saywell_adapters.telegram.context import ChatContext
from saywell_adapters.telegram.handlers import lessons
from saywell_adapters.telegram.replies import (
    Button,
    Reply,
    RequestError,
    build_button,
    build_literal,
    build_notice,
    translate,
)

_PRESENTERS_BY_KIND = {
    "guide": lessons.present_guide,
    "listen": lessons.present_listening,
    "summary": lessons.present_summary,
    "report": lessons.present_report,
}


def build_model_reply(
    chat: ChatContext, text: str, accent: Accent | None, target: ReadingTarget | None, *, slow: bool = False
) -> Reply:
    """Build a voice message of the model's reading of `text`."""
    render_audio = partial(chat.model_audio.get_text_audio, text, accent=accent, slow=slow)
    return Reply([translate("slowly" if slow else "model")], voice=render_audio, target=target)


def present_text(
    lines: Sequence[Message | None], buttons: Sequence[Sequence[Button]], model_reply: Reply
) -> Iterator[Reply]:
    """Yield `lines` as the caption of `model_reply` or, if they are long, as a message before it."""
    if sum(len(line.plain) for line in lines if line) > LONG_TEXT_CHARACTERS:
        yield Reply(lines, buttons, target=model_reply.target)
        yield model_reply
    else:
        yield replace(model_reply, lines=lines, buttons=buttons)


def present_exercise(chat: ChatContext, exercise: Exercise) -> Iterator[Reply]:
    if presenter := _PRESENTERS_BY_KIND.get(exercise.kind):
        yield from presenter(chat, exercise)
        return
    position, target = lessons.format_position(chat, exercise), ReadingTarget(exercise.id)
    has_model = exercise.kind != "free" and exercise.stage != "unseen"
    names_sound = exercise.kind == "sentence" and exercise.sound and not position
    instruction_key = "unseen" if exercise.stage == "unseen" else "sound" if names_sound else exercise.kind
    lines = [
        *position,
        None,
        translate(f"exercise.{instruction_key}", sound=exercise.sound and format_topic(exercise.sound)),
        None,
        build_literal(strip_overrides(exercise.text), emphasis=True),
        None,
        build_literal(note) if (note := format_note(exercise)) else None,
    ]
    skip_key = "other_question" if exercise.kind == "free" else "skip" if position else "next"
    skip_button = build_button(skip_key, "skip", exercise.id)
    if has_model:
        model_reply = build_model_reply(chat, exercise.text, chat.learner.accent, target)
        if chat.coach.has_verified_audio(exercise):
            model_reply = replace(model_reply, voice=partial(chat.coach.get_listening_audio, exercise))
        yield from present_text(
            lines, [[build_button("slower", "slow", exercise.id), skip_button]], model_reply
        )
    else:
        yield Reply(lines, [[skip_button]], target=target)


def start_practice(chat: ChatContext) -> Iterator[Reply]:
    yield from present_exercise(chat, chat.coach.start_practice(chat.learner.id))


def offer_custom_text(chat: ChatContext, text: str, message_id: int) -> Iterator[Reply]:
    """Answer a chat message. It becomes the exercise only if its button is pressed or it is read aloud."""
    try:
        chat.coach.engine.parse_text(text)
    except Rejection as rejection:
        lines, buttons = (
            [build_literal(translate_engine_message(rejection.message)), None, translate("chat.help")],
            [],
        )
    else:
        chat.set_offered_text(text)
        lines, buttons = (
            [translate("chat.offer"), None, translate("chat.help")],
            [[build_button("own", "own")]],
        )
    yield Reply(lines, [*buttons, [build_button("lessons", "practice")]], reply_to_id=message_id)


def start_custom_text(chat: ChatContext) -> Iterator[Reply]:
    """Start an exercise on the message that the pressed offer quotes."""
    if not chat.quoted_text:
        raise RequestError("chat.gone")
    yield from present_exercise(chat, chat.coach.start_custom_text(chat.learner.id, chat.quoted_text.strip()))


def start_free_speech(chat: ChatContext) -> Iterator[Reply]:
    yield from present_exercise(chat, chat.coach.start_free_speech(chat.learner.id))


def stop_practice(chat: ChatContext) -> Iterator[Reply]:
    if learner := chat.find_learner():
        with chat.store.transaction():
            chat.coach.stop_practice(learner.id)
            chat.set_current_target(ReadingTarget())
            chat.disable_reminders()
    yield build_notice("stopped")


def answer_listening(chat: ChatContext, exercise_id: int, choice_index: int) -> Iterator[Reply]:
    exercise = chat.get_own_exercise(exercise_id)
    if exercise.kind != "listen" or choice_index >= len(exercise.choices):
        raise RequestError("old_button")
    if exercise.answer is not None and chat.learner.exercise != exercise.id:
        raise RequestError("lesson.answered", build_button("continue", "practice"))
    if chat.coach.answer_listening(exercise, choice_index).is_answer_correct:
        yield build_notice("lesson.right", word=exercise.text)
    else:
        render_audio = partial(chat.coach.get_listening_audio, exercise)
        yield Reply([translate("lesson.wrong", word=exercise.text)], voice=render_audio)
    yield from skip_exercise(chat, exercise_id)


def start_placement(chat: ChatContext) -> Iterator[Reply]:
    yield from present_exercise(chat, chat.coach.start_placement(chat.learner.id))


def skip_exercise(chat: ChatContext, exercise_id: int) -> Iterator[Reply]:
    yield from present_exercise(chat, chat.coach.skip_exercise(chat.get_own_exercise(exercise_id)))


def play_exercise_slowly(chat: ChatContext, exercise_id: int) -> Iterator[Reply]:
    exercise = chat.get_own_exercise(exercise_id)
    if not exercise.is_recordable:
        raise RequestError("old_button")
    yield build_model_reply(chat, exercise.text, chat.learner.accent, ReadingTarget(exercise_id), slow=True)
