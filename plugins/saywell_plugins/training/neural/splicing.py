"""Phone substitutions in real speech, made by splicing in another phone from the same speaker.

The encoder's implicit language model biases "I sink" towards "I think". Recordings in which the acoustics
contradict the word train the frame classifier to rely on the acoustics.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from saywell.audio import Samples
from saywell.reading import AlignedPhone, AlignedWord, Alignment
from saywell.text.phones import INDEX, VOWELS
from saywell_plugins.dsp.logmel import FRAME_SAMPLES
from saywell_plugins.models.whisper import seconds_to_frames
from saywell_plugins.training.mispronunciations import sample_drill_indices, sample_substitute
from saywell_plugins.training.neural.examples import TrainingExample

_CROSSFADE_SAMPLES = 96


@dataclass(frozen=True)
class AlignedExample:
    """A labelled example with its audio and the alignment from which the labels were derived."""

    example: TrainingExample
    samples: Samples
    alignment: Alignment
    #: The original phones of each word that splicing changed, by word index.
    intended_phones: dict[int, tuple[str, ...]]

    def format_texts(self, word_indices: range) -> tuple[str, str]:
        """Return `TrainingExample.text` and `.intended_text` for the words at `word_indices`."""
        spoken_words, intended_words = [], []
        for index in word_indices:
            word = self.alignment.words[index]
            spoken = intended = word.word.text
            if word.word.fixed or index in self.intended_phones:
                spoken += f"{{{' '.join(word.pronunciation.phones)}}}"
                intended += f"{{{' '.join(self.intended_phones.get(index, word.pronunciation.phones))}}}"
            spoken_words.append(spoken)
            intended_words.append(intended)
        return " ".join(spoken_words), " ".join(intended_words) if intended_words != spoken_words else ""


class _PhoneSegment(NamedTuple):
    source: AlignedExample
    #: Frame indices.
    start: int
    stop: int
    previous_phone: str
    next_phone: str

    @property
    def frame_count(self) -> int:
        return self.stop - self.start


def _find_segments(source: AlignedExample) -> dict[AlignedPhone, _PhoneSegment]:
    """Return the phones that can be spliced: labelled, at least three frames long, and not a native's weak vowel."""
    phones = source.alignment.phones
    padded_names = ["", *(phone.phone for phone in phones), ""]
    segments = {}
    for index, phone in enumerate(phones):
        frames = seconds_to_frames(phone.start, phone.end)
        is_reduced = phone.stress == 0 and source.example.kind == "native"
        if frames.stop - frames.start >= 3 and not is_reduced and source.example.labels[frames.start, 0] >= 0:
            segments[phone] = _PhoneSegment(
                source, frames.start, frames.stop, padded_names[index], padded_names[index + 2]
            )
    return segments


class PhoneSplicer:
    """Splices phones among `sources`, which must all be recordings of one speaker."""

    def __init__(self, sources: Sequence[AlignedExample]) -> None:
        self._segments_by_phone: dict[str, list[_PhoneSegment]] = defaultdict(list)
        for source in sources:
            for phone, segment in _find_segments(source).items():
                self._segments_by_phone[phone.phone].append(segment)

    def splice_phones(
        self, source: AlignedExample, rng: np.random.Generator, *, is_drill: bool = False
    ) -> AlignedExample:
        """Return a copy of `source` with one phone replaced in about half of the words. Timing is unchanged.

        With `is_drill`, the replaced phones are those chosen by `sample_drill_indices`.
        """
        samples, labels = source.samples.copy(), source.example.labels.copy()
        words, intended_phones, segments = list(source.alignment.words), {}, _find_segments(source)
        for word_index, word in enumerate(words):
            candidates = [index for index, phone in enumerate(word.phones) if phone in segments]
            if is_drill:
                drill_indices = sample_drill_indices(word.pronunciation.phones, rng)
                candidates = [index for index in drill_indices if index in candidates]
            if not candidates or word.pronunciation.breaks or (not is_drill and rng.random() < 0.45):
                continue
            index = candidates[0] if rng.random() < 0.3 else candidates[rng.integers(len(candidates))]
            original, target = word.phones[index].phone, segments[word.phones[index]]
            # Some splices keep the same phone, so that splice artefacts do not predict an error.
            substitute = (
                sample_substitute(original, rng, confusion_probability=0.9)
                if rng.random() < 0.88
                else original
            )
            if donor := self._select_donor(substitute, target, rng):
                _overwrite_segment(samples, target, donor)
                labels[target.start : target.stop, 0] = INDEX[substitute]
                if substitute != original:
                    words[word_index] = _replace_phone(word, index, substitute)
                    intended_phones[word_index] = word.pronunciation.phones
        return AlignedExample(
            replace(source.example, labels=labels), samples, Alignment(tuple(words)), intended_phones
        )

    def _select_donor(
        self, phone: str, target: _PhoneSegment, rng: np.random.Generator
    ) -> _PhoneSegment | None:
        """Choose a segment of `phone` at least as long as `target`, preferring similar duration and context."""

        def score_donor(donor: _PhoneSegment) -> float:
            pairs = ((donor.previous_phone, target.previous_phone), (donor.next_phone, target.next_phone))
            similarity = sum(
                (first == second) + ((first in VOWELS) == (second in VOWELS)) for first, second in pairs
            )
            return similarity - 3 * np.log(donor.frame_count / target.frame_count) + rng.random()

        candidates = [
            donor for donor in self._segments_by_phone[phone] if donor.frame_count >= target.frame_count
        ]
        return max(candidates[:: len(candidates) // 60 + 1], key=score_donor, default=None)


def _overwrite_segment(samples: Samples, target: _PhoneSegment, donor: _PhoneSegment) -> None:
    """Crossfade `donor` into `samples` at `target`. A longer donor is cut in the middle, keeping onset and release."""
    length, donor_samples = target.frame_count * FRAME_SAMPLES, donor.source.samples
    head = donor_samples[donor.start * FRAME_SAMPLES :][:length]
    tail = donor_samples[: donor.stop * FRAME_SAMPLES][-length:]
    offsets = np.arange(length)
    replacement = head + (tail - head) * np.clip(
        (offsets - length / 2) / (2 * _CROSSFADE_SAMPLES) + 0.5, 0, 1
    )
    region = samples[target.start * FRAME_SAMPLES : target.stop * FRAME_SAMPLES]
    region += (replacement - region) * np.clip(np.minimum(offsets, offsets[::-1]) / _CROSSFADE_SAMPLES, 0, 1)


def _replace_phone(word: AlignedWord, index: int, substitute: str) -> AlignedWord:
    """Return `word` with phone `index` of its pronunciation replaced, keeping the stress digit."""
    phones = list(word.pronunciation.phones)
    phones[index] = phones[index].replace(word.phones[index].phone, substitute)
    return replace(word, pronunciation=replace(word.pronunciation, phones=tuple(phones)))
