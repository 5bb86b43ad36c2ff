"""`lpc`: linear prediction coefficients."""

from typing import override

import numpy as np

from saywell.components import Extractor
from saywell.reading import Recording
from saywell_plugins.dsp.lpc import compute_lpc
from saywell_plugins.dsp.spectrum import compute_power_spectra, frame_with_preemphasis, iterate_blocks

_LPC_ORDER = 16


class LpcExtractor(Extractor):
    @override
    def extract(self, recording: Recording) -> np.ndarray:
        """Return (frames, 16) at a 10 ms hop: the predictor coefficients for lags 1 to 16."""
        spectra = map(compute_power_spectra, iterate_blocks(frame_with_preemphasis(recording.samples)))
        return np.concatenate([-compute_lpc(block, _LPC_ORDER)[:, 1:] for block in spectra])
