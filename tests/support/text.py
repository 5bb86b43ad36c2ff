"""Fixtures and helpers for tests of the text front end and the lexicons."""

import pytest

from saywell.text.phones import strip_stress


def parse_word_table(table):
    """Parse `word PHONES; word PHONES` into (word, phones) test cases."""
    return [tuple(row.strip().split(" ", 1)) for row in table.split(";")]


@pytest.fixture(scope="session")
def parse_word(engine):
    """A function that parses a text and returns its word in [brackets], or its first word."""

    def parse_marked_word(text, **options):
        offset = max(text.find("["), 0)
        script = engine.parse_text(text.replace("[", "").replace("]", ""), **options)
        return next(word for word in script.words if word.span[0] == offset)

    return parse_marked_word


@pytest.fixture(scope="session")
def list_pronunciations(parse_word):
    """Like `parse_word`, but returns the word's pronunciations as phone strings without stress digits."""
    return lambda text, **options: [
        " ".join(map(strip_stress, pronunciation.phones))
        for pronunciation in parse_word(text, **options).pronunciations
    ]
