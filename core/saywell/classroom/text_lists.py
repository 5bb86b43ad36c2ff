"""Reads item texts from a teacher's pasted text or uploaded file.

An upload becomes a `TextTable`. Its suggestions are only the initial selection of a form that shows every cell.
"""

import csv
import io
import re
import zipfile
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import PurePath

from saywell.classroom.errors import ClassroomError
from saywell.store.classroom.assignment_config import MAX_ITEMS
from saywell.utils.delimited import parse_rows

MAX_BYTES = 10 << 20
#: Maps the name of a delimiter to its character. No text contains the one of "none".
DELIMITERS = {"tab": "\t", "semicolon": ";", "comma": ",", "none": "\x1f"}
_MAX_CHARACTERS, _MAX_ROWS, _MAX_COLUMNS = 200_000, 500, 30
_MAX_UNCOMPRESSED_BYTES = 50 << 20
_LIST_MARKER = re.compile(r"^(?:\(?\d{1,3}[.)]|[-*•–])\s+")
_CODE_FENCE = re.compile(r"^```\w*\r?$", re.MULTILINE)
_TEXT_COLUMN_NAME = re.compile(r"(?:text|sentence|word|phrase|passage|item)s?", re.IGNORECASE)
#: A non-empty cell beyond column ZZ or row 9999. The reader allocates the whole rectangle up to it.
_DISTANT_CELL = re.compile(rb"""\br="(?:[A-Z]{3}\d+|[A-Z]+\d{5,})"[^>]*(?<!/)>""")
_TOO_LARGE_MESSAGE = (
    f"The list is too long. Upload one with at most {_MAX_ROWS} rows and {_MAX_COLUMNS} columns."
)


def split_texts(text: str, *, is_passage: bool = False) -> list[str]:
    """Return one item text per line, without list markers; with `is_passage`, a single text.

    Raises `ClassroomError` if there are no texts or too many.
    """
    lines = [" ".join(line.split()) for line in _CODE_FENCE.sub("", text).splitlines() if line.strip()]
    if not lines:
        raise ClassroomError("There is nothing to read yet. Type, paste or upload a text, or pick a lesson.")
    if is_passage:
        return ["\n".join(lines)]
    if len(lines) > MAX_ITEMS:
        raise ClassroomError(f"An assignment can have at most {MAX_ITEMS} texts. Split the list in two.")
    return [_LIST_MARKER.sub("", line) for line in lines]


@dataclass(frozen=True)
class TextTable:
    #: Delimiter-separated values, with CSV quoting.
    content: str
    #: A key of `DELIMITERS`.
    delimiter_name: str

    @cached_property
    def rows(self) -> list[list[str]]:
        """The non-blank rows, padded to equal length. Raises `ClassroomError` if there are none or too many."""
        try:
            rows = list(islice(parse_rows(self.content, DELIMITERS[self.delimiter_name]), _MAX_ROWS + 1))
        except csv.Error as error:
            raise ClassroomError(
                "The table cannot be read. Check it for an unclosed quotation mark."
            ) from error
        if not rows:
            raise ClassroomError("There is nothing to read in that file.")
        column_count = max(index + 1 for row in rows for index, cell in enumerate(row.cells) if cell.strip())
        if len(rows) > _MAX_ROWS or column_count > _MAX_COLUMNS:
            raise ClassroomError(_TOO_LARGE_MESSAGE)
        padding = [""] * column_count
        return [[" ".join(cell.split()) for cell in (row.cells + padding)[:column_count]] for row in rows]

    def suggest_selection(self) -> tuple[range, list[int]]:
        """Return the indexes of the rows below a heading such as "Text" and of its columns; else all with text."""
        # A title may precede the heading of a table. In a single column, any later row is data.
        for row_index, row in enumerate(self.rows[:10]):
            column_indexes = [index for index, cell in enumerate(row) if _TEXT_COLUMN_NAME.fullmatch(cell)]
            is_full_row = sum(map(bool, row)) > 1
            if column_indexes and (is_full_row or row_index == 0):
                return range(row_index + 1, len(self.rows)), column_indexes
            if is_full_row:
                break
        columns = enumerate(zip(*self.rows, strict=True))
        return range(len(self.rows)), [
            index for index, cells in columns if any(map(str.isalpha, "".join(cells)))
        ]

    def select_texts(self, row_indexes: Collection[int], column_indexes: Collection[int]) -> list[str]:
        """Return the non-empty cells of the selected rows and columns, row by row."""
        rows = (row for index, row in enumerate(self.rows) if index in row_indexes)
        return [cell for row in rows for index, cell in enumerate(row) if cell and index in column_indexes]


def read_table(data: bytes, filename: str) -> TextTable:
    """Read a `.xlsx`, `.docx`, `.csv`, `.tsv` or plain text file. Raises `ClassroomError`."""
    if len(data) > MAX_BYTES:
        raise ClassroomError(f"The file is larger than {MAX_BYTES >> 20} MB. Upload a smaller one.")
    suffix = PurePath(filename).suffix.lower()
    if suffix in (".xlsx", ".docx"):
        content = _format_rows(_read_office_file(data, suffix))
    else:
        content = _CODE_FENCE.sub("", _decode_text(data))
    if len(content) > _MAX_CHARACTERS:
        raise ClassroomError(_TOO_LARGE_MESSAGE)
    if suffix in (".csv", ".tsv"):
        content = re.sub(r"\Asep=.\s", "", content)
        return TextTable(content, _suggest_delimiter(content))
    if suffix not in (".xlsx", ".docx"):
        content = _format_rows(line.split("\t") for line in content.splitlines())
    return TextTable(content, "tab")


def _decode_text(data: bytes) -> str:
    from charset_normalizer import from_bytes

    # The texts are English. Among all code pages, a short list is often decoded with the wrong one.
    match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if match is None or "\0" in str(match):
        raise ClassroomError(
            "That file is not a list that Saywell can read. Save it as .xlsx, .docx or .csv."
        )
    return str(match)


def _suggest_delimiter(content: str) -> str:
    """Return the first delimiter that most lines contain. In prose, a comma or semicolon precedes a space."""
    lines = [line for line in re.sub(r'"[^"]*"', '""', content).splitlines() if line.strip()]
    patterns = {"tab": "\t", "semicolon": r";(?! )", "comma": r",(?! |\d{3}\b)"}
    line_counts = {
        name: sum(bool(re.search(pattern, line)) for line in lines) for name, pattern in patterns.items()
    }
    return next((name for name, count in line_counts.items() if count > len(lines) / 2), "none")


def _format_rows(rows: Iterable[Iterable[object]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, delimiter="\t").writerows(rows)
    return buffer.getvalue()


def _read_office_file(data: bytes, suffix: str) -> list[list[str]]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            sheet_names = (name for name in archive.namelist() if "worksheets/" in name)
            is_too_large = sum(
                entry.file_size for entry in archive.infolist()
            ) > _MAX_UNCOMPRESSED_BYTES or any(
                _DISTANT_CELL.search(archive.read(name)) for name in sheet_names
            )
        if not is_too_large:
            return list(_read_workbook(data) if suffix == ".xlsx" else _read_document(data))
    except Exception as error:  # The readers share no exception type.
        raise ClassroomError(
            f"The {suffix} file is damaged or has a password. Save it again, or paste its text."
        ) from error
    raise ClassroomError(_TOO_LARGE_MESSAGE)


def _read_workbook(data: bytes) -> Iterator[list[str]]:
    """Yield the rows of all sheets."""
    from python_calamine import CalamineWorkbook

    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for sheet_name in workbook.sheet_names:
        for row in workbook.get_sheet_by_name(sheet_name, load_merged_cells=False).to_python():
            yield [f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in row]


def _read_document(data: bytes) -> Iterator[list[str]]:
    """Yield each line of a paragraph, and each row of a table, in document order."""
    from docx import Document
    from docx.table import Table

    for block in Document(io.BytesIO(data)).iter_inner_content():
        if isinstance(block, Table):
            yield from ([cell.text for cell in row.cells] for row in block.rows)
        else:
            yield from (line.split("\t") for line in block.text.splitlines())
