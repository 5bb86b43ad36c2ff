"""Turns the gaps that the verifier flagged into insertions: what was added, when, and to which word."""

from collections.abc import Iterator, Sequence

import numpy as np

from saywell.reading import AlignedWord, Alignment
from saywell.results import Insertion, InsertionKind
from saywell.text.phones import PHONES, VOWELS, strip_stress
from saywell_plugins.decoding.ctc_edits import decode_greedily
from saywell_plugins.models.whisper import HOP_SECONDS
from saywell_plugins.phone_features.phrase_edits import PhraseEdits

#: A sequence is named if it beats the best single phone by this log-likelihood ratio. Between words, where
#: a whole word is likely, it needs less.
_MIN_SEQUENCE_GAIN, _MIN_WORD_GAIN = 3.0, 1.0
_EPENTHETIC_VOWELS = (["AH"], ["IH"], ["EH"])
_SONORANTS = VOWELS | {"R", "L", "M", "N", "NG", "W", "Y"}
#: A consonant further than this from any word is a breath or a click.
_MAX_CONSONANT_DISTANCE_SECONDS = 0.16


def describe_insertions(
    edits: PhraseEdits, margins: np.ndarray, alignment: Alignment, word_indices: Sequence[int]
) -> Iterator[tuple[int, Insertion]]:
    """Yield (gap index, insertion) for each gap whose `margins` entry is a positive local maximum.

    `word_indices` has the index in `alignment.words` of each of `edits.words`.
    """
    phone_words = np.repeat(word_indices, [len(word.phones) for word in edits.words]).tolist()
    phones = [phone for word in edits.words for phone in word.phones]
    padded_margins = np.pad(margins, 1, constant_values=-np.inf)
    is_peak = (margins >= 0) & (margins >= padded_margins[:-2]) & (margins > padded_margins[2:])
    for gap in np.flatnonzero(is_peak).tolist():
        previous_word = phone_words[gap - 1] if gap else None
        next_word = phone_words[gap] if gap < len(phones) else None
        is_inside_word = previous_word == next_word
        if not _is_assessable(alignment.words, previous_word, next_word):
            continue
        first_row, stop_row = edits.scores.free_spans[gap]
        if stop_row <= first_row:
            continue
        start, end = float(edits.times[first_row]), float(edits.times[stop_row - 1]) + HOP_SECONDS
        is_between_words = not is_inside_word and None not in (previous_word, next_word)
        heard = _recognise_phones(edits, gap, is_between_words=is_between_words)
        distance_before = start - phones[gap - 1].end if gap else np.inf
        distance_after = phones[gap].start - end if gap < len(phones) else np.inf
        aligned_kinds = {
            other.kind for other in alignment.insertions if other.start < end and start < other.end
        }
        neighbours = [alignment.words[index] for index in (previous_word, next_word) if index is not None]

        kind: InsertionKind
        if not VOWELS.intersection(heard) and not (is_between_words and heard[0] == "DH"):
            if not is_inside_word and min(distance_before, distance_after) > _MAX_CONSONANT_DISTANCE_SECONDS:
                continue
            # Endings are added far more often than onsets.
            is_ending = gap > 0 and distance_before <= max(distance_after, 0) + 0.04
            kind, word_index = "consonant", previous_word if is_ending else next_word
        elif aligned_kinds and not (
            is_between_words and _is_misclassified_word(aligned_kinds, heard, neighbours)
        ):
            continue
        elif is_inside_word or (
            heard in _EPENTHETIC_VOWELS and distance_before < 0.06 and phones[gap - 1].phone not in _SONORANTS
        ):
            kind, word_index = "vowel", previous_word
        else:
            kind, word_index = "word", next_word
        start, end = round(start, 3), round(end, 3)
        yield gap, Insertion(start=start, end=end, kind=kind, word=word_index, heard=" ".join(heard))


def _is_misclassified_word(
    aligned_kinds: set[InsertionKind], heard: list[str], neighbours: Sequence[AlignedWord]
) -> bool:
    """Return whether `heard` is a word, although the aligner took it for a vowel or a repetition."""
    if aligned_kinds == {"repetition"}:
        return not any(
            set(heard)
            <= {strip_stress(phone) for variant in word.word.pronunciations for phone in variant.phones}
            for word in neighbours
        )
    return aligned_kinds == {"vowel"} and heard not in _EPENTHETIC_VOWELS


def _recognise_phones(edits: PhraseEdits, gap: int, *, is_between_words: bool) -> list[str]:
    scores = edits.scores
    best_phone = int(scores.insertions[gap].argmax())
    min_gain = _MIN_WORD_GAIN if is_between_words else _MIN_SEQUENCE_GAIN
    if scores.free_insertions[gap] < scores.insertions[gap, best_phone] + min_gain:
        return [PHONES[best_phone]]
    indices = decode_greedily(edits.log_posteriors[slice(*scores.free_spans[gap])]) or [best_phone]
    return [PHONES[index] for index in indices]


def _is_assessable(words: Sequence[AlignedWord], previous_word: int | None, next_word: int | None) -> bool:
    """Extra sound beside a guessed, optional or omitted word probably belongs to that word."""
    first = previous_word if previous_word is not None else max((next_word or 0) - 1, 0)
    last = next_word if next_word is not None else first + 1
    # The words that fill a gap can also displace the word next to it.
    if any(word.word.wildcard for word in words[max(first - 1, 0) : last + 2]):
        return False
    return all(word.phones and not word.word.guessed for word in words[first : last + 1])
