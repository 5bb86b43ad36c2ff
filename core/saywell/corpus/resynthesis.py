"""Concatenative resynthesis: new speech, with known phones, cut and joined from one speaker's aligned recordings."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from saywell.audio import SAMPLE_RATE, Samples
from saywell.reading import AlignedPhone, AlignedWord
from saywell.text.phones import INDEX, PHONES, SILENCE, VOWELS, strip_stress

#: Segments start and stop on a grid of this many samples, which is 20 ms.
FRAME_SAMPLES = SAMPLE_RATE // 50

_CROSSFADE_SAMPLES = 160
_DONOR_CANDIDATE_COUNT = 12
#: The phones that are complete in two frames. Others need three to be recognisable.
_SHORT_PHONES = frozenset(INDEX[phone] for phone in ("B", "D", "DH"))


@dataclass(frozen=True, slots=True, eq=False)
class Segment:
    """A phone, or a silence, in a recording."""

    #: A class index; `SILENCE` for none.
    phone: int
    #: The whole recording, or None for digital silence.
    samples: Samples | None
    #: In frames.
    start: int
    stop: int
    is_unstressed: bool = False
    starts_word: bool = False

    @property
    def frame_count(self) -> int:
        return self.stop - self.start


#: Consecutive segments of one recording.
type Run = Sequence[Segment]


class Position(NamedTuple):
    run: Run
    offset: int

    def get_phone(self, step: int = 0) -> int:
        """Return the class `step` segments away, or `SILENCE` outside the run."""
        index = self.offset + step
        return self.run[index].phone if 0 <= index < len(self.run) else SILENCE

    @property
    def segment(self) -> Segment:
        return self.run[self.offset]


class SplicedError(NamedTuple):
    word_index: int
    phone_index: int
    #: The class that was put in; `SILENCE` for a deletion.
    spoken_class: int


def to_frame(seconds: float) -> int:
    return round(seconds * SAMPLE_RATE / FRAME_SAMPLES)


def create_segment(phone: AlignedPhone, samples: Samples, *, starts_word: bool = False) -> Segment:
    return Segment(
        INDEX[phone.phone],
        samples,
        to_frame(phone.start),
        to_frame(phone.end),
        phone.stress == 0,
        starts_word,
    )


def create_run(words: Iterable[AlignedWord], samples: Samples) -> list[Segment]:
    """Return the phones of `words`, without the silences between them."""
    return [create_segment(phone, samples) for word in words for phone in word.phones]


class SegmentBank:
    """One speaker's phones, indexed by class."""

    def __init__(self, runs: Iterable[Run]) -> None:
        self.positions: dict[int, list[Position]] = defaultdict(list)
        for run in runs:
            for offset, segment in enumerate(run):
                if segment.phone != SILENCE and segment.frame_count >= 2:
                    self.positions[segment.phone].append(Position(run, offset))

    def sample_positions(self, phone: int, count: int, rng: np.random.Generator) -> list[Position]:
        positions = self.positions.get(phone, [])
        return [positions[index] for index in rng.integers(len(positions), size=count)] if positions else []

    def select_donor(self, phone: int, target: Position, rng: np.random.Generator) -> Segment | None:
        """Return an instance of `phone` to put at `target`, of similar duration and context, if there is one."""

        def score_donor(donor: Position) -> float:
            duration_ratio = donor.segment.frame_count / max(target.segment.frame_count, 4)
            neighbours = [(target.get_phone(step), donor.get_phone(step)) for step in (-1, 1)]
            similarity = sum(
                (one == other) + ((one < len(VOWELS)) == (other < len(VOWELS))) for one, other in neighbours
            )
            return float(similarity - 2 * abs(np.log(duration_ratio)) - 2 * donor.segment.is_unstressed)

        min_frames = 2 if phone in _SHORT_PHONES else 3
        candidates = self.sample_positions(phone, _DONOR_CANDIDATE_COUNT, rng)
        donors = [donor for donor in candidates if donor.segment.frame_count >= min_frames]
        return max(donors, key=score_donor).segment if donors else None

    def edit_segment(
        self, target: Position, spoken_class: int, rng: np.random.Generator
    ) -> list[Segment] | None:
        """Return what replaces `target` to make it `spoken_class`, or None if that error cannot be made audibly."""
        neighbours = {target.get_phone(-1), target.get_phone(1)} - {SILENCE}
        if spoken_class == SILENCE:
            is_audible = PHONES[target.segment.phone] not in VOWELS and target.segment.phone not in neighbours
            return [] if is_audible else None
        donor = None if spoken_class in neighbours else self.select_donor(spoken_class, target, rng)
        return [donor] if donor else None


def concatenate_segments(segments: Sequence[Segment]) -> Samples:
    """Join `segments` with crossfades. Segments that were adjacent in their recording are restored exactly."""
    half_fade = _CROSSFADE_SAMPLES // 2
    ramp = np.linspace(0, 1, _CROSSFADE_SAMPLES, dtype=np.float32)
    output = np.zeros(
        sum(segment.frame_count for segment in segments) * FRAME_SAMPLES + 2 * half_fade, np.float32
    )
    position = 0
    for segment in segments:
        sample_count = segment.frame_count * FRAME_SAMPLES
        if segment.samples is not None and sample_count > 0:
            first = segment.start * FRAME_SAMPLES - half_fade
            source = segment.samples[max(first, 0) : segment.stop * FRAME_SAMPLES + half_fade]
            piece = np.zeros(sample_count + 2 * half_fade, np.float32)
            piece[max(-first, 0) :][: len(source)] = source
            piece[:_CROSSFADE_SAMPLES] *= ramp
            piece[-_CROSSFADE_SAMPLES:] *= ramp[::-1]
            output[position : position + len(piece)] += piece
        position += sample_count
    return output[half_fade:-half_fade]


def splice_errors(
    samples: Samples,
    words: Sequence[AlignedWord],
    is_editable: Sequence[bool],
    bank: SegmentBank,
    error_rates: np.ndarray,
    rng: np.random.Generator,
) -> tuple[Samples, list[SplicedError]]:
    """Put at most one error into each editable word of a recording, and return it with the errors.

    `error_rates` (39, 40) gives the probability of each substitution and deletion.
    """
    run, segments, errors = create_run(words, samples), [], []
    copied_until = offset = 0
    for word_index, word in enumerate(words):
        for phone_index, spoken_class in (
            _sample_errors(word, error_rates, rng) if is_editable[word_index] else ()
        ):
            target = Position(run, offset + phone_index)
            if (replacement := bank.edit_segment(target, spoken_class, rng)) is not None:
                segments += [Segment(SILENCE, samples, copied_until, target.segment.start), *replacement]
                copied_until = target.segment.stop
                errors.append(SplicedError(word_index, phone_index, spoken_class))
                break
        offset += len(word.phones)
    segments.append(Segment(SILENCE, samples, copied_until, max(len(samples) // FRAME_SAMPLES, copied_until)))
    return concatenate_segments(segments), errors


def _sample_errors(
    word: AlignedWord, error_rates: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[int, int]]:
    """Yield (phone index, spoken class), in random order. Errors that give an accepted pronunciation are skipped."""
    phones = [phone.phone for phone in word.phones]
    accepted = [[strip_stress(phone) for phone in variant.phones] for variant in word.word.pronunciations]
    for index in rng.permutation(len(phones)).tolist():
        rates = error_rates[INDEX[phones[index]]]
        if rng.random() < rates.sum():
            spoken_class = int(rng.choice(len(rates), p=rates / rates.sum()))
            if [
                *phones[:index],
                *PHONES[spoken_class : spoken_class + 1],
                *phones[index + 1 :],
            ] not in accepted:
                yield index, spoken_class
