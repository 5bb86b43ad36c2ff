"""Tokenization, normalization, phrase boundaries and input limits, through `Engine.parse_text`."""

import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from saywell.errors import Rejection
from saywell.text.phones import INDEX, strip_stress

ASCII_TEXT = """Dr. Lee said, "It's a well-known record... isn't it?" I use it - a lot - at 8:00 for $3.50."""


def summarize_words(script):
    return [(word.pronunciations, word.boundary, word.guessed) for word in script.words]


@pytest.mark.parametrize(
    "text",
    [
        "Check-in is at 8:00 on the 2nd",
        "$3.50 40% 1,200 in 1998 Dr. Lee St. Mary St. the U.S. naïve",
        "They would have to wouldn't they",
        "the students' rock 'n' roll in the '80s & AT&T e.g. jo@mail.com or www.bbc.co.uk/news",
        "J. K. Rowling No. 5 at 8 a.m. -5°C 2½ 1939–45 Ph.D.",
    ],
)
def test_each_written_word_is_one_token_with_its_span(engine, text):
    script = engine.parse_text(text)
    assert [word.text for word in script.words] == text.split()
    assert [script.text[slice(*word.span)] for word in script.words] == text.split()


def test_punctuation_is_excluded_from_tokens(engine):
    script = engine.parse_text("('Cats,' she said—twice;no…yes.Then *go*!) ==== 😀")
    assert [word.text for word in script.words] == ["Cats", "she", "said", "twice", "no", "yes", "Then", "go"]


@pytest.mark.parametrize(
    "text",
    [
        ASCII_TEXT.replace("'", "’").replace(' "', " “").replace('"', "”"),
        ASCII_TEXT.replace(" - ", "—").replace("...", "…").replace("-", "\u2011"),
        ASCII_TEXT.replace(" ", "\u00a0"),
        ASCII_TEXT.replace(" ", "\r\n"),
        ASCII_TEXT.replace(" ", " 👩‍👩‍👧 ❤️"),
        "\ufeff" + ASCII_TEXT.replace(" ", "\u200b ").replace("record", "rec\u00adord"),
        "".join(chr(ord(character) + 0xFEE0) if character != " " else "\u3000" for character in ASCII_TEXT),
        ASCII_TEXT.upper(),
    ],
)
def test_typographic_variants_parse_like_ascii(engine, text):
    script = engine.parse_text(text)
    assert script.text == text
    assert summarize_words(script) == summarize_words(engine.parse_text(ASCII_TEXT))


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_diacritics_are_preserved_in_both_normalization_forms(engine, form):
    text = unicodedata.normalize(form, "naïve café résumé")
    words = engine.parse_text(text).words
    assert [word.text for word in words] == text.split()
    assert not any(word.guessed for word in words)
    assert strip_stress(words[2].pronunciations[0].phones[-1]) == "EY"


@pytest.mark.parametrize(
    ("text", "boundaries"),
    [
        ("Ask Dr. Lee. Is he in? Yes, he is!", "__.__?,_."),
        ("The U.S. Army left the U.S. They wept", "_____.__"),
        ("St. Mary St. It is near", "__.___"),
        ("So do I. Plan B. Then Mr. J. Smith", "__._.____"),
        ("I said no. Five is No. 5", "__.____"),
    ],
)
def test_abbreviation_periods_are_distinguished_from_sentence_boundaries(engine, text, boundaries):
    assert "".join(word.boundary or "_" for word in engine.parse_text(text).words) == boundaries


@pytest.mark.parametrize(
    ("text", "reason", "cause"),
    [
        ("你好", "bad_text", "Chinese"),
        ("I said привет", "bad_text", "Cyrillic"),
        ("caf\ufffd", "bad_text", "damaged"),
        ("", "bad_text", "no words"),
        (" ?! … 😀 & ", "bad_text", "no words"),
        pytest.param("go " * 2001, "too_long", "2,000 words", id="words"),
        pytest.param("." * 10_000_000, "too_long", "100,000 characters", id="characters"),
        pytest.param("a" * 50_000, "too_long", "200 characters", id="one word"),
        pytest.param("777,777,777 " * 1000, "too_long", "digits", id="digits"),
        pytest.param(("a{" + "T " * 100 + "} ") * 400, "too_long", "sounds", id="phones"),
    ],
)
def test_invalid_text_is_rejected_with_cause(engine, text, reason, cause):
    with pytest.raises(Rejection, match=cause) as exception_info:
        engine.parse_text(text)
    assert exception_info.value.reason == reason


@pytest.mark.parametrize("affix", ["'s", "s", "ed", "ing", "ness", "ly", "un", "x", "-a"])
def test_long_affix_chain_parses_as_one_word(engine, affix):
    assert len(engine.parse_text("a" + affix * (199 // len(affix))).words) == 1


def test_g_dropping_is_distinguished_from_inches(list_pronunciations):
    assert list_pronunciations("walkin'")[0] == "W AO K IH N"
    assert list_pronunciations("5in'")[0].startswith("F AY V")


def test_text_at_word_limit_is_accepted(engine):
    assert len(engine.parse_text("the cat sat down " * 500).words) == 2000


TEXT_FRAGMENTS = [
    *"aAIxXsS019 .,:;/-–'’\"$£%°&+#@{}|½²é\n\u200b\u0301😀",
    "the ",
    "Dr",
    "May ",
    "th",
    "pm",
    "km",
    "00",
    "{AH}",
    *"[]()<>*_·=¹\ue000\ue002",
    *(
        "A: ",
        "\n1. ",
        "a) ",
        "<b>",
        "</p>",
        "&amp;",
        "&#10;",
        "**",
        "____",
        "/θ/",
        "-\n",
        " 000",
        "w/",
        "Mon",
        "ii",
    ),
]


@settings(max_examples=400, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(TEXT_FRAGMENTS), max_size=12).map("".join) | st.text(max_size=6))
def test_arbitrary_text_gives_valid_script_or_rejection(engine, text):
    try:
        script = engine.parse_text(text)
    except Rejection as rejection:
        assert rejection.reason == "bad_text"
        assert "do not know" not in rejection.message
        return
    assert not all(word.optional for word in script.words)
    end = 0
    for word in script.words:
        assert end <= word.span[0] < word.span[1]
        end = word.span[1]
        assert text[word.span[0] : end].startswith(word.text)
        assert 1 <= len(word.pronunciations) <= 24
        for pronunciation in word.pronunciations:
            assert pronunciation.phones and all(
                strip_stress(phone) in INDEX for phone in pronunciation.phones
            )
            assert all(0 < index < len(pronunciation.phones) for index in pronunciation.breaks)
