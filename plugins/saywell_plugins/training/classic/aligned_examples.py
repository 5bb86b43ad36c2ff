"""The training recordings, force-aligned by the selected pipeline's aligner."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from tqdm import tqdm

from saywell.engine import Engine
from saywell.engine.training import TrainingJob
from saywell.errors import Rejection, SaywellError
from saywell.reading import Reading
from saywell_plugins.training.classic.dataset import AudioExample, cut_excerpts, load_examples

#: The utterance score assigned to native speakers, who have no expert scores. The best learners score 90-100.
_NATIVE_SCORE = 96.0
#: Other features, such as the neural posteriors, are large and are not needed after alignment.
_RETAINED_FEATURES = ("energy", "mfcc", "pitch", "mfcc-normalised", "gmm")
#: Holds at most one entry.
_alignment_cache: dict[object, list[AlignedExample]] = {}


@dataclass(frozen=True, eq=False)
class AlignedExample:
    audio: AudioExample
    reading: Reading

    @cached_property
    def phone_scores(self) -> np.ndarray:
        """The expert score of each aligned phone."""
        return self.audio.get_phone_scores(self.reading.alignment)

    @property
    def speaker(self) -> str:
        """An identifier that is unique across the learner and native corpora."""
        return ("native " if self.audio.is_native else "") + self.audio.utterance.speaker

    def get_utterance_score(self, aspect: str) -> float:
        """Return the expert score for `aspect`: "overall", "accuracy", "fluency" or "prosody"."""
        return _NATIVE_SCORE if self.audio.is_native else float(getattr(self.audio.utterance, aspect))


def load_aligned_examples(job: TrainingJob) -> Sequence[AlignedExample]:
    """Alignment dominates training time, so the result is cached until the audio, weights or options change."""
    engine, examples = job.engine, load_examples(job)
    registry, names = engine.registry, (engine.pipeline.aligner, "mfcc-normalised", "gmm")
    key = (
        *((name, registry.get_version(name), registry.get_component(name).options) for name in names),
        *examples,
    )
    if key not in _alignment_cache:
        _alignment_cache.clear()
        _alignment_cache[key] = list(align_examples(engine, examples))
    if not _alignment_cache[key]:
        raise SaywellError(f"none of the {len(examples)} recordings could be aligned with its text")
    return _alignment_cache[key]


def align_examples(engine: Engine, examples: Sequence[AudioExample]) -> Iterator[AlignedExample]:
    """Skip rejected recordings. Natives are cut into excerpts, so that duration does not identify them."""
    rng = np.random.default_rng(0)
    for example in tqdm(examples, "Aligning"):
        aligned = _align_example(engine, example)
        if aligned and example.is_native:
            excerpts = cut_excerpts(example, aligned.reading.alignment, rng)
            yield from filter(None, (_align_example(engine, excerpt) for excerpt in excerpts))
        elif aligned:
            yield aligned


def _align_example(engine: Engine, example: AudioExample) -> AlignedExample | None:
    try:
        recording = example.create_recording(engine)
        reading = engine.align_recording(recording, engine.parse_text(example.utterance.given_text))
    except Rejection:
        return None
    features = reading.recording.features
    reading.recording.features = {name: features[name] for name in _RETAINED_FEATURES if name in features}
    if "gmm" in features:
        reading.recording.features["gmm"] = replace(features["gmm"])  # The copy drops the cached posteriors.
    return AlignedExample(example, reading)


def select_reference_examples(examples: Sequence[AlignedExample]) -> list[AlignedExample]:
    """Return the unaugmented natives or, if there are none, the third of the learners with the best prosody."""
    clean = [example for example in examples if not example.audio.is_augmented]
    if natives := [example for example in clean if example.audio.is_native]:
        return natives
    return sorted(clean, key=lambda example: -example.get_utterance_score("prosody"))[: len(clean) // 3 + 1]
