"""Reading CSV corpora in the forms that spreadsheets export."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from saywell import SaywellError
from saywell.corpus.csv_corpus import read_csv_corpus


@pytest.fixture(scope="module")
def write_csv(tmp_path_factory):
    directory = tmp_path_factory.mktemp("corpus")
    (directory / "a.ogg").touch()

    def write_file(content):
        (directory / "marks.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return directory / "marks.csv"

    return write_file


@pytest.mark.parametrize(
    "content",
    [
        'audio,text,mark\na.ogg,"Yes, please",72.5\n',
        "\ufeffAudio;Text;Mark\r\na.ogg;Yes, please;72,5\r\n;;\r\n",
        "Class 7B, spring\n\nScore\tSentence\tNotes\tFile\n72.5 %\tYes, please\t\t.\\a.ogg\n",
        'sep=,\n recording , text , overall \na.ogg, "Yes,\nplease", 14.5/20',
    ],
)
def test_export_variants_yield_the_same_utterance(write_csv, content):
    (utterance,) = read_csv_corpus(write_csv(content))
    assert (utterance.path.name, utterance.text, utterance.overall) == ("a.ogg", "Yes, please", 72.5)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a.ogg,Hello,70\n", "header row"),
        ("audio,text,mark\n", "no rows"),
        ("audio,text,mark\na.ogg,Hello,7\n", "--out-of"),
        ("audio,text,mark\na.ogg,Hello,B+\n", "line 2: 'B\\+'"),
        ("audio,text,mark\na.ogg,Hello,170\n", "between 0 and 100"),
        ("audio,text,mark\nb.ogg,Hello,70\n", "no file"),
        ("audio,text,mark\na.ogg,Yes, please,70\n", "quotes"),
        ("audio,text,mark,score\na.ogg,Hello,70,80\n", "two columns"),
        ("audio,text,mark\na.ogg,café,70\n".encode("cp1252"), "UTF-8"),
    ],
)
def test_invalid_table_error_names_the_cause(write_csv, content, cause):
    with pytest.raises(SaywellError, match=cause):
        read_csv_corpus(write_csv(content))


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.text('ab ,;"\t|\n', min_size=1).filter(str.strip), st.sampled_from(",;\t"), st.integers(0, 10))
def test_csv_writer_output_round_trips(write_csv, text, delimiter, score):
    content = io.StringIO()
    csv.writer(content, delimiter=delimiter).writerows([["audio", "text", "mark"], ["a.ogg", text, score]])
    (utterance,) = read_csv_corpus(write_csv(content.getvalue()), out_of=10)
    assert (utterance.text, utterance.overall) == (" ".join(text.split()), 10 * score)
