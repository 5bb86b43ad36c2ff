"""Maps commands and button callbacks to their handlers."""

import inspect
from collections.abc import Callable, Iterator

from saywell.coach.access import PERSONAL_TOKEN_PREFIX
from saywell.i18n.messages import load_catalog
from saywell_adapters.telegram.context import ChatContext
from saywell_adapters.telegram.handlers import (
    assignments,
    history,
    learner_data,
    lessons,
    personal_links,
    practice,
    preferences,
    result_buttons,
    sounds,
)
from saywell_adapters.telegram.replies import CallbackArgument, Reply, RequestError, build_literal, translate
from saywell_adapters.telegram.updates import IncomingMessage

type Handler = Callable[..., Iterator[Reply]]

#: Any integer of this many digits fits in SQLite's signed 64 bits.
_MAX_INTEGER_DIGITS = 18


def _show_help(chat: ChatContext) -> Iterator[Reply]:
    commands = load_catalog("telegram")["commands"]
    lines = [build_literal(f"/{name} – {description}") for name, description in commands.items()]
    yield Reply([translate("help"), None, *lines])


COMMAND_HANDLERS: dict[str, Handler] = {
    "start": preferences.show_welcome,
    "practice": practice.start_practice,
    "practise": practice.start_practice,
    "sounds": sounds.show_sounds,
    "talk": practice.start_free_speech,
    "plan": lessons.show_plan,
    "history": history.show_history,
    "language": preferences.show_languages,
    "link": personal_links.issue_link,
    "stop": practice.stop_practice,
    "progress": learner_data.show_progress,
    "assignments": assignments.show_assignments,
    "unlink": assignments.confirm_unlink,
    "settings": preferences.show_settings,
    "export": learner_data.export_data,
    "forget": learner_data.confirm_forget,
    "help": _show_help,
}

#: Callback data has the form `action:argument:...`. Buttons persist in chat histories, so never rename or
#: repurpose an action.
BUTTON_HANDLERS: dict[str, Handler] = {
    "hello": preferences.choose_initial_accent,
    "set": preferences.change_setting,
    "practice": practice.start_practice,
    "placement": practice.start_placement,
    "sound": sounds.start_lesson,
    "sounds": sounds.show_group,
    "lang": preferences.choose_language,
    "first": preferences.choose_first_language,
    "own": practice.start_custom_text,
    "talk": practice.start_free_speech,
    "heard": practice.answer_listening,
    "plan": lessons.show_plan,
    "history": history.show_page,
    "reopen": history.reopen_attempt,
    "join": personal_links.redeem_link,
    "cancel": personal_links.cancel_link,
    "revoke": personal_links.revoke_links,
    "mouth": result_buttons.show_mouth,
    "transcript": result_buttons.request_transcript,
    "skip": practice.skip_exercise,
    "slow": practice.play_exercise_slowly,
    "hear": result_buttons.play_comparison,
    "model": result_buttons.play_model,
    "again": result_buttons.play_model_slowly,
    "word": result_buttons.start_word_drill,
    "vowel": result_buttons.show_vowel_chart,
    "lips": result_buttons.show_lips,
    "next": result_buttons.advance_from_attempt,
    "up": result_buttons.rate_feedback_up,
    "down": result_buttons.rate_feedback_down,
    "forget": learner_data.forget_learner,
    "keep": learner_data.cancel_forget,
    "tasks": assignments.show_assignments,
    "task": assignments.open_assignment,
    "texts": assignments.show_items,
    "item": assignments.open_item,
    "slow_item": assignments.play_item_slowly,
    "ask": assignments.request_review,
    "unlink": assignments.confirm_unlink,
    "unlinked": assignments.unlink_chat,
    **assignments.BUTTON_HANDLERS,
}


def route_message(chat: ChatContext, message: IncomingMessage) -> Iterator[Reply]:
    """Handle a message without a recording: a command, a corrected transcript, or chat."""
    if not (text := (message.text or "").strip()):
        raise RequestError("not_a_recording")
    command, *payload = text.split(maxsplit=1)
    command_name = command[1:].partition("@")[0].lower()
    if not command.startswith("/"):
        parent = message.reply_to_message
        if parent and (attempt_id := chat.find_prompted_attempt_id(parent.id)):
            yield from result_buttons.correct_transcript(chat, attempt_id, text)
        else:
            yield from practice.offer_custom_text(chat, text, message.id)
    elif command_name == "start" and payload and payload[0].startswith(PERSONAL_TOKEN_PREFIX):
        yield from personal_links.confirm_link(chat, payload[0])
    elif command_name == "start" and payload:
        sender_name = f"{message.sender.first_name} {message.sender.last_name}" if message.sender else ""
        yield from assignments.link_chat(chat, payload[0], sender_name)
    elif command_name in COMMAND_HANDLERS:
        yield from COMMAND_HANDLERS[command_name](chat)
    else:
        raise RequestError("unknown_command")


def route_callback(chat: ChatContext, callback_data: str) -> Iterator[Reply]:
    """Handle a button press, converting each argument to the type that the handler's parameter declares."""
    action, *raw_arguments = callback_data.split(":")
    if not (handler := BUTTON_HANDLERS.get(action)):
        raise RequestError("old_button")
    parameters = list(inspect.signature(handler).parameters.values())[1:]
    try:
        arguments = [
            _parse_argument(raw_argument, parameter.annotation)
            for raw_argument, parameter in zip(raw_arguments, parameters, strict=True)
        ]
    except ValueError:
        raise RequestError("old_button") from None
    yield from handler(chat, *arguments)


def get_toast_text(callback_data: str) -> str | None:
    """Return the text of the callback answer. Only feedback ratings have one, because they send no message."""
    return translate("thanks").plain if callback_data.partition(":")[0] in ("up", "down") else None


def _parse_argument(text: str, annotation: type) -> CallbackArgument:
    if annotation is not int:
        return text
    if not text.isdecimal() or len(text) > _MAX_INTEGER_DIGITS:
        raise ValueError(f"expected an integer of at most {_MAX_INTEGER_DIGITS} digits")
    return int(text)
