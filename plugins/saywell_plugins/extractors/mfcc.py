"""`mfcc`: mel-frequency cepstral coefficients after spectral subtraction."""

from typing import override

import numpy as np

from saywell.components import Extractor
from saywell.reading import Recording
from saywell_plugins.dsp.mfcc import compute_mfcc


class MfccExtractor(Extractor):
    needs = ("spectral-subtraction",)

    @override
    def extract(self, recording: Recording) -> np.ndarray:
        """Return (frames, 39) at a 10 ms hop: 13 coefficients, their deltas and their delta-deltas."""
        return compute_mfcc(recording.samples, recording.feature("spectral-subtraction"))
