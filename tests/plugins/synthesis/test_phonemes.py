import pytest

from saywell_plugins.synthesis.phonemes import phonemize_script


def test_symbols_depend_on_dialect(engine):
    def phonemize_sample(accent, dialect):
        return list(
            phonemize_script(engine.parse_text("A hot bath of water. Go to a car", accent=accent), dialect)
        )

    assert phonemize_sample("uk", "british") == ["ɐ hˈɒt bˈɑːθ ɒv wˈɔːtə.", "ɡˈəʊ tuː ɐ kˈɑː."]
    assert phonemize_sample("us", "american") == ["ɐ hˈɑːt bˈæθ ʌv wˈɔːɾɚ.", "ɡˈoʊ tuː ɐ kˈɑːɹ."]


@pytest.mark.parametrize("text", ["cat " * 2000, "x{" + "T AH1 " * 1000 + "}"], ids=["words", "phones"])
def test_long_sentence_is_split_into_bounded_chunks(engine, text):
    chunks = list(phonemize_script(engine.parse_text(text), "mixed"))
    assert max(map(len, chunks)) < 1000
    assert "".join(chunks).count("t") in (1000, 2000)
