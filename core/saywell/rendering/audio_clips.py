"""Transcodes recordings for playback, and extracts single words from them."""

import functools
from typing import Literal

import numpy as np

from saywell.audio import SAMPLE_RATE, Samples, decode_audio, encode_audio
from saywell.results import Assessment

#: `ogg` (Opus) is the format of Telegram voice notes; `mp3` plays in every browser.
AudioFormat = Literal["ogg", "mp3"]

#: Padding on each side of a word, because its boundaries are accurate to only one or two frames.
_PADDING_SECONDS = 0.06
_FADE_SECONDS = 0.01
#: Clips are normalized to approximately the level of the model audio.
_TARGET_PEAK, _MAX_GAIN = 0.8, 20


def encode_for_playback(samples: Samples, format: AudioFormat) -> bytes:
    if format == "mp3":
        return encode_audio(samples, container="mp3", codec="libmp3lame", bit_rate=48_000)
    return encode_audio(samples)


# Cached because media players fetch one file with several range requests.
@functools.lru_cache(maxsize=4)
def transcode_recording(recording: bytes, *, format: AudioFormat = "ogg") -> bytes:
    """Return the audio of any supported media file in `format`. Raises `Rejection` if it is undecodable."""
    return encode_for_playback(_decode_recording(recording), format)


def extract_word_clip(
    recording: bytes, assessment: Assessment, word_index: int, *, format: AudioFormat = "ogg"
) -> bytes | None:
    """Return one word of `recording` in `format`, or None if the word was omitted."""
    samples = extract_word_samples(recording, assessment, word_index)
    return encode_for_playback(samples, format) if len(samples) else None


def extract_word_samples(recording: bytes, assessment: Assessment, word_index: int) -> Samples:
    """Return one word as peak-normalized samples with faded edges; empty if the word was omitted."""
    word = assessment.words[word_index]
    if word.error == "omitted":
        return np.zeros(0, np.float32)
    start = int(max(word.start - _PADDING_SECONDS, 0) * SAMPLE_RATE)
    end = int((word.end + _PADDING_SECONDS) * SAMPLE_RATE)
    samples = _decode_recording(recording)[start:end]
    edge_distance = np.minimum(np.arange(len(samples)), np.arange(len(samples))[::-1])
    gain = min(_TARGET_PEAK / max(float(np.abs(samples).max(initial=0)), 1e-6), _MAX_GAIN)
    return (samples * gain * np.minimum(edge_distance / (_FADE_SECONDS * SAMPLE_RATE), 1)).astype(np.float32)


# Cached because users play several words of one recording in succession.
@functools.lru_cache(maxsize=1)
def _decode_recording(recording: bytes) -> Samples:
    return decode_audio(recording).samples
