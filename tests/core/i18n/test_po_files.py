"""The shipped translations are complete, and the validation detects each kind of defect."""

import unicodedata
from pathlib import Path

import matplotlib
import pytest
from babel.messages import Catalog
from matplotlib.ft2font import FT2Font

from saywell.i18n import po_files, translations
from saywell.i18n.extraction import extract_template
from saywell.i18n.languages import list_languages
from saywell.i18n.po_files import find_problems, update_po_file

#: The Bot API's limits in characters, by key prefix.
TELEGRAM_LIMITS = {"telegram.description": 512, "telegram.short_description": 120, "telegram.commands.": 256}


@pytest.fixture(scope="module")
def template():
    return extract_template()


@pytest.fixture(scope="module", params=list_languages()[1:])
def catalog(request):
    return translations.read_po_file(request.param)


def list_translations(catalog, key_prefix):
    return [message.string for message in catalog if (message.context or "").startswith(key_prefix)]


def test_every_message_is_translated_with_its_placeholders(catalog, template):
    problems = list(find_problems(catalog, template))
    assert not problems, "\n".join(["See docs/translating.md.", *problems])


def test_image_labels_need_only_the_bundled_font_and_basic_layout(catalog):
    font = FT2Font(str(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans-Bold.ttf")))
    characters = set("".join(list_translations(catalog, "pictures.")))
    assert characters
    assert {character for character in characters if not font.get_char_index(ord(character))} == set()
    assert not {"R", "AL"}.intersection(map(unicodedata.bidirectional, characters))


def test_bot_profile_is_within_the_length_limits(catalog):
    for key_prefix, limit in TELEGRAM_LIMITS.items():
        assert max(map(len, list_translations(catalog, key_prefix))) <= limit


def test_template_has_instructions_but_not_the_text_to_practise(template):
    message_ids = {message.id for message in template}
    assert {"Put the tip of your tongue between your teeth.", "Joining words", "Food"} <= message_ids
    assert not {"Are you ready?", "*th*ink", "think, sink"} & message_ids


@pytest.mark.parametrize(
    ("translation", "flags", "expected_problem"),
    [
        (None, (), "missing"),
        ("", (), "missing"),
        ("Di *{word}*.", ("fuzzy",), "fuzzy"),
        ("Di.", (), "placeholders"),
        ("Di *{palabra}*.", (), "placeholders"),
        ("Di *{word}.", (), "asterisk"),
        ("Di *{word*.", (), "expected '}'"),
    ],
)
def test_defective_translation_is_reported(translation, flags, expected_problem):
    template, catalog = Catalog(), Catalog(locale="es")
    template.add("Say *{word}*.", context="page.say")
    if translation is not None:
        catalog.add("Say *{word}*.", translation, flags=flags, context="page.say")
    [problem] = find_problems(catalog, template)
    assert expected_problem in problem


def test_new_language_gets_every_message_and_its_plural_forms(template, tmp_path, monkeypatch):
    for module in (po_files, translations):
        monkeypatch.setattr(module, "LOCALES_DIRECTORY", tmp_path)
    update_po_file("pl")
    catalog = translations.read_po_file("pl")
    assert len(list(find_problems(catalog, template))) == len(catalog) == len(template)
    assert {len(message.string) for message in catalog if message.pluralizable} == {catalog.num_plurals}
