"""Regression tests for parser bugs found by the fuzzer or by files in unusual formats."""

import pytest

from saywell import SaywellError
from saywell.corpus.csv_corpus import read_csv_corpus
from saywell.engine.batch import read_manifest
from saywell.text.overrides import with_override


@pytest.fixture
def write_input(tmp_path):
    """Writes a file beside an empty `a.ogg`, and returns its path."""
    (tmp_path / "a.ogg").touch()

    def write_file(content):
        (tmp_path / "input").write_text(content, encoding="utf-8")
        return tmp_path / "input"

    return write_file


def list_words(engine, text):
    return [word.text for word in engine.parse_text(text).words]


@pytest.mark.parametrize("words", [["10%", "=", "0.1"], ["5$", "×", "2"], ["50%", "+", "10%"]])
def test_operator_after_amount_is_separate_word(engine, words):
    assert list_words(engine, "".join(words)) == words


@pytest.mark.parametrize("text", ["me@home", "me+5", "me.5", "0£#a", "7÷#I", "10%5", "a=-2", "5$.5"])
def test_override_preserves_tokenization(engine, text):
    for word in engine.parse_text(text).words:
        assert list_words(engine, with_override(text, word, ["M", "IY1"])) == list_words(engine, text)


def test_override_splits_hyphenated_word(engine):
    assert list_words(engine, "well{W EH1 L}-known") == ["well", "known"]


@pytest.mark.parametrize("score", ["7.25E+01", "７２．５", "７２．５％"])
def test_score_in_scientific_or_fullwidth_notation_is_parsed(write_input, score):
    (utterance,) = read_csv_corpus(write_input(f"```csv\naudio,text,mark\na.ogg,Yes,{score}\n```\n"))
    assert utterance.overall == 72.5


@pytest.mark.parametrize("row", [f"a.ogg,Yes,{'x' * 5000}", f"{'x' * 5000},Yes,70", f"{'x/' * 900},Yes,70"])
def test_error_message_truncates_oversized_cell(write_input, row):
    with pytest.raises(SaywellError, match=r"line 2: .{1,400}$"):
        read_csv_corpus(write_input(f"audio,text,mark\n{row}\n"))


def test_manifest_as_json_array_gets_specific_error(write_input):
    with pytest.raises(SaywellError, match="one JSON list"):
        read_manifest(write_input('[\n  {\n    "audio": "a.ogg",\n    "text": "Yes"\n  }\n]\n'))
