import pytest

from saywell.utils.delimited import DELIMITERS, Row, Table, detect_table


def has_text_heading(cells):
    return "text" in cells


@pytest.mark.parametrize("delimiter", DELIMITERS)
def test_header_determines_the_delimiter(delimiter):
    text = 'Class 7B\n\nid~text\n1~"Yes, please;\nthanks"\n~\n2~No\n'.replace("~", delimiter)
    assert detect_table(text, has_text_heading) == Table(
        header_index=1,
        header=["id", "text"],
        rows=[Row(5, ["1", "Yes, please;\nthanks"]), Row(7, ["2", "No"])],
    )


def test_delimiter_with_the_most_header_cells_wins():
    assert detect_table("text,a,b;text\n", has_text_heading).header == ["text", "a", "b;text"]


def test_header_beyond_max_header_rows_is_not_found():
    assert detect_table("title\ntext\n", has_text_heading, max_header_rows=1) is None
    assert detect_table("title\ntext\n", has_text_heading, max_header_rows=2).header_index == 1
