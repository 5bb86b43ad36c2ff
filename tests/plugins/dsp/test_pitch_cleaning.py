import numpy as np
import pytest

from saywell_plugins.dsp.pitch_cleaning import clean_pitch_track


@pytest.mark.parametrize("factor", [0.5, 2])
@pytest.mark.parametrize("span", [slice(0, 3), slice(10, 18), slice(36, 40)])
def test_octave_error_inside_a_voiced_run_is_corrected(span, factor):
    true_pitch = np.linspace(220, 180, 40)
    pitch = true_pitch.copy()
    pitch[span] *= factor
    frames, semitones = clean_pitch_track(pitch)
    assert frames.tolist() == list(range(40))
    assert np.diff(semitones) == pytest.approx(12 * np.diff(np.log2(true_pitch)))
    assert abs(semitones).max() < 3


def test_isolated_spike_is_removed_and_a_sustained_step_is_kept():
    pitch = np.repeat([200, 0, 300, 0, 200, 0, 320], [10, 5, 3, 5, 10, 5, 8])
    frames, _ = clean_pitch_track(pitch)
    assert pitch[frames].tolist() == [200] * 20 + [320] * 8


def test_steep_glide_is_unchanged():
    pitch = np.r_[np.full(20, 150), np.geomspace(150, 300, 8)]
    assert clean_pitch_track(pitch)[1] == pytest.approx(12 * np.log2(pitch / 150))


@pytest.mark.parametrize("pitch", [[0], [0, 0], [120], [120, 240]])
def test_degenerate_tracks_give_one_value_per_frame(pitch):
    frames, semitones = clean_pitch_track(np.array(pitch, np.float32))
    assert len(frames) == len(semitones) == np.count_nonzero(pitch)
