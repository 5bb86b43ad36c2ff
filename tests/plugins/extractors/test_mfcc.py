import librosa
import numpy as np
import pytest
from scipy import fft

from saywell import Engine, Settings
from saywell.audio import SAMPLE_RATE
from saywell_plugins.dsp.mfcc import MEL_ENERGY_FLOOR
from saywell_plugins.dsp.spectrum import compute_power_spectra, frame_with_preemphasis
from tests.support.signals import synthesize_vowel


def compute_librosa_mfcc(samples):
    """Return (frames, 39) from librosa, with the extractor's frame grid, peak normalisation and floor."""
    emphasised = librosa.effects.preemphasis(samples, coef=0.97, zi=0)
    energies = librosa.feature.melspectrogram(
        y=np.pad(emphasised, (1024 - 160) // 2),
        sr=SAMPLE_RATE,
        n_fft=1024,
        hop_length=160,
        win_length=400,
        window=np.hamming(400),
        center=False,
        n_mels=26,
        fmin=60,
        fmax=7600,
        htk=True,
        norm=None,
    )
    peak_energy = np.sort(energies.sum(axis=0))[-15]
    cepstra = librosa.feature.mfcc(S=np.log(energies / peak_energy + MEL_ENERGY_FLOOR), n_mfcc=13)
    deltas = librosa.feature.delta(cepstra, width=5, mode="nearest")
    return np.vstack([cepstra, deltas, librosa.feature.delta(deltas, width=5, mode="nearest")]).T


def test_mfcc_matches_librosa(say):
    samples = say("Please put the green cheese back on the shelf.")
    engine = Engine(Settings(components={"spectral-subtraction": {"factor": 0}}), preset="classic")
    mfcc = engine.create_recording(samples).feature("mfcc")
    # The filters differ slightly: librosa's are triangular in Hz, and ours in mels.
    np.testing.assert_allclose(mfcc, compute_librosa_mfcc(samples), atol=0.1)


def test_mfcc_has_39_columns_at_10_ms_and_is_gain_invariant(classic_engine):
    samples = synthesize_vowel([120, 180], 1) * np.hanning(16_000).astype(np.float32)
    loud, quiet = (
        classic_engine.create_recording(samples * np.float32(gain)).feature("mfcc") for gain in (1, 0.01)
    )
    assert loud.shape == (100, 39)
    assert quiet == pytest.approx(loud, abs=0.05)


@pytest.mark.parametrize(("frequency_hz", "expected_band"), [(300, 2.7), (1000, 8.1), (4000, 19.6)])
def test_mfcc_envelope_peaks_in_the_mel_band_of_a_tone(classic_engine, frequency_hz, expected_band):
    tone = np.sin(2 * np.pi * frequency_hz * np.arange(8000) / 16_000).astype(np.float32)
    envelope = fft.idct(classic_engine.create_recording(tone).feature("mfcc")[25, :13], n=26, norm="ortho")
    assert abs(envelope.argmax() - expected_band) <= 1


def test_spectral_subtraction_reduces_the_spectral_error_of_noisy_audio(classic_engine):
    clean = np.pad(synthesize_vowel(140), 8000)
    noisy = clean + np.random.default_rng(0).normal(0, 0.03, len(clean)).astype(np.float32)
    expected, observed = (
        compute_power_spectra(frame_with_preemphasis(samples)) for samples in (clean, noisy)
    )
    denoised = classic_engine.create_recording(noisy).feature("spectral-subtraction").subtract_from(observed)
    assert np.abs(denoised - expected).sum() < 0.6 * np.abs(observed - expected).sum()
