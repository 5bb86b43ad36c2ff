"""`pitch`: the fundamental frequency (F0), by autocorrelation."""

from typing import override

import numpy as np

from saywell.components import Extractor
from saywell.reading import Recording
from saywell_plugins.dsp.pitch import estimate_pitch


class PitchExtractor(Extractor):
    @override
    def extract(self, recording: Recording) -> np.ndarray:
        """Return (frames,) float32 F0 in Hz at a 20 ms hop, and 0 for unvoiced frames."""
        return estimate_pitch(recording.samples)
