"""Looks up the current language's translation of an English message. The fallback is the English message."""

import functools
import gettext
import io
from typing import TYPE_CHECKING

from saywell.i18n.languages import LOCALES_DIRECTORY, SOURCE_LANGUAGE, get_language

if TYPE_CHECKING:
    from babel.messages import Catalog

#: The `msgctxt` of the messages in `curriculum/data`. That of any other message is its key.
CURRICULUM_CONTEXT = "curriculum"


def translate(context: str, message: str) -> str:
    return _load_translations(get_language()).pgettext(context, message)


def translate_plural(context: str, singular: str, plural: str, count: int) -> str:
    return _load_translations(get_language()).npgettext(context, singular, plural, count)


def read_po_file(language: str) -> Catalog:
    from babel.messages.pofile import read_po

    with (LOCALES_DIRECTORY / f"{language}.po").open("rb") as file:
        return read_po(file, locale=language, abort_invalid=True)


@functools.cache
def _load_translations(language: str) -> gettext.NullTranslations:
    """Compile the PO file in memory, so that there is no MO file to become stale."""
    if language == SOURCE_LANGUAGE:
        return gettext.NullTranslations()
    from babel.messages.mofile import write_mo

    buffer = io.BytesIO()
    write_mo(buffer, read_po_file(language))
    buffer.seek(0)
    return gettext.GNUTranslations(buffer)
