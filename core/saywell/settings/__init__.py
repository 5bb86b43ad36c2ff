"""Settings: a TOML file, overridden by `SAYWELL_*` environment variables."""

import json
import os
import re
import tomllib
from pathlib import Path
from typing import Any, override

import platformdirs
from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict, SettingsError

from saywell.errors import SaywellError, one_line
from saywell.results import Record
from saywell.settings.cluster import ClusterSettings
from saywell.settings.coach import CoachSettings
from saywell.settings.detection import LanguageCode, Strictness
from saywell.settings.lti import LtiSettings
from saywell.settings.retention import RetentionSettings
from saywell.settings.server import PublicUrl, ServerSettings
from saywell.settings.telegram import TelegramSettings
from saywell.text.script import Accent

#: A double-quoted value that starts with a drive letter, `.` or `~`, and then an unescaped backslash.
_WINDOWS_PATH_VALUE = re.compile(r'''(=[ \t]*)"((?:[A-Za-z]:|\.\.?|~)\\(?!\\)[^"\r\n]*)"''')
_BACKSLASH_ADVICE = r"Put a path that has backslashes in single quotes, like 'C:\Saywell'."


class PipelineSettings(Record):
    """The names of the components to run. Keys omitted from `[pipeline]` come from the preset."""

    recognizer: str = ""
    aligner: str = ""
    classifiers: tuple[str, ...] = ()
    scorers: tuple[str, ...] = ()
    lexicons: tuple[str, ...] = ()
    voice: str = ""
    policy: str = ""


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="SAYWELL_",
        env_nested_delimiter="_",
        env_nested_max_split=1,
        env_ignore_empty=True,
        extra="forbid",
        frozen=True,
    )

    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("saywell"))
    public_url: PublicUrl | None = None
    accent: Accent = "any"
    strictness: Strictness = "normal"
    first_language: LanguageCode | None = None
    preset: str = "default"
    pipeline: PipelineSettings = PipelineSettings()
    #: Each component's options, validated by its `options_type`.
    components: dict[str, dict[str, Any]] = Field(default_factory=dict)
    coach: CoachSettings = CoachSettings()
    server: ServerSettings = ServerSettings()
    telegram: TelegramSettings = TelegramSettings()
    lti: LtiSettings = LtiSettings()
    cluster: ClusterSettings = ClusterSettings()
    retention: RetentionSettings = RetentionSettings()

    @field_validator("data_dir")
    @classmethod
    def _make_absolute(cls, path: Path) -> Path:
        if re.search(r"[\0-\x1f]", str(path)):
            raise ValueError(f"the path has a control character. {_BACKSLASH_ADVICE}")
        return path.expanduser().absolute()

    @classmethod
    @override
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings


def load_settings(path: Path | str | None = None) -> Settings:
    """Load `path`, else the file named by `SAYWELL_CONFIG`, else the user's `config.toml` if it exists."""
    default_path = platformdirs.user_config_path("saywell") / "config.toml"
    path = path or os.environ.get("SAYWELL_CONFIG") or (default_path if default_path.exists() else None)
    values = _read_settings_file(Path(path)) if path else {}
    try:
        return Settings(**values)
    except (ValidationError, SettingsError) as error:
        # Not chained: the cause would show the value, which may be a secret.
        raise SaywellError(f"Bad setting {one_line(error)}") from None


def _read_settings_file(path: Path) -> dict[str, Any]:
    try:
        data = path.read_bytes()
        text = data.decode(json.detect_encoding(data))
        # TOML would reject `"C:\Users"`, and would read `"C:\temp"` as containing a tab.
        text = _WINDOWS_PATH_VALUE.sub(
            lambda match: match[1] + json.dumps(match[2], ensure_ascii=False), text
        )
        return tomllib.loads(text)
    except UnicodeDecodeError:
        cause = "it is not Unicode text. Save it again with the encoding UTF-8."
    except tomllib.TOMLDecodeError as error:
        has_backslash = "\\" in error.doc.split("\n")[error.lineno - 1]
        cause = f"{error}. {_BACKSLASH_ADVICE}" if has_backslash else str(error)
    except (OSError, ValueError) as error:
        cause = one_line(error)
    raise SaywellError(f"Cannot read the settings in {path}: {cause}")


def get_cache_directory() -> Path:
    """Return the directory for converted models and other files that can be regenerated."""
    return Path(os.environ.get("SAYWELL_CACHE_DIR") or platformdirs.user_cache_path("saywell"))
