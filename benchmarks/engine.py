"""Engine CPU time against PocketSphinx forced alignment: `python -m benchmarks.engine DATA [PRESET...]`."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from saywell import Engine
from saywell.audio import SAMPLE_RATE, encode_audio
from saywell.corpus.librispeech import read_librispeech
from saywell.corpus.speechocean import read_speechocean
from saywell.corpus.utterance import Utterance
from saywell_plugins.training.sphinx_alignment import align_with_sphinx

#: Leading utterances that are excluded from the totals, because they include model loading.
_WARM_UP_COUNT = 3
#: Runs in a subprocess, so that peak memory reflects only one assessment.
_ASSESS_PASSAGE_SCRIPT = """
import json, pathlib, re, sys, time, saywell
engine = saywell.Engine(preset=sys.argv[3])
engine.load_models()
start_time = time.process_time()
result = engine.assess(sys.argv[1], sys.argv[2])
peak_mb = int(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]) / 1024
print(json.dumps([time.process_time() - start_time, result.duration, peak_mb, result.scores.completeness]))
"""


def compare_with_sphinx(title: str, utterances: Sequence[Utterance], engines: dict[str, Engine]) -> None:
    """Print CPU seconds per second of audio.

    Each engine is timed from the file's bytes to JSON. PocketSphinx gets decoded samples and a loaded model.
    """
    names = ["PocketSphinx", *engines]
    cpu_seconds, audio_seconds = np.zeros(len(names)), 0.0
    for index, utterance in enumerate(utterances):
        audio = utterance.path.read_bytes()
        samples = next(iter(engines.values())).load_recording(audio).samples
        timestamps = [time.process_time()]
        if not align_with_sphinx(samples, utterance.text):
            continue  # A word is out of vocabulary, or the alignment failed.
        timestamps.append(time.process_time())
        for engine in engines.values():
            engine.assess(audio, utterance.text).to_json()
            timestamps.append(time.process_time())
        if index >= _WARM_UP_COUNT:
            audio_seconds += len(samples) / SAMPLE_RATE
            cpu_seconds += np.diff(timestamps)
    print(f"{title}, {audio_seconds:.0f} s of audio; CPU seconds for each second:")
    for name, total in zip(names, cpu_seconds, strict=True):
        print(f"  {name:14}{total / audio_seconds:.4f}  ({total / cpu_seconds[0]:.2f} of PocketSphinx)")


def build_passage(engine: Engine, utterances: Sequence[Utterance], max_seconds: float) -> tuple[bytes, str]:
    """Concatenate leading `utterances` up to `max_seconds`, and return the encoded audio and its text."""
    sample_parts, texts = [], []
    for utterance in utterances:
        samples = engine.load_recording(utterance.path).samples
        if sum(map(len, sample_parts)) + len(samples) > max_seconds * SAMPLE_RATE:
            break
        sample_parts.append(samples)
        texts.append(utterance.text)
    return encode_audio(np.concatenate(sample_parts)), ". ".join(texts)


def measure_passages(engine: Engine, utterances: Sequence[Utterance], preset: str) -> None:
    """Print the CPU time and peak memory of assessing passages of 1, 5 and 10 minutes."""
    for minutes in (1, 5, 10):
        audio, text = build_passage(engine, utterances, 60 * minutes)
        with tempfile.NamedTemporaryFile() as file:
            file.write(audio)
            file.flush()
            output = subprocess.check_output(
                [sys.executable, "-c", _ASSESS_PASSAGE_SCRIPT, file.name, text, preset]
            )
        cpu_seconds, audio_seconds, peak_mb, completeness = json.loads(output)
        print(
            f"  {audio_seconds:3.0f} s passage: {cpu_seconds:.2f} CPU s ({cpu_seconds / audio_seconds:.4f}), "
            f"peak {peak_mb:.0f} MB, completeness {completeness}%"
        )


def measure_cold_start(utterance: Utterance, preset: str) -> None:
    """Print the wall-clock time of `saywell assess` in a new process, over five runs."""
    executable = Path(sys.executable).with_name("saywell")
    command = [executable, "assess", utterance.path, utterance.text, "--preset", preset]
    durations = []
    for _ in range(5):
        start_time = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        durations.append(time.perf_counter() - start_time)
    print(
        f"  cold `saywell assess`: median {statistics.median(durations):.2f} s, slowest {max(durations):.2f} s"
    )


def main(data_directory: str, *presets: str) -> None:
    engines = {name: Engine(preset=name) for name in presets or ("default", "classic")}
    learners = read_speechocean(Path(data_directory, "speechocean762"), "test")
    natives = read_librispeech(Path(data_directory, "librispeech"), "test")
    compare_with_sphinx("Learners' sentences", learners[::12], engines)
    compare_with_sphinx("Natives' longer readings", natives[::8], engines)
    for preset, engine in engines.items():
        print(f"{preset}:")
        measure_cold_start(learners[0], preset)
        measure_passages(engine, natives, preset)


if __name__ == "__main__":
    main(*sys.argv[1:])
