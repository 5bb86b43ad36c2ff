import contextlib
import io
import zipfile

import docx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from saywell.classroom import ClassroomError
from saywell.classroom.text_lists import MAX_BYTES, read_table, split_texts

TEXTS = ["Well, I don’t think so.", "The naïve café has 1,200 cups for £5"]
FIRST, SECOND = TEXTS


def read_suggested_texts(data, filename):
    table = read_table(data, filename)
    return split_texts("\n".join(table.select_texts(*table.suggest_selection())))


def build_workbook(texts_by_cell):
    """Return a minimal `.xlsx` file with one cell per row."""
    relationships = '<Relationships><Relationship Id="r" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/{}" Target="{}"/></Relationships>'  # noqa: E501
    rows = "".join(
        f'<row><c r="{cell}" t="inlineStr"><is><t>{text}</t></is></c></row>'
        for cell, text in texts_by_cell.items()
    )
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("_rels/.rels", relationships.format("officeDocument", "xl/workbook.xml"))
        archive.writestr(
            "xl/_rels/workbook.xml.rels", relationships.format("worksheet", "worksheets/sheet1.xml")
        )
        archive.writestr(
            "xl/workbook.xml", '<workbook xmlns:r="r"><sheets><sheet name="A" r:id="r"/></sheets></workbook>'
        )
        archive.writestr("xl/worksheets/sheet1.xml", f"<worksheet><sheetData>{rows}</sheetData></worksheet>")
    return buffer.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("filename", "content"),
    [
        ("a.txt", f"1. {FIRST}\r\n\r\n2) {SECOND} \r\n"),
        ("a.txt", f"No.\tSentence\n1\t{FIRST}\n2\t{SECOND}\n"),
        ("a.csv", f'Text\n"{FIRST}"\n"{SECOND}"\n'),
        ("a.csv", f"{FIRST}\n{SECOND}\n"),
        ("a.csv", f"Week 1;\n;\nLevel;Sentence\n1;{FIRST}\n2;{SECOND}\n;\n"),
        ("a.CSV", f'sep=,\n1,"{FIRST}",\n2,"{SECOND}",\n'),
        ("a.tsv", f"note\ttext\neasy\t{FIRST}\nhard\t{SECOND}"),
    ],
    ids=range(7),
)
def test_text_formats_give_same_texts(filename, content, encoding):
    assert read_suggested_texts(content.encode(encoding), filename) == TEXTS


def test_office_formats_give_same_texts():
    document, buffer = docx.Document(), io.BytesIO()
    document.add_paragraph(FIRST)
    document.add_table(1, 1).cell(0, 0).text = SECOND
    document.save(buffer)
    assert read_suggested_texts(buffer.getvalue(), "a.docx") == TEXTS
    assert read_suggested_texts(build_workbook({"A1": "Text", "A2": FIRST, "A3": SECOND}), "a.xlsx") == TEXTS


@pytest.mark.parametrize(
    "texts", [["bird", "heard", "word", "third"], ["Polish", "polish"], ["You know.", "You know?"]]
)
@pytest.mark.parametrize("filename", ["a.csv", "a.txt"])
def test_no_row_is_dropped(texts, filename):
    assert read_suggested_texts("\r\n".join(texts).encode(), filename) == texts


def test_any_rows_and_columns_can_be_selected():
    table = read_table(b"ship,sheep\r\nward,word\r\n", "a.csv")
    assert table.select_texts(*table.suggest_selection()) == ["ship", "sheep", "ward", "word"]
    assert table.select_texts([0, 1], [1]) == ["sheep", "word"]


@pytest.mark.parametrize(
    ("data", "filename", "cause"),
    [
        (b"\n \n", "a.csv", "nothing to read"),
        (b"", "a.txt", "nothing to read"),
        (b"x" * (MAX_BYTES + 1), "a.csv", "larger than"),
        (b"x\n" * 501, "a.csv", "too long"),
        (b"x\n" * 101, "a.csv", "at most 100"),
        (b"PK", "a.xlsx", "damaged"),
        (build_workbook({"A1": "a", "XFD1048576": "b"}), "a.xlsx", "too long"),
        (build_workbook({"A1": "a"}), "a.pdf", "not a list"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_file_error_names_cause(data, filename, cause):
    with pytest.raises(ClassroomError, match=cause):
        read_suggested_texts(data, filename)


def test_passage_is_not_split():
    assert split_texts("1. One.\n\nTwo.  Two.", is_passage=True) == ["1. One.\nTwo. Two."]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from([*'",;\t|\r\n \x1f1', "text", "ship", "sep="]), max_size=25).map("".join))
def test_arbitrary_csv_yields_stripped_texts_or_classroom_error(content):
    with contextlib.suppress(ClassroomError):
        assert all(text and text == text.strip() for text in read_suggested_texts(content.encode(), "a.csv"))
