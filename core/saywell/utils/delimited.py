"""Parsing of delimiter-separated tables, as spreadsheets export them."""

import csv
import io
from collections.abc import Callable, Iterator
from itertools import islice, zip_longest
from typing import NamedTuple

DELIMITERS = "\t;,|"


class Row(NamedTuple):
    #: The 1-based number of the row's last line; a quoted cell may span lines.
    line_number: int
    cells: list[str]


class Table(NamedTuple):
    #: The index of the header among the non-blank rows. Earlier rows are a title.
    header_index: int
    header: list[str]
    #: The non-blank rows after the header.
    rows: list[Row]


def parse_rows(text: str, delimiter: str) -> Iterator[Row]:
    """Yield the non-blank rows of `text`. Raises `csv.Error`."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    return (Row(reader.line_num, cells) for cells in reader if "".join(cells).strip())


def detect_table(
    text: str, is_header: Callable[[list[str]], bool], *, max_header_rows: int | None = None
) -> Table | None:
    """Find the first row that satisfies `is_header` under one of `DELIMITERS`, and parse with that delimiter.

    Only the header identifies the delimiter, because the cells below it may be punctuated prose. If several
    delimiters match at the same row, the one that yields the most cells wins. Returns None if none of the
    first `max_header_rows` rows is a header. Raises `csv.Error`.
    """
    readers = [parse_rows(text, delimiter) for delimiter in DELIMITERS]
    for row_index, rows in enumerate(islice(zip_longest(*readers), max_header_rows)):
        candidates = [(row.cells, reader) for row, reader in zip(rows, readers, strict=True) if row]
        for cells, reader in sorted(candidates, key=lambda candidate: -len(candidate[0])):
            if is_header(cells):
                return Table(row_index, cells, list(reader))
    return None
