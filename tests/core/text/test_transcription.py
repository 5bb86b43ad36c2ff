import pytest

from saywell.text.transcription import transcribe_word
from tests.support.text import parse_word_table


def list_transcriptions(word, accent):
    return ["".join(transcribe_word(word, pronunciation, accent)) for pronunciation in word.pronunciations]


@pytest.mark.parametrize(
    ("text", "ipa"),
    parse_word_table("""
        hot hɒt; want wɒnt; because bɪkɒz; go ɡəʊ; near nɪə; hair heə; bird bɜːd; bath bɑːθ; car kɑː; talk tɔːk;
        water wɔːtə; sorry sɒri; red red
    """),
)
def test_british_transcription_follows_dictionaries(parse_word, text, ipa):
    assert list_transcriptions(parse_word(text, accent="uk"), "uk")[0] == ipa


@pytest.mark.parametrize(("text", "ipa"), [("hot", "hɒt"), ("caught", "kɔːt")])
def test_every_accepted_british_variant_has_the_vowel_shown(parse_word, text, ipa):
    assert set(list_transcriptions(parse_word(text, accent="uk"), "uk")) == {ipa}


def test_other_accents_have_american_symbols(parse_word):
    assert list_transcriptions(parse_word("go"), "any") == ["ɡoʊ"]
