"""`formants`: the first three resonances of the vocal tract."""

from typing import override

import numpy as np

from saywell.components import Extractor
from saywell.reading import Recording
from saywell_plugins.dsp.lpc import estimate_formants
from saywell_plugins.dsp.pitch import estimate_warp_factor
from saywell_plugins.dsp.spectrum import frame_with_preemphasis, iterate_blocks


class FormantExtractor(Extractor):
    needs = ("pitch",)

    @override
    def extract(self, recording: Recording) -> np.ndarray:
        """Return (frames, 3) at a 10 ms hop: F1, F2 and F3 in Hz, or 0 where one is not found."""
        warp_factor = estimate_warp_factor(recording.feature("pitch"))
        blocks = iterate_blocks(frame_with_preemphasis(recording.samples))
        return np.concatenate([estimate_formants(block, warp_factor) for block in blocks])
