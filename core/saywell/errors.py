"""Exceptions with a one-line, actionable message for the user."""

from typing import Literal, override

from pydantic import ValidationError

Reason = Literal[
    "no_speech", "wrong_text", "poor_audio", "unreadable", "too_long", "bad_text", "other_language"
]


class SaywellError(Exception):
    """Base class. The message is shown to the user verbatim, without a traceback."""


class PluginError(SaywellError):
    """A component raised an exception or violated its contract. The message names the component."""


class Rejection(SaywellError):
    """The recording or text cannot be scored. `Engine.assess` converts this to a rejected result."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message

    @override
    def __str__(self) -> str:
        return self.message


def build_no_speech_rejection() -> Rejection:
    return Rejection("no_speech", "I could not hear any speech. Check your microphone.")


def build_other_language_rejection() -> Rejection:
    return Rejection(
        "other_language", "I could not make out English words. Speak English, slowly and clearly."
    )


def one_line(error: BaseException) -> str:
    """Format any exception's message as a single line. Of a `ValidationError`, only the first error."""
    if isinstance(error, ValidationError):
        first_error = error.errors()[0]
        location = ".".join(map(str, first_error["loc"]))
        message = "unknown name" if first_error["type"] == "extra_forbidden" else first_error["msg"]
        return f"{location}: {message}" if location else message
    return " ".join(str(error).split()) or type(error).__name__
