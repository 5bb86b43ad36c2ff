"""The common, inoffensive words that feedback may name as what a mispronounced word sounded like."""

import functools
from importlib import resources


@functools.cache
def load_common_words() -> dict[str, str]:
    """Return words by pronunciation. A key is space-separated ARPAbet phones without stress digits."""
    lines = resources.read_text("saywell.curriculum", "data/words.txt").splitlines()
    entries = (line.partition(" ") for line in lines if not line.startswith("#"))
    return {phones: word for word, _, phones in entries}
