"""Reader for a school's own corpus: a CSV table of audio paths, texts and teachers' scores."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

from saywell.corpus.utterance import UTTERANCE_SCORE_NAMES, Utterance
from saywell.errors import SaywellError
from saywell.utils.delimited import detect_table

_FIELD_BY_HEADING = {
    "audio": "audio", "recording": "audio", "file": "audio", "path": "audio",
    "text": "text", "sentence": "text",
    "speaker": "speaker", "student": "speaker",
    "mark": "overall", "overall": "overall", "score": "overall", "total": "overall",
    "accuracy": "accuracy", "fluency": "fluency", "prosody": "prosody",
}  # fmt: skip
#: Each required field, with its name in error messages.
_REQUIRED_FIELDS = {"audio": "audio", "text": "text", "overall": "mark"}
_NUMBER_PATTERN = r"\d{1,3}(?:[.,]\d+)?(?:[Ee][-+]?\d\d?)?"
_SCORE_PATTERN = re.compile(rf"({_NUMBER_PATTERN})\s*(?:(%)|/\s*({_NUMBER_PATTERN}))?")


def read_csv_corpus(path: Path, out_of: float | None = None) -> list[Utterance]:
    """Read the columns `audio`, `text`, `mark` and, optionally, `speaker`, `accuracy`, `fluency`, `prosody`.

    `out_of` is the maximum for scores written without `%` or `/`. It defaults to 100, but is required if
    no such score exceeds 30. Raises `SaywellError`, naming the line.
    """
    rows = list(_read_rows(path))
    if not rows:
        raise SaywellError(f"{path} has no rows under its header.")
    unscaled_scores = [
        _parse_number(row["overall"]) for _, row in rows if re.fullmatch(_NUMBER_PATTERN, row["overall"])
    ]
    if out_of is None and unscaled_scores and max(unscaled_scores) <= 30:
        raise SaywellError(f"No mark in {path} is over 30. Say what they are out of, as in --out-of 10.")
    utterances = []
    for line_number, row in rows:
        audio_path = path.parent / row["audio"].replace("\\", "/")
        try:
            for name, label in _REQUIRED_FIELDS.items():
                if not row[name]:
                    raise ValueError(f"the {label} is missing")
            if not audio_path.is_file():
                raise ValueError(f"there is no file {str(audio_path)[-300:]}")
            scores = {
                name: _parse_score(row[name], out_of or 100)
                for name in UTTERANCE_SCORE_NAMES
                if row.get(name)
            }
        except (ValueError, OSError) as error:
            raise SaywellError(f"{path}, line {line_number}: {getattr(error, 'strerror', error)}.") from error
        utterance_id = f"{path.stem}-{line_number}"
        speaker = row.get("speaker") or utterance_id
        utterances.append(
            Utterance(utterance_id, speaker, audio_path, row["text"], (), contrast="", **scores)
        )
    return utterances


def _map_headings(cells: Iterable[str]) -> list[str]:
    """Return the field name for each cell, or "" for an unrecognised heading."""
    return [_FIELD_BY_HEADING.get(cell.strip().lower(), "") for cell in cells]


def _read_rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield (line number, cell by field name) for each data row."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        table = detect_table(text, lambda cells: _REQUIRED_FIELDS.keys() <= set(_map_headings(cells)))
    except (UnicodeDecodeError, csv.Error) as error:
        raise SaywellError(f"Cannot read {path} ({error}). Save it as CSV UTF-8.") from error
    if table is None:
        raise SaywellError(f"{path} needs a header row with the columns audio, text and mark.")
    fields = _map_headings(table.header)
    if duplicate := next((name for name in fields if name and fields.count(name) > 1), None):
        raise SaywellError(f"{path} has two columns that mean '{duplicate}'. Remove or rename one.")
    for line_number, raw_cells in table.rows:
        cells = [" ".join(cell.split()) for cell in raw_cells]
        if any(cells[len(fields) :]):
            raise SaywellError(f"{path}, line {line_number}: too many cells. Put quotes around the text.")
        # Skip a closing Markdown fence, and a header repeated by concatenating files.
        if cells != ["```"] and _map_headings(cells) != fields:
            row = dict.fromkeys(fields, "") | dict(zip(fields, cells, strict=False))
            for name in row.keys() & UTTERANCE_SCORE_NAMES:
                # Chinese and Japanese input methods produce full-width digits.
                row[name] = unicodedata.normalize("NFKC", row[name])
            yield line_number, row


def _parse_number(text: str) -> float:
    return float(text.replace(",", "."))


def _parse_score(cell: str, default_maximum: float) -> float:
    """Convert "75", "75%" or "7.5/10" to the 0-100 scale. Raises `ValueError`."""
    match = _SCORE_PATTERN.fullmatch(cell)
    if not match:
        raise ValueError(f"'{cell[:40]}' is not a mark such as 75, 75% or 7.5/10")
    numerator, percent_sign, denominator = match.groups()
    value = _parse_number(numerator)
    maximum = 100 if percent_sign else _parse_number(denominator) if denominator else default_maximum
    if not 0 <= value <= maximum or not maximum:
        raise ValueError(f"'{cell[:40]}' is not between 0 and {maximum:g}")
    return 100 * value / maximum
