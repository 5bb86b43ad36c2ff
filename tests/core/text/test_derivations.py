import pytest

from tests.support.text import parse_word_table


@pytest.mark.parametrize(
    ("text", "phones"),
    parse_word_table("""
        flashcards F L AE SH K AA R D Z; Smartwatch S M AA R T W AA CH; rewatch R IY W AA CH;
        phoneless F OW N L AH S; clickable K L IH K AH B AH L
    """),
)
def test_compounds_and_derivations_are_not_guessed(parse_word, list_pronunciations, text, phones):
    assert list_pronunciations(text)[0] == phones
    assert not parse_word(text).guessed


@pytest.mark.parametrize("name", ["Minjun", "TikTok", "Yiming", "Kyiv"])
def test_names_are_not_split(parse_word, name):
    assert parse_word(name).guessed
