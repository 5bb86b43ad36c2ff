"""Connected-speech variants, and pronunciations derived from a lexicon's stems."""

import pytest

from saywell import Engine, Settings
from saywell.components import Lexicon
from saywell.hookspecs import hookimpl
from saywell.text.script import Pronunciation
from tests.support.text import parse_word_table


def test_variants_depend_on_next_word_onset(parse_word, list_pronunciations):
    assert list_pronunciations("[the] apple")[0] == "DH IY"
    assert "L AE S" in list_pronunciations("[last] night")
    assert "L AE S" not in list_pronunciations("[last] hour") + list_pronunciations("[last], then")
    assert "M IH S" not in list_pronunciations("[missed] me")
    assert "T EH S" in list_pronunciations("[tests] three")
    assert "T EH S" not in list_pronunciations("[tests] it") + list_pronunciations("[tests], then")
    assert "D IH JH" in list_pronunciations("[did] you")
    assert [pronunciation.weak for pronunciation in parse_word("can").pronunciations][:2] == [False, True]


@pytest.mark.parametrize(
    ("text", "phones"),
    parse_word_table("""
        giraffe's JH ER AE F S; ostrich's AO S T R IH CH IH Z; emojis IH M OW JH IY Z;
        teacher'll T IY CH ER L; hashtagged HH AE SH T AE G D; harbouring HH AA R B ER IH NG;
        hospitalised HH AA S P IH T AH L AY Z D
    """),
)
def test_inflections_and_british_spellings_are_not_guessed(parse_word, list_pronunciations, text, phones):
    assert phones in list_pronunciations(text)
    assert not parse_word(text).guessed


class NameLexicon(Lexicon):
    def pronounce(self, word):
        return [Pronunciation(("W", "IH1", "N"))] if word == "nguyen" else []


class NameLexiconPlugin:
    @hookimpl
    def saywell_lexicons(self):
        return {"names": NameLexicon}


def test_plugin_lexicon_entry_is_inflected_and_not_guessed(parse_word):
    assert parse_word("Nguyen's").guessed
    engine = Engine(Settings(pipeline={"lexicons": ["names", "cmudict"]}), plugins=[NameLexiconPlugin()])
    [word] = engine.parse_text("Nguyen's").words
    assert ([pronunciation.phones for pronunciation in word.pronunciations], word.guessed) == (
        [("W", "IH1", "N", "Z")],
        False,
    )
