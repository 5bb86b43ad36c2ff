"""Optional words (speaker labels, list numbers, directions, gaps) in an alignment: no phones and no insertions."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf
from typing import NamedTuple

from saywell.reading import AlignedWord, Alignment
from saywell.results import Insertion, Seconds
from saywell.text.script import Script, Word

#: Upper bounds on the time needed to fill a gap, and to say one phone of any other optional word.
_MAX_WILDCARD_SECONDS, _MAX_PHONE_SECONDS = 4.0, 0.3


class OptionalInterval(NamedTuple):
    """The time between two consecutive spoken words that have optional `words` between them in the script."""

    #: 0 before the first spoken word.
    start: Seconds
    #: Infinite after the last spoken word.
    end: Seconds
    words: tuple[Word, ...]

    @property
    def max_speech_seconds(self) -> Seconds:
        """The duration of speech that reading `words` can account for."""
        return sum(
            _MAX_WILDCARD_SECONDS
            if word.wildcard
            else _MAX_PHONE_SECONDS * (len(word.pronunciations[0].phones) + 2)
            for word in self.words
        )


def find_optional_intervals(alignment: Alignment) -> Iterator[OptionalInterval]:
    """Yield the intervals in which optional words may have been read. They are neither pauses nor speaking time."""
    start = 0.0
    pending_words: list[Word] = []
    for word in alignment.words:
        if word.word.optional:
            pending_words.append(word.word)
        elif word.phones:
            if pending_words:
                yield OptionalInterval(start, word.phones[0].start, tuple(pending_words))
            start, pending_words = word.phones[-1].end, []
    if pending_words:
        yield OptionalInterval(start, inf, tuple(pending_words))


def restore_optional_words(alignment: Alignment, script: Script) -> Alignment:
    """Convert an alignment of `remove_optional_words(script)` to one of `script`.

    The optional words get no phones, and the insertions that reading them explains are dropped.
    """
    required_indexes = [index for index, word in enumerate(script.words) if not word.optional]
    if len(required_indexes) == len(script.words):
        return alignment
    words = [AlignedWord(word, word.pronunciations[0], ()) for word in script.words]
    for index, word in zip(required_indexes, alignment.words, strict=True):
        words[index] = AlignedWord(script.words[index], word.pronunciation, word.phones)
    explained = {
        id(insertion)
        for interval in find_optional_intervals(Alignment(tuple(words)))
        for insertion in _find_explained_insertions(interval, alignment.insertions)
    }
    script_indexes: dict[int | None, int] = dict(enumerate(required_indexes))
    insertions = tuple(
        insertion.model_copy(update={"word": script_indexes.get(insertion.word)})
        for insertion in alignment.insertions
        if id(insertion) not in explained
    )
    return replace(alignment, words=tuple(words), insertions=insertions)


def _find_explained_insertions(
    interval: OptionalInterval, insertions: tuple[Insertion, ...]
) -> Iterator[Insertion]:
    # The words that fill a gap can sound like anything, including the script's own words.
    has_wildcard = any(word.wildcard for word in interval.words)
    remaining_seconds = interval.max_speech_seconds
    for insertion in insertions:
        is_inside = interval.start <= (insertion.start + insertion.end) / 2 <= interval.end
        if is_inside and (has_wildcard or insertion.kind == "word"):
            remaining_seconds -= insertion.end - insertion.start
            if remaining_seconds >= 0:
                yield insertion
