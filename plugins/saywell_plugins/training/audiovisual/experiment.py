"""Evaluates audio, video and fused phone recognition in white noise, on held-out GRID sentences."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from saywell.corpus.augmentation import add_white_noise
from saywell.engine import Engine
from saywell.text.phones import CONFUSIONS
from saywell_plugins.decoding.phone_recognition import compare_phones, recognise_phones
from saywell_plugins.training.audiovisual.grid import GridClip, load_clips
from saywell_plugins.vision.recognisers import AudioStreamSource, AudiovisualRecogniser

type ResultRow = dict[str, str | float]

#: For each audio source, the labels of its stream alone and fused with video.
_STREAM_LABELS: dict[AudioStreamSource, tuple[str, str]] = {
    "lstm": ("audio", "both"),
    "posteriors": ("default audio", "default audio + video"),
}
#: The fraction of expected phones replaced by a common confusion, and the number of such texts for each clip.
_SUBSTITUTION_RATE, _TEXTS_PER_CLIP = 0.15, 5


def run_experiment(
    recogniser: AudiovisualRecogniser, engine: Engine, corpus_directory: Path, snrs_db: Sequence[float]
) -> list[ResultRow]:
    """Return one row for each speaker group, noise level (clean, then each of `snrs_db`) and stream."""
    groups = {
        "training speaker": load_clips(corpus_directory, "test"),
        "other faces": load_clips(corpus_directory, "others"),
    }
    return [
        {"faces": group, **row}
        for group, clips in groups.items()
        for row in _evaluate_clips(recogniser, engine, clips, snrs_db)
    ]


def _evaluate_clips(
    recogniser: AudiovisualRecogniser, engine: Engine, clips: Sequence[GridClip], snrs_db: Sequence[float]
) -> Iterator[ResultRow]:
    """Every stream is evaluated on the same noise samples and injected substitutions."""
    counts_by_condition: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for clip_index, clip in enumerate(tqdm(clips, desc="Recognising", unit=" clips")):
        spoken = [phone.phone for phone in clip.phones]
        texts = [
            _inject_substitutions(spoken, np.random.default_rng([clip_index, text_index]))
            for text_index in range(_TEXTS_PER_CLIP)
        ]
        video, is_visible = recogniser.compute_video_stream(clip.track, clip.samples)
        for snr_db in (None, *snrs_db):
            if snr_db is None:
                noise_label, samples = "clean", clip.samples
            else:
                noise_label = f"{snr_db:g} dB"
                samples = add_white_noise(clip.samples, snr_db, np.random.default_rng(clip_index))
            streams = {"video": video}
            for source, (audio_label, fused_label) in _STREAM_LABELS.items():
                audio = recogniser.compute_audio_stream(engine.create_recording(samples), source)
                streams[audio_label] = audio
                streams[fused_label] = recogniser.fuse_streams(audio, video, is_visible, samples, source)[0]
            for label, stream in streams.items():
                counts_by_condition[noise_label, label] += _count_outcomes(
                    recognise_phones(stream), spoken, texts
                )
    for (noise_label, label), counts in counts_by_condition.items():
        recall = 100 * counts["true_positives"] / max(counts["positives"], 1)
        false_positive_rate = 100 * counts["false_positives"] / counts["negatives"]
        yield {
            "noise": noise_label,
            "streams": label,
            "phone_accuracy": round(100 - 100 * counts["errors"] / counts["phones"], 1),
            "errors_caught": round(recall, 1),
            "false_alarms": round(false_positive_rate, 1),
            "detection_accuracy": round((recall + 100 - false_positive_rate) / 2, 1),
            "sentences": len(clips),
        }


def _inject_substitutions(phones: Sequence[str], rng: np.random.Generator) -> list[str]:
    return [
        str(rng.choice(CONFUSIONS[phone])) if rng.random() < _SUBSTITUTION_RATE else phone for phone in phones
    ]


def _count_outcomes(
    recognised: Sequence[str], spoken: Sequence[str], texts: Sequence[Sequence[str]]
) -> Counter[str]:
    """Count recognition errors against `spoken`, and detections of the substitutions in each of `texts`."""
    _, error_count, phone_count = compare_phones(recognised, spoken)
    counts = Counter(errors=error_count, phones=phone_count)
    for text in texts:
        for expected, actual, heard in zip(text, spoken, compare_phones(recognised, text).heard, strict=True):
            is_substituted = expected != actual
            counts["positives" if is_substituted else "negatives"] += 1
            counts["true_positives" if is_substituted else "false_positives"] += heard != expected
    return counts
