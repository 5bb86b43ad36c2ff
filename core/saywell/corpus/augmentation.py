"""Audio augmentation: simulated noise, rooms, microphones and codecs.

All signals are 1-D arrays at `SAMPLE_RATE`. Signal-to-noise ratios (`snr`) are in decibels.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction

import av
import numpy as np
from av.filter import Graph
from scipy import fft, signal

from saywell.audio import SAMPLE_RATE, Samples, decode_audio, encode_audio

#: Maps frequencies in hertz to gains in decibels.
type FrequencyResponse = Callable[[np.ndarray], np.ndarray]

_DIRECT_PATH_SAMPLES = 40
_SPEED_OF_SOUND = 343  # Metres per second.


def add_noise(samples: Samples, noise: np.ndarray, snr: float) -> Samples:
    """Add `noise` of the same length, scaled to `snr` relative to the mean power of `samples`."""
    gain = np.sqrt(np.mean(samples**2) / (np.mean(noise**2) + 1e-20) / 10 ** (snr / 10))
    return np.asarray(samples + gain * noise, np.float32)


def add_white_noise(samples: Samples, snr: float, rng: np.random.Generator) -> Samples:
    return add_noise(samples, rng.standard_normal(len(samples)), snr)


def apply_codec(samples: Samples, container: str, codec: str, rate: int, bit_rate: int) -> Samples:
    """Normalise the peak to 0.7, encode with a lossy `codec` at the sample rate `rate`, and decode."""
    peak = np.abs(samples).max() + 1e-9
    data = encode_audio(samples / peak * 0.7, container=container, codec=codec, rate=rate, bit_rate=bit_rate)
    return decode_audio(data).samples


def generate_coloured_noise(length: int, rng: np.random.Generator) -> Samples:
    """Generate `length` samples of Gaussian noise with a random spectral envelope."""
    white_noise = rng.standard_normal(length, np.float32)
    return _apply_frequency_response(white_noise, _draw_frequency_response(rng, 4, rng.uniform(-7, 1)))


def generate_babble(length: int, voices: Sequence[Samples], rng: np.random.Generator) -> Samples:
    """Sum three to seven of `voices`, each at unit variance, randomly shifted and looped to `length`."""
    selected_voices = (voices[index] for index in rng.integers(len(voices), size=rng.integers(3, 8)))
    tracks = [
        np.resize(np.roll(voice, rng.integers(len(voice))), length) / voice.std() for voice in selected_voices
    ]
    return np.asarray(np.sum(tracks, axis=0), np.float32)


def perturb_speed(samples: Samples, percent: int) -> Samples:
    """Resample to `percent` of the original speed, which scales tempo, pitch and formants together."""
    return samples if percent == 100 else np.asarray(signal.resample_poly(samples, 100, percent), np.float32)


def perturb_tempo(samples: Samples, percent: int) -> Samples:
    """Change the tempo to `percent` of the original and keep the pitch, as a media player does."""
    graph = Graph()
    source = graph.add_abuffer(
        sample_rate=SAMPLE_RATE, format="flt", layout="mono", time_base=Fraction(1, SAMPLE_RATE)
    )
    graph.link_nodes(source, graph.add("atempo", str(percent / 100)), graph.add("abuffersink")).configure()
    frame = av.AudioFrame.from_ndarray(np.asarray(samples, np.float32)[None], "flt", "mono")
    frame.sample_rate, frame.pts = SAMPLE_RATE, 0
    graph.push(frame)
    graph.push(None)
    blocks = []
    with suppress(av.EOFError):
        while True:
            blocks.append(graph.pull().to_ndarray()[0])
    return np.concatenate(blocks, dtype=np.float32)


def apply_random_channel(samples: Samples, voices: Sequence[Samples], rng: np.random.Generator) -> Samples:
    """Apply random reverberation, babble from `voices`, noise, filtering, clipping and Opus coding.

    For training. The timing is preserved, so frame labels stay valid.
    """
    if rng.random() < 0.55:
        rt60_seconds = rng.uniform(0.1, 0.8)
        times = np.arange(int(rt60_seconds * SAMPLE_RATE)) / SAMPLE_RATE
        decay = rng.standard_normal(len(times)) * 10 ** (-3 * times / rt60_seconds) * (times > 0.003)
        tail = _apply_frequency_response(decay, _draw_frequency_response(rng, 2, rng.uniform(-3, 0)))
        impulse_response = tail / np.linalg.norm(tail) * 10 ** (-rng.uniform(-4, 14) / 20)
        impulse_response[0] = 1
        samples = signal.fftconvolve(samples, impulse_response.astype(np.float32))[: len(samples)]
    if rng.random() < 0.3:
        samples = add_noise(samples, generate_babble(len(samples), voices, rng), rng.uniform(9, 28))
    if rng.random() < 0.65:
        samples = add_noise(samples, generate_coloured_noise(len(samples), rng), rng.uniform(6, 35))
    samples = _apply_random_microphone(
        samples, rng, max_deviation_db=5, max_low_cutoff=400, low_pass_probability=0.3
    )
    if rng.random() < 0.12:
        samples = np.clip(samples * rng.uniform(1.5, 10), -1, 1)
    if rng.random() < 0.12:
        samples = apply_codec(samples, "ogg", "libopus", SAMPLE_RATE, int(rng.uniform(8_000, 20_000)))
    return samples


def apply_recorded_channel(
    samples: Samples,
    noises: Sequence[Samples],
    impulse_responses: Sequence[Samples],
    voices: Sequence[Samples],
    rng: np.random.Generator,
) -> Samples:
    """Apply a measured room, a recorded noise, babble from `voices`, hiss, filtering and clipping, each at random.

    For training. It is milder than `apply_random_channel`, so that phones stay recognisable one by one. Each of
    `impulse_responses` starts at its direct path.
    """
    if rng.random() < 0.3:
        response = impulse_responses[int(rng.integers(len(impulse_responses)))].copy()
        direct, tail = response[:_DIRECT_PATH_SAMPLES], response[_DIRECT_PATH_SAMPLES:]
        tail *= min(
            1.0, float(np.linalg.norm(direct) / np.linalg.norm(tail)) * 10 ** (-rng.uniform(0, 16) / 20)
        )
        samples = signal.fftconvolve(samples, response)[: len(samples)]
    if rng.random() < 0.3:
        noise = noises[int(rng.integers(len(noises)))]
        samples = add_noise(
            samples, np.resize(noise[rng.integers(len(noise) // 2) :], len(samples)), rng.uniform(10, 35)
        )
    if rng.random() < 0.08:
        samples = add_noise(samples, generate_babble(len(samples), voices, rng), rng.uniform(12, 28))
    if rng.random() < 0.6:
        samples = add_noise(samples, generate_coloured_noise(len(samples), rng), rng.uniform(12, 45))
    samples = _apply_random_microphone(
        samples, rng, max_deviation_db=4.5, max_low_cutoff=300, low_pass_probability=0.2
    )
    return np.clip(samples * rng.uniform(1.5, 5), -1, 1) if rng.random() < 0.06 else samples


def _apply_random_microphone(
    samples: Samples,
    rng: np.random.Generator,
    *,
    max_deviation_db: float,
    max_low_cutoff: float,
    low_pass_probability: float,
) -> Samples:
    """Apply a random equaliser and band limit, and normalise the peak to 1."""
    equaliser = _draw_frequency_response(rng, rng.uniform(0, max_deviation_db), rng.uniform(-2, 2))
    low_cutoff = rng.uniform(40, max_low_cutoff)
    high_cutoff = rng.uniform(3200, 7000) if rng.random() < low_pass_probability else 20_000

    def compute_gain_db(hertz: np.ndarray) -> np.ndarray:
        attenuation = (1 + (low_cutoff / hertz) ** 4) * (1 + (hertz / high_cutoff) ** 24)
        return equaliser(hertz) - 10 * np.log10(attenuation)

    samples = _apply_frequency_response(samples, compute_gain_db)
    return np.asarray(samples / (np.abs(samples).max() + 1e-9), np.float32)


def _apply_frequency_response(samples: np.ndarray, response: FrequencyResponse) -> Samples:
    fft_size = fft.next_fast_len(len(samples) + 512, real=True)
    gain = 10 ** (response(fft.rfftfreq(fft_size, 1 / SAMPLE_RATE).astype(np.float32) + 1) / 20)
    return np.asarray(fft.irfft(fft.rfft(samples, fft_size) * gain, fft_size)[: len(samples)], np.float32)


def _draw_frequency_response(
    rng: np.random.Generator, deviation_db: float, tilt_db_per_octave: float
) -> FrequencyResponse:
    """Draw a response that is piecewise linear in log frequency, with 12 knots from 60 Hz to 8 kHz."""
    knots = np.linspace(np.log2(60), np.log2(8000), 12)
    gains = rng.normal(0, deviation_db, len(knots)) + tilt_db_per_octave * (knots - 10)
    return lambda hertz: np.interp(np.log2(hertz), knots, gains)


# Evaluation channels. They use different methods from the training augmentation, so they are held out.


def simulate_microphone(samples: Samples, rng: np.random.Generator) -> Samples:
    """Apply a resonant band-pass filter and soft saturation, then MP3, AAC or 8 kHz mu-law coding."""
    band = [rng.uniform(100, 350), rng.uniform(3400, 7000)]
    filtered = signal.sosfilt(signal.cheby1(3, 3, band, "bandpass", fs=SAMPLE_RATE, output="sos"), samples)
    filtered += 1.5 * signal.lfilter(*signal.iirpeak(rng.uniform(800, 3000), 3, fs=SAMPLE_RATE), filtered)
    saturated = np.tanh(2 * filtered / np.abs(filtered).max()).astype(np.float32)
    codecs = [
        ("mp3", "libmp3lame", 16_000, 24_000),
        ("adts", "aac", 16_000, 24_000),
        ("wav", "pcm_mulaw", 8000, 64_000),
    ]
    return apply_codec(saturated, *codecs[rng.integers(len(codecs))])


def simulate_noisy_room(samples: Samples, rng: np.random.Generator) -> Samples:
    """Reverberate in a shoebox room (image-source method), and add fan noise and mains hum at 15 dB SNR."""
    room_size = rng.uniform([3, 3, 2.4], [8, 6, 3.2])
    source = room_size * rng.uniform(0.3, 0.7, 3)
    microphone = source + np.array([rng.uniform(0.3, 0.8), 0.1, -0.2])
    orders = np.stack(np.meshgrid(*[np.arange(-14, 15)] * 3), axis=-1).reshape(-1, 3)
    image_sources = orders * room_size + np.where(orders % 2, room_size - source, source)
    distances = np.linalg.norm(image_sources - microphone, axis=1)
    delays = np.round((distances - distances.min()) / _SPEED_OF_SOUND * SAMPLE_RATE).astype(int)
    reflection_coefficient = -rng.uniform(0.75, 0.88)
    impulse_response = np.bincount(delays, reflection_coefficient ** np.abs(orders).sum(axis=1) / distances)
    reverberant = signal.fftconvolve(samples, impulse_response)[: len(samples)]
    times = np.arange(len(samples)) / SAMPLE_RATE
    fan = signal.lfilter([1], [1, -0.85], rng.standard_normal(len(samples))) * (1 + 0.3 * np.sin(44 * times))
    mixture = add_noise(reverberant, fan + signal.sawtooth(2 * np.pi * 100 * times), 15)
    return np.asarray(0.7 * mixture / np.abs(mixture).max(), np.float32)
