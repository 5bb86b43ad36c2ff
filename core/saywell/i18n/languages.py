"""The available languages, and the current one, which is a context variable."""

import contextlib
import functools
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from babel import Locale

SOURCE_LANGUAGE = "en"
#: Contains one `{language}.po` per translation.
LOCALES_DIRECTORY = Path(__file__).with_name("locales")

_current_language = ContextVar("language", default=SOURCE_LANGUAGE)


@functools.cache
def list_languages() -> tuple[str, ...]:
    """Return the codes of the available languages, `SOURCE_LANGUAGE` first."""
    return (SOURCE_LANGUAGE, *sorted(path.stem for path in LOCALES_DIRECTORY.glob("*.po")))


def negotiate_language(*tags: str | None) -> str:
    """Return the available language that matches the earliest of `tags`, such as `es-MX` or `zh_cn`.

    A tag that is None or matches no language is skipped. The default is `SOURCE_LANGUAGE`.
    """
    languages_by_code = {language.lower(): language for language in list_languages()}
    for tag in filter(None, tags):
        primary_subtag, *subtags = tag.lower().replace("-", "_").split("_")
        for code in (*(f"{primary_subtag}_{subtag}" for subtag in subtags), primary_subtag):
            if code in languages_by_code:
                return languages_by_code[code]
    return SOURCE_LANGUAGE


def get_language() -> str:
    return _current_language.get()


def set_language(*tags: str | None) -> None:
    """Make `negotiate_language(*tags)` the language of the current thread or asyncio task."""
    _current_language.set(negotiate_language(*tags))


@contextlib.contextmanager
def use_language(*tags: str | None) -> Iterator[None]:
    """Like `set_language`, but restore the previous language on exit."""
    with _current_language.set(negotiate_language(*tags)):
        yield


@functools.cache
def load_locale(language: str) -> Locale:
    """Return Babel's CLDR data for `language`."""
    from babel import Locale

    return Locale.parse(language)


def get_language_name(language: str) -> str:
    """Return the name of `language` in that language."""
    name = load_locale(language).get_display_name() or language
    return name[0].upper() + name[1:]


def get_text_direction() -> str:
    """Return `ltr` or `rtl` for the current language."""
    language = get_language()
    return "ltr" if language == SOURCE_LANGUAGE else load_locale(language).text_direction
