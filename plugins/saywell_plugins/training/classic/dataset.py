"""The decoded and augmented training recordings, shared by all classic components in a training run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np
from tqdm import tqdm

from saywell.audio import SAMPLE_RATE, Samples, decode_audio, read_audio_bytes
from saywell.corpus.augmentation import apply_random_channel, perturb_speed
from saywell.corpus.utterance import Utterance, assign_speaker_folds
from saywell.engine import Engine
from saywell.engine.training import TrainingJob
from saywell.errors import Rejection, SaywellError
from saywell.reading import Alignment, Recording

#: The minimum expert score at which a learner's phone counts as correctly pronounced.
MIN_CORRECT_SCORE = 85
_MAX_NATIVE_UTTERANCES = 560
#: These extractors have no weights, so their output stays valid when a component is retrained.
_CACHED_FEATURES = ("energy", "mfcc", "pitch")


@dataclass(frozen=True, eq=False)
class AudioExample:
    utterance: Utterance
    samples: Samples
    is_native: bool
    #: The audio has passed through a simulated room and microphone.
    is_augmented: bool = False
    #: Every fourth learner is held out from the acoustic model, so that the aligner's verifiers train on new speakers.
    is_held_out: bool = False
    _feature_cache: dict[str, Any] = field(default_factory=dict, init=False)

    def create_recording(self, engine: Engine) -> Recording:
        """Return a new `Recording` that already holds `_CACHED_FEATURES`."""
        recording = engine.create_recording(self.samples)
        recording.features.update(self._feature_cache)
        self._feature_cache.update({name: recording.feature(name) for name in _CACHED_FEATURES})
        return recording

    def get_phone_scores(self, alignment: Alignment) -> np.ndarray:
        """Return the expert score of each of `alignment.phones`. A native speaker's phones all score 100."""
        if self.is_native:
            return np.full(len(alignment.phones), 100.0)
        pairs = zip(self.utterance.words, alignment.words, strict=True)
        return np.array([score for labels, word in pairs if word.phones for score in labels.marks])


def load_examples(job: TrainingJob) -> Sequence[AudioExample]:
    """Return learners and natives, each both clean and augmented, so that the channel does not predict the score."""
    if not job.corpus:
        raise SaywellError("training requires learner recordings, but the corpus is empty")
    return _build_examples(tuple(job.corpus), tuple(job.natives))


@lru_cache(maxsize=1)
def _build_examples(
    learner_utterances: tuple[Utterance, ...], native_utterances: tuple[Utterance, ...]
) -> list[AudioExample]:
    rng = np.random.default_rng(0)
    folds = assign_speaker_folds((utterance.speaker for utterance in learner_utterances), 4)
    native_indices = rng.permutation(len(native_utterances))[:_MAX_NATIVE_UTTERANCES]
    learners = [
        replace(example, is_held_out=folds[example.utterance.speaker] == 3)
        for example in _decode_utterances(learner_utterances, is_native=False)
    ]
    natives = list(_decode_utterances([native_utterances[index] for index in native_indices], is_native=True))
    babble_sources = [example.samples for example in (natives or learners)[:60] if example.samples.any()]

    def augment_example(example: AudioExample) -> AudioExample:
        speed_percent = int(rng.choice([90, 100, 110, 120])) if example.is_native else 100
        samples = perturb_speed(example.samples, speed_percent)
        return replace(example, samples=apply_random_channel(samples, babble_sources, rng), is_augmented=True)

    augmented = map(augment_example, tqdm([*learners[::3], *natives[1::2]], "Augmenting"))
    return [*learners, *natives[::2], *augmented]


def _decode_utterances(utterances: Sequence[Utterance], *, is_native: bool) -> Iterator[AudioExample]:
    for utterance in tqdm(utterances, "Decoding", disable=not utterances):
        try:
            yield AudioExample(utterance, decode_audio(read_audio_bytes(utterance.path)).samples, is_native)
        except Rejection as rejection:
            raise SaywellError(f"{utterance.path}: {rejection.message}") from rejection


def cut_excerpts(
    example: AudioExample, alignment: Alignment, rng: np.random.Generator
) -> Iterator[AudioExample]:
    """Split a long native reading at its pauses into learner-length phrases, and occasionally a single word.

    The corpus has no punctuation, so a pause over 0.5 s becomes a full stop, and one over 0.15 s a comma.
    """
    words = alignment.spoken
    starts, ends = [word.phones[0].start for word in words], [word.phones[-1].end for word in words]
    gaps = [*np.subtract(starts[1:], ends[:-1]), 1.0]

    def cut_words(first_index: int, last_index: int) -> AudioExample:
        text = " ".join(
            words[index].word.text + ("." if gaps[index] > 0.5 else "," if gaps[index] > 0.15 else "")
            for index in range(first_index, last_index + 1)
        )
        start = max(starts[first_index] - min(gaps[first_index - 1], 0.3), 0)
        end = ends[last_index] + min(gaps[last_index], 0.3)
        samples = example.samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]
        return replace(example, utterance=replace(example.utterance, text=text), samples=samples)

    phrase_start = 0
    for word_index, gap in enumerate(gaps):
        if gap > 0.15 and word_index - phrase_start >= 2:
            yield cut_words(phrase_start, word_index)
            if rng.random() < 0.2 and len(words[word_index].phones) > 2:
                yield cut_words(word_index, word_index)
            phrase_start = word_index + 1
