import pytest

from saywell.errors import Rejection
from saywell.text.overrides import strip_overrides, with_override, with_pronunciations


@pytest.mark.parametrize(
    ("text", "phones"),
    [
        ("think{S IH1 NG K}", "S IH1 NG K"),
        ("think{ s ih ng k }", "S IH1 NG K"),
        ("think｛S\u00a0IH1 NG K｝", "S IH1 NG K"),
        ("think{θɪŋk}", "TH IH1 NG K"),
        ("think{/ˈθ ɪ ŋ k/}", "TH IH1 NG K"),
        ("water{ˈwɔːtə}", "W AO1 T AH0"),
        ("water{[ˈwɑ.t̬ɚ]}", "W AA1 T ER0"),
        ("church{tʃɜːrtʃ}", "CH ER1 CH"),
        ("hotel{həʊ'tel}", "HH OW0 T EH1 L"),
        ("button{ˈbʌtn̩}", "B AH1 T AH0 N"),
        ("arrive{əˈraɪv}", "AH0 R AY1 V"),
        ("very{ˈveri}", "V EH1 R IY0"),
        ("camera{ˈkæmərə}", "K AE1 M AH0 R AH0"),
        ("banana{B AH N AA N AH}", "B AH0 N AA1 N AH0"),
        ("record{R IH K AO R D}", "R IH0 K AO1 R D"),
        ("a [record]{R IH0 K AO1 R D}", "R IH0 K AO1 R D"),
        ("street{EH S T R IY T}", "EH S T R IY T"),
        ("Nguyen{W IH N}", "W IH1 N"),
        ("Dr.{D AA1 K}", "D AA1 K"),
    ],
)
def test_override_replaces_lexicon_pronunciations(parse_word, text, phones):
    word = parse_word(text.replace("[ˈ", "/ˈ").replace("ɚ]", "ɚ/"))
    assert [" ".join(pronunciation.phones) for pronunciation in word.pronunciations] == [phones]
    assert word.fixed and not word.guessed and "{" not in word.text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("think{TH IH NK}", '"NK"'),
        ("think{th ih nk}", '"nk"'),
        ("think{TH1 IH NG K}", '"TH1"'),
        ("think{think}", '"think" in the braces'),
        ("think{θɪŋʘ}", '"ʘ"'),
        ("think{}", "missing"),
        ("think{TH IH NG K", "never closed"),
        ("think TH}", "has no"),
        ("think {TH IH NG K}", "no space"),
    ],
)
def test_malformed_override_is_rejected_with_cause(engine, text, cause):
    with pytest.raises(Rejection, match=cause) as exception_info:
        engine.parse_text(text)
    assert exception_info.value.reason == "bad_text"


def test_overrides_are_inserted_replaced_and_stripped(engine):
    original_text = "“Dr. Lee’s” café: the students' $3.50, 40%."
    text = original_text
    for phones in (["AH1"], ["B", "IY1"]):
        for word in reversed(engine.parse_text(text).words):
            text = with_override(text, word, phones)
    words = engine.parse_text(text).words
    assert [word.pronunciations[0].phones for word in words] == [("B", "IY1")] * 7
    expected = [(word.text, word.boundary) for word in engine.parse_text(original_text).words]
    assert [(word.text, word.boundary) for word in words] == expected
    assert strip_overrides(text) == original_text


def test_alternative_pronunciations_round_trip_with_breaks(parse_word):
    pronunciations = parse_word("$3.50").pronunciations[:3]
    text = with_pronunciations("$3.50", parse_word("$3.50"), pronunciations)
    actual = [(parsed.phones, parsed.breaks) for parsed in parse_word(text).pronunciations]
    assert actual == [(expected.phones, expected.breaks) for expected in pronunciations]
    assert with_pronunciations(text, parse_word(text), []) == "$3.50"
