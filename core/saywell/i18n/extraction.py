"""Extracts the translatable messages from the English TOML files into a gettext template."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from babel.messages import Catalog

from saywell.i18n.messages import walk_catalog
from saywell.i18n.translations import CURRICULUM_CONTEXT

_CATALOG_DIRECTORY = Path(__file__).with_name("data")
_CURRICULUM_DIRECTORY = Path(__file__).parents[1] / "curriculum" / "data"
#: The key prefixes of entries that are the same in every language.
_UNTRANSLATED_PREFIXES = ("page.language_names.", "telegram.buttons.languages.", "lips.picture.")
#: The fields of the curriculum that instruct the learner. All others are the English to be practised.
_CURRICULUM_FIELDS = frozenset(("how", "tips", "instead", "title", "note", "pair_note"))


def extract_template() -> Catalog:
    template = Catalog(project="Saywell", fuzzy=False)
    for path in sorted(_CATALOG_DIRECTORY.glob("*.toml")):
        for key, entry in walk_catalog(path.stem):
            if key.startswith(_UNTRANSLATED_PREFIXES):
                continue
            if isinstance(entry, dict):
                template.add((entry["one"], entry["other"]), context=key)
            else:
                for variant in entry if isinstance(entry, list) else [entry]:
                    template.add(variant, context=key)
    for location, text in _walk_curriculum():
        template.add(text, context=CURRICULUM_CONTEXT, auto_comments=[location])
    return template


def _walk_curriculum() -> Iterator[tuple[str, str]]:
    """Yield the location, such as `sounds.TH.how`, and the text of each translatable field."""
    for path in sorted(_CURRICULUM_DIRECTORY.glob("*.toml")):
        data = tomllib.loads(path.read_text(encoding="utf-8"))
        if path.stem == "drills":
            for kind, drills in data.items():
                yield from ((f"drills.{kind}", note) for _, _, note in drills.values())
        else:
            yield from _walk_fields((path.stem,), data)


def _walk_fields(names: tuple[str, ...], value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, child in value.items():
            yield from _walk_fields((*names, name), child)
    elif _CURRICULUM_FIELDS.intersection(names):
        yield from ((".".join(names), text) for text in ([value] if isinstance(value, str) else value))
