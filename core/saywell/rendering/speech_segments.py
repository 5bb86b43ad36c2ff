"""Splits a script into the segments that are synthesized and cached separately."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from saywell.text.script import Word

type Sentence = Sequence[Word]

#: About 7 s of speech. A voice synthesizes a whole segment before any of it can be played.
_MAX_SEGMENT_PHONES = 80
#: A sentence above this length is split if it has a phrase boundary, so that playback starts sooner.
_PREFERRED_SEGMENT_PHONES = 45
_MIN_SEGMENT_PHONES = 12
#: Words that begin a phrase, and so can follow a split that has no punctuation.
_PHRASE_OPENERS = frozenset(
    [
        "and",
        "but",
        "or",
        "because",
        "that",
        "which",
        "who",
        "when",
        "while",
        "where",
        "if",
        "before",
        "after",
        "with",
        "without",
        "in",
        "on",
        "at",
        "for",
        "from",
    ]
)


def split_sentences(words: Sequence[Word]) -> Iterator[Sentence]:
    start = 0
    for end, word in enumerate(words, 1):
        if word.boundary in (".", "?") or end == len(words):
            yield words[start:end]
            start = end


def split_segments(sentence: Sentence) -> Iterator[Sequence[Word]]:
    """Yield consecutive parts of `sentence`. Every part but the last ends with a continuation boundary."""
    while (word_count := _find_split_index(sentence)) < len(sentence):
        yield (*sentence[: word_count - 1], replace(sentence[word_count - 1], boundary=","))
        sentence = sentence[word_count:]
    yield sentence


def _find_split_index(words: Sentence) -> int:
    """Return the word count of the first segment: up to a comma, else a phrase opener, else the limit."""
    offsets = [
        0,
        *accumulate(len(word.pronunciations[0].phones) for word in words[: 2 * _MAX_SEGMENT_PHONES]),
    ]
    total = offsets[-1]
    if total <= _PREFERRED_SEGMENT_PHONES:
        return len(words)
    candidates = [
        index
        for index, offset in enumerate(offsets)
        if _MIN_SEGMENT_PHONES <= offset <= min(_MAX_SEGMENT_PHONES, total - _MIN_SEGMENT_PHONES)
    ]
    if after_commas := [index for index in candidates if words[index - 1].boundary]:
        return after_commas[0]
    if total <= _MAX_SEGMENT_PHONES:
        return len(words)
    before_openers = [index for index in candidates if words[index].text.lower() in _PHRASE_OPENERS]
    return min(
        before_openers or candidates,
        key=lambda index: abs(offsets[index] - _PREFERRED_SEGMENT_PHONES),
        default=1,
    )
