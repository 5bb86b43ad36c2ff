"""The `[telegram]` settings."""

import re
from pathlib import Path

from pydantic import Field, HttpUrl, SecretStr, field_validator

from saywell.results import Record


class TelegramSettings(Record):
    #: From BotFather. The bot runs only when this is set.
    token: SecretStr | None = None
    #: Scheme, host and port of a Bot API server.
    api_url: HttpUrl = HttpUrl("https://api.telegram.org")
    #: Where this machine sees the `--dir` of a Bot API server in local mode, if that is at another path.
    files_directory: Path | None = None
    #: The organisation that stores the recordings, which `/start` names to students.
    operator: str = Field(default="", max_length=200)
    #: Messages per minute per student. Excess messages are delayed, never dropped.
    rate_limit: int = Field(default=60, ge=1)

    @field_validator("token")
    @classmethod
    def _validate_token(cls, token: SecretStr | None) -> SecretStr | None:
        value = token.get_secret_value().strip() if token else ""
        if value and not re.fullmatch(r"\d{1,18}:[\w-]+", value, re.ASCII):
            raise ValueError(
                "this is not a bot token. Copy the whole token from BotFather, like 123456:ABC-xyz"
            )
        return SecretStr(value) if value else None
