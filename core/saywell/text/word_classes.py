"""The usual parts of speech of common words, as counted by `tagger_training`."""

import functools
from pathlib import Path

DATA_DIRECTORY = Path(__file__).parent / "data"
WORD_CLASSES_PATH = DATA_DIRECTORY / "word_classes.txt"
PROPER_NOUN = "NNP"


@functools.cache
def load_word_classes() -> dict[str, str]:
    """Return each lowercase word's ambiguity class: its most frequent Penn tags, such as "NN|VB"."""
    rows = (line.split() for line in WORD_CLASSES_PATH.read_text(encoding="utf-8").splitlines())
    return {word: word_class for word_class, *words in rows for word in words}


def is_common_word(word: str) -> bool:
    """Return whether `word`, in any case, is frequent and not mainly a proper name."""
    return not load_word_classes().get(word.lower(), PROPER_NOUN).startswith(PROPER_NOUN)
