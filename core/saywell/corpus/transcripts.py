"""Readers for native corpora that are listed in TSV files: Common Voice, Speech Commands and the rhyme test."""

import csv
from pathlib import Path

from saywell.corpus.utterance import Utterance


def read_common_voice(root: Path, split: str) -> list[Utterance]:
    """Read the `train` or `test` split of `root/transcripts.tsv`. Every fifth speaker, sorted, is in `test`."""
    rows = _read_rows(root / "transcripts.tsv")
    test_speakers = set(sorted({row["speaker"] for row in rows})[4::5])
    return [
        Utterance(row["path"], row["speaker"], root / row["path"], row["text"])
        for row in rows
        if (row["speaker"] in test_speakers) == (split == "test")
    ]


def read_speech_commands(root: Path, split: str) -> list[Utterance]:
    """Read isolated words. The layout and the split are those of `read_common_voice`."""
    return read_common_voice(root, split)


def read_speaker_accents(root: Path) -> dict[str, str]:
    """Return each Common Voice speaker's self-declared accent, such as `us` or `england`."""
    return {row["speaker"]: row["accent"] for row in _read_rows(root / "speakers.tsv")}


def read_rhyme_test(root: Path) -> list[Utterance]:
    """Read isolated words with their minimal-pair partners. The corpus is for testing only."""
    return [
        Utterance(row["path"], row["speaker"], root / row["path"], row["said"], contrast=row["alternative"])
        for row in _read_rows(root / "pairs.tsv")
    ]


def _read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
