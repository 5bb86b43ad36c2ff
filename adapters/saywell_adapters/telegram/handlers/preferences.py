"""Handlers of `/start`, `/settings` and `/language`."""

import time
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime

from saywell.curriculum.lessons import LEVELS
from saywell.curriculum.priors import FIRST_LANGUAGES
from saywell.i18n.dates import format_weekday
from saywell.i18n.languages import get_language, get_language_name, list_languages, use_language
from saywell.i18n.messages import Message, format_text
from saywell_adapters.telegram.context import ChatContext
from saywell_adapters.telegram.inbox import SECONDS_PER_DAY
from saywell_adapters.telegram.replies import (
    Button,
    Reply,
    RequestError,
    arrange_buttons,
    build_button,
    build_labelled_button,
    build_notice,
    translate,
)

_ACCENTS = ("us", "uk", "any")
_OTHER_LANGUAGE = "other"
_REMINDER_HOURS = (7, 12, 16, 18, 20)
_UTC_OFFSETS_MINUTES = sorted([*range(-660, 841, 60), -210, -150, 210, 270, 330, 345, 390, 570, 630])


def build_operator_notice(chat: ChatContext) -> Message:
    """Name the operator who stores the learner's recordings."""
    return translate(
        "start.who", operator=chat.settings.telegram.operator or translate("start.someone").plain
    )


def show_welcome(chat: ChatContext) -> Iterator[Reply]:
    yield Reply(
        [translate("start.what"), build_operator_notice(chat), None, translate("start.ask")],
        [[build_button(f"accents.{accent}", "hello", accent) for accent in _ACCENTS]],
    )


def choose_initial_accent(chat: ChatContext, accent: str) -> Iterator[Reply]:
    _set_accent(chat, accent)
    yield from _show_first_languages(chat)


def show_languages(chat: ChatContext) -> Iterator[Reply]:
    buttons = [
        build_labelled_button(f"{'✓ ' * (code == get_language())}{get_language_name(code)}", "lang", code)
        for code in list_languages()
    ]
    yield Reply([translate("language.ask_interface")], arrange_buttons(buttons, 2))
    yield from _show_first_languages(chat)


def choose_language(chat: ChatContext, code: str) -> Iterator[Reply]:
    if code not in list_languages():
        raise RequestError("old_button")
    chat.update_learner(language=code)
    with use_language(code):
        reply = build_notice(
            "language.interface_chosen",
            build_button("practise", "practice"),
            language=get_language_name(code),
        )
    yield replace(reply, edit_message_id=chat.pressed_message_id)


def _show_first_languages(chat: ChatContext) -> Iterator[Reply]:
    learner = chat.find_learner()
    buttons = [
        build_button(f"languages.{code}", "first", code) for code in (*FIRST_LANGUAGES, _OTHER_LANGUAGE)
    ]
    current_data = f"first:{learner and learner.first_language}"
    buttons = [
        button._replace(label=f"✓ {button.label}") if button.callback_data == current_data else button
        for button in buttons
    ]
    yield Reply([translate("language.ask")], arrange_buttons(buttons, 2))


def choose_first_language(chat: ChatContext, code: str) -> Iterator[Reply]:
    if code not in (*FIRST_LANGUAGES, _OTHER_LANGUAGE):
        raise RequestError("old_button")
    chat.update_learner(first_language=None if code == _OTHER_LANGUAGE else code)
    lines = [translate("language.chosen", language=translate(f"buttons.languages.{code}").plain)]
    button = build_button("practise", "practice")
    if chat.learner.level is None:
        lines.append(translate("start.offer", count=len(chat.coach.curriculum.placement_lessons)))
        button = build_button("placement", "placement")
    yield Reply(lines, [[button]], edit_message_id=chat.pressed_message_id)


def show_settings(chat: ChatContext) -> Iterator[Reply]:
    yield _build_settings_reply(chat)


def change_setting(chat: ChatContext, name: str, value: str) -> Iterator[Reply]:
    """Idempotent: a button carries the new value instead of toggling, so a stale or repeated press is safe."""
    now, number = time.time(), int(value) if value.removeprefix("-").isdecimal() else -1
    remind_at, utc_offset = chat.get_reminder_time(), chat.learner.utc_offset
    if name == "remind" and value != "off" and not chat.learner.language:
        # A reminder answers no update, so it has no client language to follow.
        chat.update_learner(language=get_language())
    if name == "accent":
        _set_accent(chat, value)
    elif name == "level" and number in LEVELS:
        chat.update_learner(level=number)
    elif name == "remind" and value in ("on", "off"):
        chat.set_reminder_time((remind_at or now + SECONDS_PER_DAY) if value == "on" else None)
    elif name == "remind" and number in _REMINDER_HOURS:
        chat.set_reminder_time(_compute_next_occurrence(3600 * number - 60 * utc_offset))
    elif name == "clock" and number in _UTC_OFFSETS_MINUTES:
        with chat.store.transaction():
            chat.update_learner(utc_offset=number)
            # A reminder on the hour keeps its local time. Any other was set as "this time of day", and keeps its
            # UTC time.
            if remind_at and (remind_at + 60 * utc_offset) % 3600 == 0:
                chat.set_reminder_time(_compute_next_occurrence(remind_at + 60 * (utc_offset - number)))
    elif name == "clock":
        buttons = [
            build_labelled_button(_format_local_day_and_time(now, offset), "set", "clock", offset)
            for offset in _UTC_OFFSETS_MINUTES
        ]
        lines = [translate("settings.ask_clock")]
        yield Reply(lines, arrange_buttons(buttons, 3), edit_message_id=chat.pressed_message_id)
        return
    else:
        raise RequestError("old_button")
    yield replace(_build_settings_reply(chat), edit_message_id=chat.pressed_message_id)


def _set_accent(chat: ChatContext, accent: str) -> None:
    if accent not in _ACCENTS:
        raise RequestError("old_button")
    chat.update_learner(accent=accent)


def _compute_next_occurrence(timestamp: float) -> float:
    """Return the first future Unix time with the same time of day as `timestamp`."""
    return timestamp + SECONDS_PER_DAY * ((time.time() - timestamp) // SECONDS_PER_DAY + 1)


def _format_local_time(timestamp: float, utc_offset_minutes: int) -> str:
    return time.strftime("%H:%M", time.gmtime(timestamp + 60 * utc_offset_minutes))


def _format_local_day_and_time(timestamp: float, utc_offset_minutes: int) -> str:
    local_date = datetime.fromtimestamp(timestamp + 60 * utc_offset_minutes, UTC).date()
    return f"{format_weekday(local_date)} {_format_local_time(timestamp, utc_offset_minutes)}"


def _build_option_button(label: str, name: str, value: str | int, *, is_selected: bool) -> Button:
    button = build_labelled_button(label, "set", name, value)
    return button._replace(label=f"✓ {button.label}") if is_selected else button


def _build_settings_reply(chat: ChatContext) -> Reply:
    learner, remind_at = chat.learner, chat.get_reminder_time()
    current_accent, current_level = learner.accent or chat.settings.accent, learner.level or LEVELS[0]
    accent_labels = {accent: translate(f"buttons.accents.{accent}").plain for accent in _ACCENTS}
    level_labels = {level: format_text(f"turns.levels.{level}") for level in LEVELS}
    hour_labels = {hour: f"{hour:02}:00" for hour in _REMINDER_HOURS if remind_at}
    reminder_label = remind_at and _format_local_time(remind_at, learner.utc_offset)
    lines = [
        translate("settings.accent", accent=accent_labels[current_accent]),
        translate("settings.level", level=level_labels[current_level]),
        translate("settings.reminder_on" if remind_at else "settings.reminder_off", time=reminder_label),
        translate("settings.clock", time=_format_local_time(time.time(), learner.utc_offset)),
    ]
    toggled_state = "off" if remind_at else "on"
    button_rows = [
        [
            _build_option_button(label, "accent", accent, is_selected=accent == current_accent)
            for accent, label in accent_labels.items()
        ],
        [
            _build_option_button(label.capitalize(), "level", level, is_selected=level == current_level)
            for level, label in level_labels.items()
        ],
        [build_button(f"remind_{toggled_state}", "set", "remind", toggled_state)],
        [
            _build_option_button(label, "remind", hour, is_selected=label == reminder_label)
            for hour, label in hour_labels.items()
        ],
        [build_button("clock", "set", "clock", "ask"), build_button("placement", "placement")],
    ]
    return Reply(lines, [row for row in button_rows if row])
