"""Translates the messages in an assessment for display.

Worker processes produce them in English, and the API and the store keep them so. The reader's language is
only known later, so each sentence is identified by matching it against the English templates.
"""

import functools
import re
import string

from saywell.i18n.languages import SOURCE_LANGUAGE, get_language
from saywell.i18n.messages import format_text, load_source_catalog, walk_catalog

_MAX_VALUE_CHARACTERS = 200


def translate_engine_message(message: str) -> str:
    """Translate a rejection message or lip advice. Unknown sentences, such as a plugin's, stay in English."""
    if get_language() != SOURCE_LANGUAGE:
        for key, pattern in compile_patterns().items():
            if match := pattern.search(message):
                message = message.replace(match[0], format_text(key, **match.groupdict()))
    return message


@functools.cache
def compile_patterns() -> dict[str, re.Pattern[str]]:
    """Return a pattern by key for each template that a stored message can contain."""
    templates = {"turns.failed": load_source_catalog("turns")["failed"]}
    for name in ("rejections", "lips"):
        templates |= {key: entry for key, entry in walk_catalog(name) if entry.endswith(".")}
    return {key: _compile_template(template) for key, template in templates.items()}


def _compile_template(template: str) -> re.Pattern[str]:
    return re.compile(
        "".join(
            re.escape(literal) + (f"(?P<{name}>.{{1,{_MAX_VALUE_CHARACTERS}}}?)" if name else "")
            for literal, name, _, _ in string.Formatter().parse(template)
        )
    )
