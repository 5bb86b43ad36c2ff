import pytest

from saywell.components import RecognizedWord
from saywell.engine.transcripts import build_transcript
from saywell.errors import Rejection
from saywell.text.script import Pronunciation

LEXICON = {
    "think": "TH IH1 NG K",
    "sink": "S IH1 NG K",
    "thank": "TH AE1 NG K",
    "their": "DH EH1 R",
    "there": "DH EH1 R",
    "house": "HH AW1 S",
}


def look_up(word, *, guess):
    return [Pronunciation(tuple(LEXICON[word].split()))] if word in LEXICON else []


@pytest.mark.parametrize(
    ("text", "confidence", "alternatives", "question", "expected"),
    [
        ("think,", 0.9, {"house": 0.1}, "", ("think,", None)),
        ("think,", 0.4, {"th": 0.3, "house": 0.1, "thank": 0.2}, "", ("think,", ("thank", "house"))),
        # Homophones and capitalisations have the same phones, so the choice between them does not matter.
        ("their", 0.4, {"there": 0.3, "Their": 0.2}, "", ("their", None)),
        # S is a usual mispronunciation of TH, so the error might otherwise disappear.
        ("sink.", 0.9, {"think": 0.08}, "", ("sink.", ("think",))),
        ("sink.", 0.9, {"think": 0.02}, "", ("sink.", None)),
        ("sink.", 0.9, {"think": 0.02}, "What do you think?", ("think.", None)),
        ("sink.", 0.9, {"think": 0.08}, "Do you think that it will sink?", ("sink.", None)),
        ("sink.", 0.9, {"house": 0.08}, "Describe your house.", ("sink.", None)),
        ("[think]:", 1, {}, "", ("think", None)),
        ("think{S}", 1, {}, "", ("thinkS", None)),
    ],
)
def test_word_is_resolved_from_alternatives_and_question(text, confidence, alternatives, question, expected):
    word = RecognizedWord(text=text, confidence=confidence, alternatives=alternatives)
    assert build_transcript([word], question, look_up).words == [expected]


@pytest.mark.parametrize(
    ("likelier_word", "question", "expected"),
    [
        ("think", "", ("sink", ("think",))),
        ("think", "What do you think?", ("think", None)),
        ("house", "", ("sink", None)),
    ],
)
def test_context_matters_only_for_a_usual_mispronunciation(likelier_word, question, expected):
    word = RecognizedWord(text="sink", likelier_in_context=(likelier_word,))
    assert build_transcript([word], question, look_up).words == [expected]


@pytest.mark.parametrize("words", [[], [RecognizedWord(text="...")]])
def test_transcript_without_words_is_rejected(words):
    with pytest.raises(Rejection) as raised:
        build_transcript(words, "", look_up)
    assert raised.value.reason == "no_speech"
