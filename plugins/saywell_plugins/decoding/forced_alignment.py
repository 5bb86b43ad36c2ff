"""Forced alignment of a script to phone posteriors, with omitted words and insertions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from saywell.engine.optional_words import restore_optional_words
from saywell.reading import AlignedPhone, AlignedWord, Alignment
from saywell.results import Insertion, InsertionKind
from saywell.text.phones import INDEX, get_stress, strip_stress
from saywell.text.script import Script, Word, remove_optional_words
from saywell_plugins.decoding.graph import ADDED_VOWEL, Costs, compute_emissions, get_phone_emissions
from saywell_plugins.decoding.omission_verification import AttemptPredicate, OmissionVerifier
from saywell_plugins.decoding.optional_speech import remove_optional_segments
from saywell_plugins.decoding.viterbi import Segment, run_beam_search
from saywell_plugins.models.posteriors import Posteriors

_FILLER_PHONE_INDICES = [INDEX[phone] for phone in ("AH", "AA", "AE", "EH", "ER", "M", "N", "HH")]
#: Shorter garbage segments are breaths or clicks, and are not reported.
_MIN_WORD_SECONDS = 0.1
#: A longer added vowel is reported as a filler.
_MAX_ADDED_VOWEL_SECONDS = 0.24


def force_align(
    posteriors: Posteriors, script: Script, costs: Costs, is_attempted: AttemptPredicate | None = None
) -> Alignment:
    """Align `script` to `posteriors`. Skipped words that `is_attempted` accepts are restored to the alignment.

    An optional word gets no phones and causes no insertion, whether or not it was read.
    """
    words, hop_seconds = script.words, posteriors.hop
    emissions = _compute_scaled_emissions(posteriors)
    path = run_beam_search(emissions, words, costs, hop_seconds=hop_seconds)
    if any(word.optional for word in words):
        path, posteriors = remove_optional_segments(path, posteriors, words)
        words, emissions = remove_optional_words(script).words, _compute_scaled_emissions(posteriors)
    if is_attempted:
        verifier = OmissionVerifier(emissions, posteriors.phones, words, costs)
        path = verifier.restore_attempted_words(
            path, _select_word_segments(path, emissions, words), is_attempted
        )
    selected = {segment.word_index: segment for segment in _select_word_segments(path, emissions, words)}
    alignment = Alignment(
        tuple(
            _build_aligned_word(word, selected.get(index), hop_seconds) for index, word in enumerate(words)
        ),
        tuple(_merge_insertions(_find_insertions(path, selected, posteriors))),
    )
    return restore_optional_words(alignment, script)


def _compute_scaled_emissions(posteriors: Posteriors) -> np.ndarray:
    """Scale the emission scores to 20 ms frames, so that `Costs` have the same effect at any frame rate."""
    return compute_emissions(posteriors.probabilities) * np.float32(posteriors.hop / 0.02)


def _select_word_segments(
    path: Sequence[Segment], emissions: np.ndarray, words: Sequence[Word]
) -> list[Segment]:
    """Return the highest-scoring subsequence of word segments whose word indices strictly increase.

    Among repetitions of a word, the one with the highest confidence wins, with a small bias to later ones.
    """
    segments = [segment for segment in path if segment.is_word]
    if all(earlier.word_index < later.word_index for earlier, later in pairwise(segments)):
        return segments
    word_indices = np.array([segment.word_index for segment in segments])
    totals, backpointers = np.zeros(len(segments)), [-1] * len(segments)
    occurrence_counts: Counter[int] = Counter()
    for index, segment in enumerate(segments):
        predecessor_totals = np.where(word_indices[:index] < segment.word_index, totals[:index], 0)
        if predecessor_totals.any():
            backpointers[index] = int(predecessor_totals.argmax())
        occurrence_counts[segment.word_index] += 1
        totals[index] = (
            predecessor_totals.max(initial=0)
            + 0.5
            + _compute_confidence(segment, emissions, words[segment.word_index])
            + 0.05 * occurrence_counts[segment.word_index]
        )
    selected, index = [], int(totals.argmax())
    while index >= 0:
        selected.append(segments[index])
        index = backpointers[index]
    return selected[::-1]


def _compute_confidence(segment: Segment, emissions: np.ndarray, word: Word) -> float:
    """Return the mean over the segment's phones of their peak emission likelihood, in [0, 1]."""
    phones = word.pronunciations[segment.variant].phones
    log_peaks = [
        get_phone_emissions(emissions[start:stop], strip_stress(phones[position])).max()
        for position, start, stop in segment.phone_spans
    ]
    return float(np.exp(log_peaks).mean())


def _build_aligned_word(word: Word, segment: Segment | None, hop_seconds: float) -> AlignedWord:
    if segment is None:
        return AlignedWord(word, word.pronunciations[0], ())
    pronunciation = word.pronunciations[segment.variant]
    phones = tuple(
        AlignedPhone(
            strip_stress(phone), get_stress(phone), span.start * hop_seconds, span.stop * hop_seconds
        )
        for phone, span in zip(pronunciation.phones, segment.phone_spans, strict=True)
    )
    return AlignedWord(word, pronunciation, phones)


def _find_insertions(
    path: Sequence[Segment], selected: dict[int, Segment], posteriors: Posteriors
) -> Iterator[Insertion | None]:
    """Yield insertions in time order, with None as a separator for each phone of a `selected` segment."""
    hop_seconds = posteriors.hop

    def build_insertion(start: int, stop: int, kind: InsertionKind) -> Insertion:
        word_index = next((index for index, segment in selected.items() if segment.stop >= stop), None)
        return Insertion(
            start=round(start * hop_seconds, 3), end=round(stop * hop_seconds, 3), kind=kind, word=word_index
        )

    for segment in path:
        if selected.get(segment.word_index) is segment:
            for position, start, stop in segment.spans:
                if position == ADDED_VOWEL:
                    is_short = (stop - start) * hop_seconds <= _MAX_ADDED_VOWEL_SECONDS
                    yield build_insertion(start, stop, "vowel" if is_short else "filler")
                elif position >= 0:
                    yield None
        elif segment.is_word:
            is_repetition = segment.word_index in selected
            yield build_insertion(segment.start, segment.stop, "repetition" if is_repetition else "word")
        elif segment.is_garbage and segment.frame_count * hop_seconds >= _MIN_WORD_SECONDS:
            phone_mass = posteriors.phones[segment.start : segment.stop, :-1].sum(axis=0)
            is_filler = phone_mass[_FILLER_PHONE_INDICES].sum() > 0.75 * phone_mass.sum()
            yield build_insertion(segment.start, segment.stop, "filler" if is_filler else "word")


def _merge_insertions(insertions: Iterator[Insertion | None]) -> list[Insertion]:
    """Merge adjacent insertions other than added vowels. Merging different kinds gives the kind "word"."""
    merged: list[Insertion] = []
    previous = None
    for current in insertions:
        if (
            previous
            and current
            and current.start - previous.end < _MIN_WORD_SECONDS
            and "vowel" not in (previous.kind, current.kind)
        ):
            kind = previous.kind if previous.kind == current.kind else "word"
            merged[-1] = current.model_copy(update={"start": previous.start, "kind": kind})
        elif current:
            merged.append(current)
        previous = merged[-1] if current else None
    return merged
