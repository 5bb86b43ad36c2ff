"""The phone recogniser's training set: excerpts of native and synthetic speech, augmented and encoded."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from tqdm import tqdm, trange

from saywell.audio import decode_audio, encode_audio
from saywell.corpus.augmentation import perturb_speed
from saywell.corpus.resynthesis import Run
from saywell.corpus.utterance import Utterance
from saywell.engine import Engine
from saywell.engine.training import TrainingJob
from saywell.reading import Recording
from saywell.text.phones import INDEX
from saywell.text.script import Accent
from saywell_plugins.decoding.forced_alignment import force_align
from saywell_plugins.decoding.graph import Costs
from saywell_plugins.dsp import logmel
from saywell_plugins.extractors.whisper import WhisperExtractor
from saywell_plugins.models.phone_recognizer import build_recognizer_input
from saywell_plugins.models.whisper import EncoderStates, encode_mel
from saywell_plugins.training.detection.excerpts import ExcerptMode, ExcerptSampler, split_runs
from saywell_plugins.training.detection.nonwords import write_mispronounced_text
from saywell_plugins.training.detection.sources import NativeSources, load_channel

#: Piper's voices, and how many sentences each speaks.
_VOICES: tuple[tuple[str, Accent, int], ...] = (
    ("en_US-john-medium", "us", 560),
    ("en_US-ljspeech-medium", "us", 520),
    ("en_GB-cori-high", "uk", 50),
)
#: The relative frequency of each corpus and mode.
_MIXTURE: dict[tuple[str, ExcerptMode], int] = {
    ("librispeech", "plain"): 8,
    ("librispeech", "walk"): 13,
    ("librispeech", "spliced"): 10,
    ("common_voice", "plain"): 14,
    ("common_voice", "walk"): 16,
    ("common_voice", "spliced"): 12,
    ("synthetic", "plain"): 9,
    ("synthetic", "walk"): 3,
}
#: Excerpt lengths in frames, from one word to a sentence, and their probabilities.
_LENGTHS, _LENGTH_SHARES = (14, 24, 60, 110, 180), (0.2, 0.15, 0.25, 0.25, 0.15)
#: In percent. The fast ones stand in for children's voices.
_SPEEDS = (88, 92, 96, 100, 100, 100, 104, 108, 115, 120, 130)
#: Every word of a corpus's text was read, once.
_COMPLETE_READING = Costs(skip=1e3, repeat=1e3, added_vowel=14)


class RecognizerExample(NamedTuple):
    #: (frames, 672), in float16.
    features: np.ndarray
    #: (frames,) and (phones,): class indices.
    frame_labels: np.ndarray
    phones: np.ndarray


def build_recognizer_examples(job: TrainingJob, frame_count: int) -> list[RecognizerExample]:
    """Return examples with `frame_count` frames in all."""
    engine, rng = job.engine, np.random.default_rng(0)
    sentences, apply_channel = NativeSources.load(job).recognizer_sentences, load_channel(job)
    texts = [
        utterance.text for utterance in (*job.natives, *(pair[0] for pair in sentences), *job.corpus[::2])
    ]
    samplers = {
        "librispeech": ExcerptSampler(
            list(_align_corpus(engine, [(native, "us") for native in job.natives]))
        ),
        "common_voice": ExcerptSampler(list(_align_corpus(engine, sentences))),
        "synthetic": ExcerptSampler(list(_synthesise_corpus(engine, texts, rng))),
    }
    whisper: WhisperExtractor = engine.registry.get_component("whisper", WhisperExtractor)
    sources, shares = list(_MIXTURE), np.divide(list(_MIXTURE.values()), sum(_MIXTURE.values()))
    examples = []
    with tqdm(desc="Encoding", total=frame_count, unit=" frames") as progress:
        while progress.n < frame_count:
            corpus, mode = sources[rng.choice(len(sources), p=shares)]
            excerpt = samplers[corpus].draw_excerpt(mode, int(rng.choice(_LENGTHS, p=_LENGTH_SHARES)), rng)
            if not excerpt.phones:
                continue
            speed = int(rng.choice(_SPEEDS))
            samples = perturb_speed(excerpt.samples, speed)
            mel_power = logmel.compute_mel_power(
                apply_channel(samples, rng) if rng.random() < 0.85 else samples
            )
            levels_db = logmel.compute_levels(mel_power)
            # Mostly slower, since learners are.
            tempo = min(np.exp(rng.uniform(-0.4, 0.15)) * 100 / speed, 1.2) if rng.random() < 0.6 else 1
            mel = _stretch_mel(
                logmel.compute_encoder_input(mel_power, logmel.compute_peak_level(levels_db))[0], tempo
            )
            frames = np.arange(len(mel))
            features = build_recognizer_input(
                EncoderStates(encode_mel(whisper.session, mel), frames, levels_db, mel)
            )
            frame_labels = excerpt.frame_labels.take(
                ((frames + 0.5) * tempo * speed / 100).astype(int), mode="clip"
            )
            examples.append(
                RecognizerExample(features.astype(np.float16), frame_labels, np.array(excerpt.phones))
            )
            progress.update(len(mel))
    return examples


def _stretch_mel(steps: np.ndarray, tempo: float) -> np.ndarray:
    """Interpolate mel `steps` (steps, 80) to another tempo, and pair them into frames (frames, 160)."""
    positions = np.arange(int(len(steps) / tempo) // 2 * 2) * tempo
    lower, fractions = positions.astype(int), positions[:, None] % 1
    stretched = steps[lower] * (1 - fractions) + steps.take(lower + 1, axis=0, mode="clip") * fractions
    return np.asarray(stretched, np.float32).reshape(-1, 2 * logmel.MEL_BAND_COUNT)


def _align_corpus(engine: Engine, sentences: Sequence[tuple[Utterance, Accent]]) -> Iterator[tuple[str, Run]]:
    for utterance, accent in tqdm(sentences, "Aligning"):
        for run in _find_runs(
            engine, engine.load_recording(utterance.path), utterance.text, accent, is_synthetic=False
        ):
            yield utterance.speaker, run


def _synthesise_corpus(
    engine: Engine, texts: Sequence[str], rng: np.random.Generator
) -> Iterator[tuple[str, Run]]:
    for voice, accent, sentence_count in _VOICES:
        options = {**engine.settings.components.get("piper", {}), accent: voice, "noise": 0.8}
        speaker = Engine(
            engine.settings.model_copy(
                update={"components": {**engine.settings.components, "piper": options}}
            )
        )
        for _ in trange(sentence_count, desc=voice):
            words = engine.parse_text(texts[int(rng.integers(len(texts)))].lower(), accent=accent).words
            word_count = int(rng.integers(4, 10))
            words = words[rng.integers(max(len(words) - word_count, 0) + 1) :][:word_count]
            chosen = [word for word in words if word.text.isalpha() and not word.guessed]
            if rng.random() < 0.12:
                chosen = [word for word in chosen if 3 <= len(word.pronunciations[0].phones) <= 6][:1]
            if chosen:
                text = write_mispronounced_text(chosen, rng)
                # Through Opus, as the real speech has been.
                audio = encode_audio(
                    speaker.speak(text, accent=accent, speed=rng.uniform(0.75, 1.05)), bit_rate=24_000
                )
                recording = engine.create_recording(decode_audio(audio).samples)
                yield from (
                    (voice, run) for run in _find_runs(engine, recording, text, accent, is_synthetic=True)
                )


def _find_runs(
    engine: Engine, recording: Recording, text: str, accent: Accent, *, is_synthetic: bool
) -> list[Run]:
    """Align `text`, and leave out the words whose phones were probably not said."""
    posteriors = recording.feature("posteriors")
    alignment = force_align(posteriors, engine.parse_text(text, accent=accent), _COMPLETE_READING)
    is_usable = []
    for word in alignment.spoken:
        peaks = [
            posteriors.phones[posteriors.frames(phone.start, phone.end), INDEX[phone.phone]].max()
            for phone in word.phones
        ]
        # `posteriors` expects real words, so it doubts single phones of a synthetic non-word that were said well.
        is_usable.append(
            not word.word.guessed and (np.mean(peaks) > 0.3 if is_synthetic else min(peaks) >= 0.12)
        )
    samples = recording.samples * np.float32(0.3 / (np.percentile(np.abs(recording.samples), 99.5) + 1e-6))
    return split_runs(samples, alignment, is_usable)
