"""The bot's replies as values, and their rendering as HTML within Telegram's length limits."""

import html
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from saywell.i18n.messages import Message, Span, format_message
from saywell.rendering.audio_clips import AudioFormat
from saywell.store.telegram import ReadingTarget

#: An argument in a button's callback data, which is limited to 64 bytes in total.
type CallbackArgument = int | str

_MAX_LABEL_CHARACTERS = 48


class Button(NamedTuple):
    label: str
    callback_data: str


class AudioRenderer(Protocol):
    """Encodes a reply's audio at send time, and again in another format if the user forbids voice messages."""

    def __call__(self, *, format: AudioFormat) -> bytes: ...


@dataclass(frozen=True)
class Reply:
    #: None is a blank line. Consecutive blank lines are collapsed.
    lines: Sequence[Message | None]
    #: The rows of the inline keyboard.
    buttons: Sequence[Sequence[Button]] = ()
    #: PNG.
    photo: bytes | None = None
    voice: AudioRenderer | None = None
    #: The file name and content.
    document: tuple[str, bytes] | None = None
    #: The target of a recording that is sent as a reply to this message.
    target: ReadingTarget | None = None
    #: Whether `target` also becomes the target of recordings that are not replies.
    changes_exercise: bool = True
    #: If set, the user's client opens a reply to this message, whose text corrects that attempt's transcript.
    transcript_attempt_id: int | None = None
    #: The id of the user's message to quote.
    reply_to_id: int | None = None
    #: The id of a bot message to edit instead of sending a new one.
    edit_message_id: int | None = None


class RequestError(Exception):
    """The user's request cannot be fulfilled. `reply` explains why; the arguments are those of `build_notice`."""

    def __init__(self, key: str, /, *buttons: Button, **values: Any) -> None:
        super().__init__(key)
        self.reply = build_notice(key, *buttons, **values)


def translate(key: str, /, **values: Any) -> Message:
    """Format the entry `key` of the `telegram` message catalog with `values`."""
    return format_message(f"telegram.{key}", **values)


def build_literal(text: str, *, emphasis: bool = False) -> Message:
    """Wrap `text` without interpreting any markup or placeholder in it."""
    return Message(spans=(Span(text=text, emphasis=emphasis),))


def build_notice(key: str, /, *buttons: Button, **values: Any) -> Reply:
    """Build a reply of one catalog entry, with two buttons per row."""
    return Reply([translate(key, **values)], arrange_buttons(buttons, 2))


def build_button(key: str, action: str, /, *arguments: CallbackArgument, **values: Any) -> Button:
    """Build a button whose label is the catalog entry `buttons.KEY`, formatted with `values`."""
    return build_labelled_button(translate(f"buttons.{key}", **values).plain, action, *arguments)


def build_labelled_button(label: str, action: str, *arguments: CallbackArgument) -> Button:
    """Build a button that calls `routing.BUTTON_HANDLERS[action]` with `arguments`."""
    if len(label) > _MAX_LABEL_CHARACTERS:
        label = f"{label[: _MAX_LABEL_CHARACTERS - 1]}…"
    return Button(label, ":".join(map(str, (action, *arguments))))


def arrange_buttons(buttons: Sequence[Button], column_count: int) -> list[Sequence[Button]]:
    return [buttons[start : start + column_count] for start in range(0, len(buttons), column_count)]


def shorten_text(text: str, max_characters: int) -> str:
    return textwrap.shorten(text, max_characters, placeholder=" …")


def count_utf16_units(text: str) -> int:
    """Return the length of `text` as Telegram measures it."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def render_html_messages(lines: Sequence[Message | None], max_length: int) -> list[str]:
    """Render `lines` as escaped HTML, split into messages of at most `max_length` visible UTF-16 units."""
    messages, capacity = [""], max_length
    for line, previous_line in zip(lines, [None, *lines], strict=False):
        if not line and not previous_line:
            continue
        for span in (*(line.spans if line else ()), Span(text="\n")):
            remainder = span.text
            while remainder:
                prefix = _take_prefix(remainder, capacity, may_split_word=capacity == max_length)
                if prefix:
                    escaped = html.escape(prefix, quote=False)
                    messages[-1] += f"<b>{escaped}</b>" if span.emphasis and prefix.strip() else escaped
                remainder, capacity = remainder[len(prefix) :], capacity - count_utf16_units(prefix)
                if remainder:
                    messages, capacity = [*messages, ""], max_length
    return [message.strip() for message in messages if message.strip()]


def _take_prefix(text: str, max_length: int, *, may_split_word: bool) -> str:
    """Return the longest prefix within `max_length` UTF-16 units that ends at a word boundary.

    If there is none, return a partial word if `may_split_word`, and otherwise an empty string.
    """
    if count_utf16_units(text) <= max_length:
        return text
    prefix = text.encode("utf-16-le", "surrogatepass")[: 2 * max_length].decode("utf-16-le", "ignore")
    return prefix[: prefix.rfind(" ") + 1] or (prefix if may_split_word else "")
