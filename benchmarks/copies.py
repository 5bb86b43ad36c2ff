"""Detection and false positive rates of audio fingerprinting: `python -m benchmarks.copies DATA [--tune]`.

With `--tune` it uses the speakers on which `MATCH_THRESHOLD` was chosen; otherwise it uses disjoint ones.
"""

import csv
import random
import sys
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import av
import numpy as np
from scipy.signal import resample_poly

from saywell.audio import SAMPLE_RATE, Samples, decode_audio, encode_audio
from saywell.classroom.fingerprint import MATCH_THRESHOLD, FingerprintQuery, compute_fingerprint
from saywell.corpus.speechocean import read_speechocean

_WORD_COUNT, _CLASS_SIZE, _MAX_COPIES_PER_CLASS, _MAX_COPY_COUNT = 4, 60, 20, 40
_rng = np.random.default_rng(0)


def add_click(samples: Samples) -> Samples:
    prefix = np.zeros(int(1.5 * SAMPLE_RATE), np.float32)
    prefix[:80] = _rng.uniform(-1, 1, 80)
    return np.concatenate([prefix, samples])


def change_speed(samples: Samples, speed: float) -> Samples:
    return resample_poly(samples, 200, round(200 * speed)).astype(np.float32)


def change_tempo(samples: Samples, speed: float) -> Samples:
    """Change the speed and keep the pitch, as a media player does."""
    graph = av.filter.Graph()
    source = graph.add_abuffer(sample_rate=SAMPLE_RATE, format="flt", layout="mono")
    graph.link_nodes(source, graph.add("atempo", str(speed)), graph.add("abuffersink")).configure()
    frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
    frame.sample_rate = SAMPLE_RATE
    graph.push(frame)
    graph.push(None)
    blocks = []
    while True:
        try:
            blocks.append(graph.pull().to_ndarray()[0])
        except av.EOFError:
            return np.concatenate(blocks)


def add_noise(samples: Samples) -> Samples:
    return samples + _rng.normal(0, samples.std() / 10, len(samples)).astype(np.float32)


_EDITS: dict[str, Callable[[Samples], Samples]] = {
    "trimmed and quieter": lambda samples: samples[777:] * 0.4,
    "click 1.5 s before": add_click,
    "speed 1.05": lambda samples: change_speed(samples, 1.05),
    "click, speed 0.9, noise at 20 dB": lambda samples: add_click(add_noise(change_speed(samples, 0.9))),
    "tempo 1.05": lambda samples: change_tempo(samples, 1.05),
}


def list_word_classes(corpus_directory: Path, is_tuning: bool) -> list[list[Path]]:
    """Return, for several Speech Commands words, one recording by each of `_CLASS_SIZE` speakers."""
    paths_by_word: dict[str, dict[str, Path]] = defaultdict(dict)
    with (corpus_directory / "transcripts.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            if zlib.crc32(row["speaker"].encode()) % 2 == is_tuning:
                paths_by_word[row["text"]][row["speaker"]] = corpus_directory / row["path"]
    words = random.Random(is_tuning).sample(sorted(paths_by_word), _WORD_COUNT)
    return [list(paths_by_word[word].values())[:_CLASS_SIZE] for word in words]


def list_sentence_classes(corpus_directory: Path, is_tuning: bool) -> list[list[Path]]:
    """Return speechocean762 readings, one per speaker. The corpus has too few readings of any one sentence."""
    utterances = read_speechocean(corpus_directory, "train" if is_tuning else "test")
    paths = [utterance.path for utterance in utterances]
    return [paths[::20][:_CLASS_SIZE]]


def report_rates(name: str, classes: Sequence[Sequence[Path]]) -> None:
    """Compare each honest reading with the rest of its class, and each Opus-encoded copy with the whole class."""
    honest, copies, start = [], defaultdict(list), time.process_time()
    for paths in classes:
        recordings = [decode_audio(path.read_bytes()).samples for path in paths]
        fingerprints = list(map(compute_fingerprint, recordings))
        for index, samples in enumerate(recordings):
            others = fingerprints[:index] + fingerprints[index + 1 :]
            honest.append(FingerprintQuery(samples).compute_max_similarity(others))
        for samples in recordings[: min(_MAX_COPIES_PER_CLASS, _MAX_COPY_COUNT // len(classes))]:
            for edit_name, edit in _EDITS.items():
                copy = decode_audio(encode_audio(edit(samples), bit_rate=24_000)).samples
                copies[edit_name].append(FingerprintQuery(copy).compute_max_similarity(fingerprints))
    for label, similarities in {"honest": honest, **copies}.items():
        held_count = sum(similarity > MATCH_THRESHOLD for similarity in similarities)
        percentiles = np.percentile(similarities, [0, 5, 50, 99, 100]).round(2)
        print(
            f"{name}, {label}: {held_count} of {len(similarities)} held; percentiles 0/5/50/99/100 {percentiles}"
        )
    print(f"{name}: {time.process_time() - start:.0f} s of CPU time", flush=True)


if __name__ == "__main__":
    data_directory, is_tuning = Path(sys.argv[1]), "--tune" in sys.argv
    report_rates("words", list_word_classes(data_directory / "speech_commands", is_tuning))
    report_rates("sentences", list_sentence_classes(data_directory / "speechocean762", is_tuning))
