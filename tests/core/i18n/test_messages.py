from datetime import date

import pytest

from saywell.curriculum.lessons import load_curriculum
from saywell.i18n.dates import format_long_date
from saywell.i18n.languages import get_language, negotiate_language, use_language
from saywell.i18n.messages import format_message, format_template, format_text, load_catalog


def show_isolates(text):
    return text.replace("\u2066", "<").replace("\u2069", ">")


def test_placeholder_values_are_not_parsed_as_markup():
    message = format_template("Say *{word}*.", word="<b>*{x}*&")
    assert message.html == "Say <em>&lt;b&gt;*{x}*&amp;</em>."
    assert message.plain == "Say <b>*{x}*&."


def test_message_value_keeps_its_emphasis():
    assert format_template("In {word}.", word=format_template("*th*ink")).html == "In <em>th</em>ink."


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        (["es-419"], "es"),
        (["zh_cn"], "zh"),
        (["zh-Hans-CN"], "zh"),
        ([None, "fr", "RU", "en"], "ru"),
        (["en-GB", "ar"], "en"),
        (["", "*", "../es"], "en"),
    ],
)
def test_negotiation_selects_the_first_available_language(tags, expected):
    assert negotiate_language(*tags) == expected


def test_cached_catalogs_and_curriculum_follow_the_current_language():
    curriculum = load_curriculum()
    guide, pair = curriculum.sounds["TH"], curriculum.list_minimal_pairs("TH", "S")[0]
    assert load_catalog("page")["script"]["stop"] == "Stop"
    with use_language("es"):
        assert load_catalog("page")["script"]["stop"] == "Detener"
        assert guide.instead["S"][0] == "Pon la punta de la lengua entre los dientes."
        assert pair.note == "Solo cambia un sonido: /θ/ y luego /s/."
        assert guide.label == "th en think /θ/"
        assert "enero" in format_long_date(date(2027, 1, 7))
    assert get_language() == "en"
    assert guide.instead["S"][0] == "Put the tip of your tongue between your teeth."


@pytest.mark.parametrize(
    ("language", "streak", "expected"),
    [
        ("en", 1, "1 day in"),
        ("en", 2, "2 days in"),
        ("es", 1, "1 día "),
        ("es", 5, "5 días"),
        ("ru", 21, "21 день"),
        ("ru", 3, "3 дня"),
        ("ru", 12, "12 дней"),
        ("ar", 2, "يومين"),
        ("ar", 7, "7 أيام"),
        ("ar", 11, "11 يومًا"),
        ("zh", 2, "2 天"),
    ],
)
def test_plural_form_agrees_with_the_count(language, streak, expected):
    with use_language(language):
        assert expected in format_text("telegram.reminder_streak", streak=streak)


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("في *th* /θ/ في «*th*ink».", "في <th /θ/> في «<think>»."),
        ("في *th* /θ/.", "في <th /θ/>."),
        ("النص: *Are you ready?*", "النص: <Are you ready?>"),
        ("سمعت: «3 dogs, not 4.»", "سمعت: «<3 dogs, not 4.>»"),
        ("جرّب /practice.", "جرّب </practice>."),
        ("النهايتان -s و -ed", "النهايتان <-s> و <-ed>"),
        ("الموعد: 14 مارس 17:00 CET.", "الموعد: 14 مارس <17:00 CET>."),
        ("الكلمات (2): think (45), ship (50)", "الكلمات (2): <think (45), ship (50)>"),
        ("1. think – *90*", "1. think – 90"),
    ],
)
def test_english_is_isolated_in_right_to_left_text(template, expected):
    with use_language("ar"):
        assert show_isolates(format_template(template).plain) == expected


def test_nested_right_to_left_message_is_isolated_once():
    with use_language("ar"):
        message = format_message("page.runs.lesson", topic=load_curriculum().sounds["TH"].label)
    assert show_isolates(message.plain) == "درس: <th> في <think /θ/>"
