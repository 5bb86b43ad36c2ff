import numpy as np
import pytest

EXTRACTORS = ("energy", "mfcc", "mfcc-normalised", "lpc", "formants", "pitch", "pyin")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("sample_count", [1, 100, 161, 401, 5000])
@pytest.mark.parametrize("level", [0, 1])
def test_short_constant_signals_give_finite_features(classic_engine, sample_count, level):
    recording = classic_engine.create_recording(np.full(sample_count, level, np.float32))
    for name in EXTRACTORS:
        values = recording.feature(name)
        assert len(values) and np.isfinite(values).all(), name
