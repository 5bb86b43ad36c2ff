"""Encoded training recordings, and their disk cache. Encoding is the slowest part of training."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from tqdm import tqdm

from saywell.corpus.utterance import assign_speaker_folds
from saywell.settings import get_cache_directory
from saywell_plugins.models.whisper import LAYERS, REVISION, STATE_WIDTH, EncoderStates

type ExampleKind = Literal["learner", "native", "synthetic", "noise"]

#: Label of a frame that is excluded from the loss.
IGNORE_LABEL = -1
#: Label of a frame that is speech, but whose phone is unknown.
UNKNOWN_SPEECH_LABEL = -2
#: The key in a cache's `index.json` for each scalar field of `TrainingExample`.
_INDEX_KEYS = {
    "kind": "kind",
    "speaker": "speaker",
    "text": "text",
    "source_id": "source",
    "intended_text": "meant",
    "has_inserted_pauses": "halting",
}


@dataclass(frozen=True)
class TrainingExample:
    kind: ExampleKind
    speaker: str
    #: The spoken text, with overrides where the phones are known.
    text: str
    encoded: EncoderStates
    #: (all frames, 2), int8: class index, and whether a vowel has its word's primary stress (0, 1 or ignored).
    labels: np.ndarray
    #: The `Utterance.id` that the example was derived from.
    source_id: str = ""
    #: The text before mispronunciations were injected, if any were.
    intended_text: str = ""
    #: Whether augmentation inserted pauses, so that the fluency is not the speaker's own.
    has_inserted_pauses: bool = False

    @property
    def has_mispronunciations(self) -> bool:
        return self.intended_text not in ("", self.text)


def assign_example_folds(examples: Sequence[TrainingExample], fold_count: int) -> list[int]:
    """Return each example's fold, grouped by speaker and stratified by kind."""
    folds_by_kind = {
        kind: assign_speaker_folds(
            (example.speaker for example in examples if example.kind == kind), fold_count
        )
        for kind in {example.kind for example in examples}
    }
    return [folds_by_kind[example.kind][example.speaker] for example in examples]


def load_or_build_examples[T](
    name: str,
    items: Sequence[T],
    build: Callable[[T, np.random.Generator], Iterable[TrainingExample]],
    *,
    cache_key: object,
) -> list[TrainingExample]:
    """Return the examples that `build` yields for all `items`, from the cache if they are in it.

    `name` identifies the cache entry and seeds one generator per item. The `repr` of `cache_key` must cover
    everything else that the examples depend on. States are memory-mapped, in float16.
    """
    digest = hashlib.sha256(repr((REVISION, LAYERS, cache_key)).encode()).hexdigest()[:12]
    directory = get_cache_directory() / "training" / f"{name}-{digest}"
    if not directory.exists():
        staging_directory = directory.with_suffix(".partial")
        shutil.rmtree(staging_directory, ignore_errors=True)
        staging_directory.mkdir(parents=True)
        seeds = np.random.SeedSequence(list(name.encode())).spawn(len(items))
        with ThreadPoolExecutor(os.process_cpu_count()) as pool:
            batches = pool.map(
                lambda item, seed: list(build(item, np.random.default_rng(seed))), items, seeds
            )
            examples = (example for batch in tqdm(batches, name, len(items)) for example in batch)
            _write_examples(staging_directory, examples)
        staging_directory.rename(directory)
    return _read_examples(directory)


def _write_examples(directory: Path, examples: Iterable[TrainingExample]) -> None:
    index, frame_indices, levels, labels = [], [], [], []
    with (directory / "states.f16").open("wb") as states_file:
        for example in examples:
            encoded = example.encoded
            states_file.write(encoded.states.astype(np.float16).tobytes())
            frame_indices.append(encoded.frame_indices)
            levels.append(encoded.levels_db)
            labels.append(example.labels)
            metadata = {key: getattr(example, field) for field, key in _INDEX_KEYS.items()}
            index.append((metadata, len(encoded.frame_indices), len(encoded.levels_db)))
    (directory / "index.json").write_text(json.dumps(index), encoding="utf-8")
    for name, arrays in (("frames", frame_indices), ("levels", levels), ("labels", labels)):
        np.save(directory / name, np.concatenate(arrays))


def _read_examples(directory: Path) -> list[TrainingExample]:
    index = json.loads((directory / "index.json").read_bytes())
    metadata, active_frame_counts, frame_counts = zip(*index, strict=True)
    active_offsets, frame_offsets = np.cumsum(active_frame_counts)[:-1], np.cumsum(frame_counts)[:-1]
    all_states = np.asarray(np.memmap(directory / "states.f16", np.float16, "r")).reshape(-1, STATE_WIDTH)
    encodings = map(
        EncoderStates,
        np.split(all_states, active_offsets),
        np.split(np.load(directory / "frames.npy"), active_offsets),
        np.split(np.load(directory / "levels.npy"), frame_offsets),
        strict=True,
    )
    label_arrays = np.split(np.load(directory / "labels.npy"), frame_offsets)
    return [
        TrainingExample(
            encoded=encoded, labels=labels, **{field: entry[key] for field, key in _INDEX_KEYS.items()}
        )
        for entry, encoded, labels in zip(metadata, encodings, label_arrays, strict=True)
    ]
