"""Formats the messages of the catalogs in `data/*.toml`, in the current language.

In a template, `{name}` is a placeholder and `*asterisks*` mark emphasis. A catalog entry is one template,
a list of variants, or a table of the plural forms `one` and `other`.
"""

import functools
import html
import string
import tomllib
from collections.abc import Iterator
from importlib import resources
from typing import Any, override

from pydantic import BaseModel

from saywell.i18n.bidi import isolate_ltr_runs
from saywell.i18n.languages import get_language, get_text_direction, use_language
from saywell.i18n.translations import translate, translate_plural


class Span(BaseModel, frozen=True, extra="forbid"):
    text: str
    emphasis: bool = False


class Message(BaseModel, frozen=True, extra="forbid"):
    """Formatted text. Emphasis is stored apart from the text, so user input is never parsed as markup."""

    spans: tuple[Span, ...]

    @property
    def plain(self) -> str:
        return "".join(span.text for span in self.spans)

    @property
    def html(self) -> str:
        escaped = ((html.escape(span.text), span.emphasis) for span in self.spans)
        return "".join(f"<em>{text}</em>" if emphasis else text for text, emphasis in escaped)

    def __html__(self) -> str:
        return self.html

    @override
    def __str__(self) -> str:
        return self.plain


@functools.cache
def load_source_catalog(name: str) -> dict[str, Any]:
    """Return the contents of `data/{name}.toml`. The result is cached, so callers must not mutate it."""
    return tomllib.loads(resources.read_text("saywell.i18n", f"data/{name}.toml"))


def walk_catalog(name: str) -> Iterator[tuple[str, Any]]:
    """Yield the key and the English value of each entry of the catalog `name`."""

    def walk_table(prefix: str, table: dict[str, Any]) -> Iterator[tuple[str, Any]]:
        for child_name, child in table.items():
            if isinstance(child, dict) and child.keys() != {"one", "other"}:
                yield from walk_table(f"{prefix}.{child_name}", child)
            else:
                yield f"{prefix}.{child_name}", child

    return walk_table(name, load_source_catalog(name))


def load_catalog(name: str) -> dict[str, Any]:
    """Like `load_source_catalog`, but in the current language. Plural entries are not translated."""
    return _load_translated_catalog(name, get_language())


@functools.cache
def _load_translated_catalog(name: str, language: str) -> dict[str, Any]:
    with use_language(language):
        return _translate_entry(name, load_source_catalog(name))


def _translate_entry(key: str, entry: Any) -> Any:
    if isinstance(entry, str):
        return translate(key, entry)
    if isinstance(entry, list):
        return [translate(key, variant) for variant in entry]
    return {name: _translate_entry(f"{key}.{name}", child) for name, child in entry.items()}


def list_placeholders(template: str) -> list[str]:
    return [name for _, name, _, _ in string.Formatter().parse(template) if name is not None]


def format_template(template: str, /, **values: object) -> Message:
    """Format `template`, which is not translated. A value that is a `Message` keeps its own emphasis."""
    spans: list[Span] = []
    for index, part in enumerate(template.split("*")):
        text, emphasis = "", index % 2 == 1
        for literal, name, format_spec, _ in string.Formatter().parse(part):
            text += literal
            value = "" if name is None else values[name]
            if isinstance(value, Message):
                spans += [Span(text=text, emphasis=emphasis)]
                spans += [Span(text=span.text, emphasis=emphasis or span.emphasis) for span in value.spans]
                text = ""
            else:
                text += format(value, format_spec or "")
        spans.append(Span(text=text, emphasis=emphasis))
    if get_text_direction() == "rtl":
        texts = isolate_ltr_runs([span.text for span in spans])
        spans = [Span(text=text, emphasis=span.emphasis) for text, span in zip(texts, spans, strict=True)]
    return Message(spans=tuple(span for span in spans if span.text))


def format_message(key: str, /, *, variant: int = 0, **values: Any) -> Message:
    """Format the entry at `key` (`catalog.table.name`). `variant` selects from a list, modulo its length.

    The value of the first placeholder in a plural entry's `other` form selects the form.
    """
    catalog_name, *path = key.split(".")
    entry: Any = load_source_catalog(catalog_name)
    for name in path:
        entry = entry[name]
    if isinstance(entry, dict):
        count = int(values[list_placeholders(entry["other"])[0]])
        template = translate_plural(key, entry["one"], entry["other"], count)
    else:
        template = translate(key, entry if isinstance(entry, str) else entry[variant % len(entry)])
    return format_template(template, **values)


def format_text(key: str, /, **values: Any) -> str:
    """Like `format_message`, but return plain text."""
    return format_message(key, **values).plain
