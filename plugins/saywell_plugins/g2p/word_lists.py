"""Loads the pronunciation lists in `data/`."""

import functools
from pathlib import Path


@functools.cache
def load_word_list(name: str) -> dict[str, list[str]]:
    """Parse `data/{name}.txt`, whose lines are `word PHONES, PHONES, ...`, into pronunciations by word."""
    text = (Path(__file__).parent / "data" / f"{name}.txt").read_text(encoding="utf-8")
    rows = (line.partition(" ") for line in text.splitlines() if line and not line.startswith("#"))
    return {word: pronunciations.split(", ") for word, _, pronunciations in rows}
