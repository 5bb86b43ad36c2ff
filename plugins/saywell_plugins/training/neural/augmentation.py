"""Audio augmentation: excerpts, speed perturbation, simulated channels and non-speech sounds.

Learners and natives get the same channels, so that the channel does not predict a speaker's proficiency.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from saywell.audio import SAMPLE_RATE, Samples
from saywell.corpus.augmentation import apply_random_channel, generate_coloured_noise, perturb_speed
from saywell.engine import Engine
from saywell.text.phones import SILENCE
from saywell_plugins.dsp.logmel import FRAME_SAMPLES
from saywell_plugins.models.whisper import HOP_SECONDS
from saywell_plugins.training.neural.examples import IGNORE_LABEL, TrainingExample
from saywell_plugins.training.neural.splicing import AlignedExample

_SILENCE_LABEL = np.array([[SILENCE, IGNORE_LABEL]], np.int8)


@dataclass(frozen=True)
class AudioAugmenter:
    engine: Engine
    #: Speech that is mixed into background babble.
    babble_sources: Sequence[Samples]

    def augment_example(
        self,
        example: TrainingExample,
        samples: Samples,
        rng: np.random.Generator,
        *,
        speed_range: tuple[int, int],
        clean_probability: float = 0,
    ) -> TrainingExample:
        """Perturb and encode `samples`, and resample `example.labels`, which must match them.

        The speed is drawn from `speed_range`, in percent. A random channel is applied, except with
        `clean_probability`.
        """
        speed_percent = int(rng.integers(*speed_range, endpoint=True))
        samples = perturb_speed(samples, speed_percent)
        if rng.random() >= clean_probability:
            samples = apply_random_channel(samples, self.babble_sources, rng)
        encoded = self.engine.create_recording(samples).feature("whisper")
        source_frames = ((np.arange(len(encoded.levels_db)) + 0.5) * speed_percent / 100).astype(int)
        return replace(
            example, encoded=encoded, labels=example.labels.take(source_frames, axis=0, mode="clip")
        )

    def cut_excerpts(
        self, source: AlignedExample, rng: np.random.Generator, *, mispronounced_only: bool = False
    ) -> Iterator[TrainingExample]:
        """Cut a long native utterance into augmented words and short sentences, the lengths that students read.

        With `mispronounced_only`, excerpts that contain no spliced substitution are dropped.
        """
        words = source.alignment.words
        pause_seconds = [
            following.phones[0].start - word.phones[-1].end if word.phones and following.phones else 0
            for word, following in pairwise(words)
        ] + [1.0]
        start = 0
        while start < len(words):
            min_words, max_words = (1, 2) if rng.random() < 0.25 else (3, int(rng.integers(5, 16)))
            stops = range(min(start + min_words, len(words)), min(start + max_words, len(words)) + 1)
            stop = max(stops, key=lambda end: min(pause_seconds[end - 1], 0.2) + 0.001 * end)
            text, intended_text = source.format_texts(range(start, stop))
            excerpt_words, start = words[start:stop], stop
            if (
                (mispronounced_only and not intended_text)
                or not all(word.phones for word in excerpt_words)
                or excerpt_words[-1].phones[-1].end - excerpt_words[0].phones[0].start < 0.3
            ):
                continue
            allow_pauses = len(excerpt_words) > 2 and rng.random() < 0.2
            cut_times = [
                word.phones[0].start
                for index, word in enumerate(excerpt_words)
                if not index or (allow_pauses and rng.random() < 0.3)
            ]
            boundaries = [
                round(time / HOP_SECONDS) for time in (*cut_times, excerpt_words[-1].phones[-1].end)
            ]
            samples, labels = _join_with_silence(source.samples, source.example.labels, boundaries, rng)
            excerpt = replace(
                source.example,
                text=text,
                intended_text=intended_text,
                labels=labels,
                has_inserted_pauses=len(cut_times) > 1,
            )
            clean_probability = 0.5 if source.intended_phones else 0.12
            yield self.augment_example(
                excerpt, samples, rng, speed_range=(84, 124), clean_probability=clean_probability
            )

    def synthesise_non_speech(self, template: TrainingExample, rng: np.random.Generator) -> TrainingExample:
        """Return 1 to 4 seconds of noise, tones, impulses or melody, labelled as silence."""
        length = int(rng.uniform(1, 4) * SAMPLE_RATE)
        samples = np.zeros(length, np.float32)
        for _ in range(rng.choice([1, 1, 3, 8, 20])):
            onset = int(rng.integers(length // 2) if rng.random() < 0.4 else rng.integers(length))
            onset = onset if samples.any() else 0
            times = np.arange(length - onset, dtype=np.float32) / SAMPLE_RATE
            event = (
                generate_coloured_noise(len(times), rng)
                if rng.random() < 0.35
                else _generate_tone(times, rng)
            )
            samples[onset:] += event / (event.std() + 1e-9) * np.exp(-times * rng.choice([0, 2, 8, 40]))
        speaker = f"noise{rng.integers(100)}"
        example = replace(
            template, kind="noise", speaker=speaker, text="", labels=_SILENCE_LABEL, source_id=""
        )
        return self.augment_example(example, samples, rng, speed_range=(100, 100), clean_probability=0.5)


def _generate_tone(times: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a random harmonic tone at `times` (seconds), optionally with a pitch glide and vibrato."""
    glide = rng.choice([0, 0, rng.uniform(-0.3, 1)]) * times**2
    time_warp = glide + rng.choice([0, 5e-4]) * np.sin(35 * times)
    f0_hz, rolloff = 80 * 2 ** rng.uniform(0, 5), rng.uniform(0.5, 2)
    harmonics = np.arange(1, min(int(rng.choice([1, 3, 12])), int(7000 // f0_hz)) + 1)[:, None]
    return (np.sin(2 * np.pi * f0_hz * harmonics * (times + time_warp)) / harmonics**rolloff).sum(axis=0)


def _join_with_silence(
    samples: Samples, labels: np.ndarray, boundaries: Sequence[int], rng: np.random.Generator
) -> tuple[Samples, np.ndarray]:
    """Return the samples and labels between consecutive frame `boundaries`, with random silence at each boundary."""
    sample_parts, label_parts = [], []
    fade_in = np.linspace(0, 1, 80, dtype=np.float32)
    for index, start in enumerate(boundaries):
        is_interior = 0 < index < len(boundaries) - 1
        silence_frames = int(rng.integers(8, 60) if is_interior else rng.integers(1, 22))
        sample_parts.append(np.zeros(silence_frames * FRAME_SAMPLES, np.float32))
        label_parts.append(_SILENCE_LABEL.repeat(silence_frames, axis=0))
        if index + 1 < len(boundaries):
            stop = boundaries[index + 1]
            segment = samples[start * FRAME_SAMPLES : stop * FRAME_SAMPLES].copy()
            segment[: len(fade_in)] *= fade_in
            segment[-len(fade_in) :] *= fade_in[::-1]
            sample_parts.append(segment)
            label_parts.append(labels[start:stop])
    return np.concatenate(sample_parts), np.concatenate(label_parts)
