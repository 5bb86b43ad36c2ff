"""Logging configuration that redacts secrets and personal data, such as names and users' texts.

Pass exceptions to log calls as objects, not as strings, so that the formatter can decide what to show.
"""

import copy
import logging
import re
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from numbers import Number
from pathlib import Path
from typing import Any, override
from urllib.parse import quote, unquote, urlsplit

from pydantic import BaseModel, SecretStr

from saywell.errors import PluginError, Rejection, SaywellError, one_line
from saywell.settings import Settings

_PLACEHOLDER = "[hidden]"
_FIRST_PARTY_PACKAGES = ("saywell", "saywell_plugins", "saywell_adapters")
_SECRET_PATTERNS = (
    r"(?<!\d)\d{5,16}(?::|%3A)[\w-]{30,}",  # A Telegram bot token.
    r"\beyJ[\w-]{8,}\.[\w.-]+",  # A JWT, such as an LTI launch.
    r"(?<=://)[^\s/@]+(?=@)",  # The credentials in a URL.
    r"(?<=\S\?)[\w.%\[\]-]+=[^\s'\"]*",  # A query string, which may carry a session token.
    r"(?:(?<=/join/)|(?<=/me/)|(?<=/launch/)|(?<=/sign-in/))[\w-]{20,}",  # An invitation or a sign-in link.
    r"(?<=/lti/register/)[\w-]+",  # An LTI registration invitation.
)
#: Exceptions whose messages describe hosts, files and connections. Any other may quote a user's input.
_SAFE_EXCEPTION_TYPES = (SaywellError, OSError, ImportError, MemoryError)
_SAFE_EXCEPTION_PACKAGES = {"saywell", "sqlite3", "telegram", "httpx", "huggingface_hub"}
_SAFE_EXCEPTION_PACKAGES |= {"celery", "billiard", "kombu", "redis"}


def describe_exception(error: BaseException) -> str:
    """Return one line for the log: the message if it cannot hold personal data, else the type and location."""
    if isinstance(error, Rejection):
        return f"rejected as {error.reason}"
    if isinstance(error, PluginError) and error.__cause__:
        return one_line(error).removesuffix(one_line(error.__cause__)) + describe_exception(error.__cause__)
    package = type(error).__module__.partition(".")[0]
    if isinstance(error, _SAFE_EXCEPTION_TYPES) or package in _SAFE_EXCEPTION_PACKAGES:
        return one_line(error)
    frames = traceback.extract_tb(error.__traceback__)[-1:]
    return type(error).__name__ + "".join(
        f" at {Path(frame.filename).name}:{frame.lineno}" for frame in frames
    )


def _find_secrets(value: object) -> Iterator[str]:
    if isinstance(value, SecretStr):
        yield value.get_secret_value()
    elif isinstance(value, BaseModel | tuple | list):
        for item in value:
            yield from _find_secrets(item)


def create_redactor(settings: Settings) -> Callable[[str], str]:
    """Return a function that masks every `SecretStr` setting, plain or URL-encoded, and `_SECRET_PATTERNS`."""
    secrets = [*_find_secrets(settings)]
    if broker_url := settings.cluster.broker_url:
        secrets.append(unquote(urlsplit(broker_url.get_secret_value()).password or ""))
    literals = {
        encoding
        for secret in secrets
        if secret
        for encoding in (secret, quote(secret), quote(secret, safe=""))
    }
    pattern = re.compile(
        "|".join([*map(re.escape, sorted(literals, key=len, reverse=True)), *_SECRET_PATTERNS])
    )
    return partial(pattern.sub, _PLACEHOLDER)


class RedactingFormatter(logging.Formatter):
    """Masks secrets, unsafe exception messages, and the non-numeric arguments of third-party log records."""

    def __init__(self, settings: Settings) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S")
        self._redact = create_redactor(settings)

    @override
    def format(self, record: logging.LogRecord) -> str:
        is_first_party = record.name.partition(".")[0] in _FIRST_PARTY_PACKAGES

        def sanitize_argument(value: object) -> object:
            if isinstance(value, BaseException):
                return describe_exception(value)
            # Libraries log entire messages and requests that they failed to handle.
            return value if is_first_party or isinstance(value, Number) else _PLACEHOLDER

        record = copy.copy(record)
        if isinstance(record.msg, BaseException):
            record.msg = describe_exception(record.msg)
        if isinstance(record.args, Mapping) and "%(" in str(record.msg):
            record.args = {name: sanitize_argument(value) for name, value in record.args.items()}
        elif record.args:
            arguments = record.args if isinstance(record.args, tuple) else [record.args]
            record.args = tuple(map(sanitize_argument, arguments))
        # A single line prevents log injection. Libraries put request details on continuation lines.
        lines = record.getMessage().strip().splitlines()
        record.msg, record.args, record.exc_text = (
            " ".join(lines if is_first_party else lines[:1]),
            None,
            None,
        )
        return self._redact(super().format(record))

    @override
    def formatException(self, ei: Any) -> str:
        chain: list[BaseException] = []
        error = ei[1]
        while isinstance(error, BaseException) and error not in chain:
            chain.insert(0, error)
            error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
        return "\n".join(
            f"Traceback (most recent call last):\n{''.join(traceback.format_tb(error.__traceback__))}"
            f"{type(error).__name__}: {describe_exception(error).removeprefix(f'{type(error).__name__} ')}"
            for error in chain
        )


def configure_logging(settings: Settings) -> None:
    """Log to stderr: Saywell at INFO, other libraries at WARNING, Python warnings and uncaught exceptions."""
    handler = logging.StreamHandler()
    handler.setFormatter(RedactingFormatter(settings))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    # A failed log call would otherwise print its arguments unredacted.
    logging.raiseExceptions = False
    logging.captureWarnings(True)
    for package in _FIRST_PARTY_PACKAGES:
        logging.getLogger(package).setLevel(logging.INFO)
    logger = logging.getLogger(__name__)
    sys.excepthook = lambda *exc_info: logger.critical("Saywell stopped.", exc_info=exc_info)
    threading.excepthook = lambda arguments: logger.error("A thread stopped.", exc_info=arguments.exc_value)
