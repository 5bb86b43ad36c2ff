"""Draws excerpts of native speech in which the word does not predict the sound.

A model that hears only real words learns to hear the word that was meant. So besides plain excerpts there are random
walks, which jump in the middle of a phone to the same phone elsewhere and so keep every transition natural, and
splices, which put a usual confusion into a real word.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from saywell.audio import Samples
from saywell.corpus.resynthesis import (
    FRAME_SAMPLES,
    Position,
    Run,
    Segment,
    SegmentBank,
    concatenate_segments,
    create_segment,
    to_frame,
)
from saywell.reading import Alignment
from saywell.text.learner_errors import get_error_matrix
from saywell.text.phones import CONFUSIONS, INDEX, SILENCE

type ExcerptMode = Literal["plain", "walk", "spliced"]

#: The frames of silence that the encoder keeps on each side of a sound.
_MARGIN_FRAMES = 12
_JUMP_PROBABILITY = 0.3
_REDUCED_VOWELS = frozenset(INDEX[phone] for phone in ("AH", "IH", "ER"))


class Excerpt(NamedTuple):
    samples: Samples
    #: (frames,): class indices.
    frame_labels: np.ndarray
    phones: list[int]


@cache
def get_confusion_weights() -> np.ndarray:
    """Return sampling weights (39, 40): learners' rates, flattened and in both directions, and usual confusions."""
    weights = np.sqrt(get_error_matrix())
    weights[:, :SILENCE] += weights[:, :SILENCE].T / 2
    for phone, confusions in CONFUSIONS.items():
        weights[INDEX[phone], [INDEX[confusion] for confusion in confusions]] += 0.05
    return np.asarray(weights)


def split_runs(samples: Samples, alignment: Alignment, is_usable: Sequence[bool]) -> list[Run]:
    """Return the stretches of consecutive usable words, with the silences in and around them."""
    runs: list[list[Segment]] = [[]]
    insertions = [(to_frame(insertion.start), to_frame(insertion.end)) for insertion in alignment.insertions]

    def is_free(start: int, stop: int) -> bool:
        return not any(first < stop and start < last for first, last in insertions)

    def create_silence(start: int, stop: int) -> list[Segment]:
        return [Segment(SILENCE, samples, start, stop)] if start < stop and is_free(start, stop) else []

    def close_run(next_start: int) -> None:
        if runs[-1]:
            stop = runs[-1][-1].stop
            runs[-1] += create_silence(stop, min(next_start, stop + _MARGIN_FRAMES))
            runs.append([])

    previous_stop = 0
    for word, usable in zip(alignment.spoken, is_usable, strict=True):
        segments = [
            create_segment(phone, samples, starts_word=not index) for index, phone in enumerate(word.phones)
        ]
        if usable and is_free(segments[0].start, segments[-1].stop):
            for segment in segments:
                if segment.start - previous_stop > 2 * _MARGIN_FRAMES or not is_free(
                    previous_stop, segment.start
                ):
                    close_run(segment.start)
                silence_start = (
                    previous_stop if runs[-1] else max(previous_stop, segment.start - _MARGIN_FRAMES)
                )
                runs[-1] += [*create_silence(silence_start, segment.start), segment]
                previous_stop = segment.stop
        else:
            close_run(segments[0].start)
            previous_stop = segments[-1].stop
    close_run(len(samples) // FRAME_SAMPLES)
    return [run for run in runs if sum(segment.phone != SILENCE for segment in run) >= 2]


class ExcerptSampler:
    """Draws from one corpus."""

    def __init__(self, speaker_runs: Sequence[tuple[str, Run]]) -> None:
        runs_by_speaker = defaultdict(list)
        for speaker, run in speaker_runs:
            runs_by_speaker[speaker].append(run)
        banks = {speaker: SegmentBank(runs) for speaker, runs in runs_by_speaker.items()}
        self._starts = [
            (banks[speaker], Position(run, offset))
            for speaker, run in speaker_runs
            for offset, segment in enumerate(run)
            if segment.starts_word and (len(run) - offset >= 8 or offset <= 1)
        ]

    def draw_excerpt(self, mode: ExcerptMode, frame_count: int, rng: np.random.Generator) -> Excerpt:
        """Return about `frame_count` frames of one speaker, ending at a word boundary if one is near."""
        bank, start = self._starts[rng.integers(len(self._starts))]
        groups = list(_traverse_segments(bank, start, mode, frame_count, rng))
        segments = [segment for group in groups for segment in group]
        if start.offset and start.get_phone(-1) == SILENCE:
            silence = start.run[start.offset - 1]
            segments.insert(0, replace(silence, start=max(silence.start, silence.stop - _MARGIN_FRAMES)))
        else:
            segments.insert(0, _create_gap(rng))
        if segments[-1].phone != SILENCE:
            segments.append(_create_gap(rng))
        return Excerpt(
            concatenate_segments(segments),
            np.repeat([segment.phone for segment in segments], [segment.frame_count for segment in segments]),
            [group[0].phone for group in groups if group and group[0].phone != SILENCE],
        )


def _create_gap(rng: np.random.Generator) -> Segment:
    return Segment(SILENCE, None, 0, int(rng.integers(1, _MARGIN_FRAMES + 1)))


def _traverse_segments(
    bank: SegmentBank, position: Position, mode: ExcerptMode, frame_count: int, rng: np.random.Generator
) -> Iterator[list[Segment]]:
    """Yield the segments of each phone or silence: two halves after a jump, and none for a deletion."""
    total_frames = 0
    while True:
        if position.offset == len(position.run):
            if total_frames > 0.6 * frame_count or frame_count < 30 or not bank.positions:
                return
            position = Position(
                bank.sample_positions(int(rng.choice(list(bank.positions))), 1, rng)[0].run, 0
            )
            yield [_create_gap(rng)]
        segment = position.segment
        if total_frames >= frame_count and (segment.starts_word or total_frames > frame_count + 25):
            return
        if segment.phone == SILENCE:
            yield [segment]
        elif mode == "walk" and segment.frame_count >= 2 and rng.random() < _JUMP_PROBABILITY:
            position = _select_jump(bank, position, rng)
            target = position.segment
            yield [
                replace(segment, stop=(segment.start + segment.stop + 1) // 2),
                replace(target, start=(target.start + target.stop) // 2),
            ]
        else:
            yield _splice_segment(bank, position, rng) if mode == "spliced" else [segment]
        total_frames += segment.frame_count
        position = Position(position.run, position.offset + 1)


def _select_jump(bank: SegmentBank, source: Position, rng: np.random.Generator) -> Position:
    """Return another instance of the same phone, with a similar stress and duration and something after it."""

    def compute_cost(target: Position) -> float:
        return float(
            3 * (target.segment.is_unstressed != source.segment.is_unstressed)
            + abs(np.log(target.segment.frame_count / source.segment.frame_count))
            + 5 * (target.segment is source.segment)
            + (target.offset > len(target.run) - 3)
        )

    return min(bank.sample_positions(source.segment.phone, 4, rng), key=compute_cost)


def _splice_segment(bank: SegmentBank, position: Position, rng: np.random.Generator) -> list[Segment]:
    segment = position.segment
    weights = get_confusion_weights()[segment.phone]
    if (segment.is_unstressed and segment.phone in _REDUCED_VOWELS) or rng.random() >= 0.4 * weights.sum():
        return [segment]
    # Some get the same phone from elsewhere, so that a join does not itself mean an error.
    spoken_class = (
        int(rng.choice(len(weights), p=weights / weights.sum())) if rng.random() < 0.85 else segment.phone
    )
    replacement = bank.edit_segment(position, spoken_class, rng)
    return [segment] if replacement is None else replacement
