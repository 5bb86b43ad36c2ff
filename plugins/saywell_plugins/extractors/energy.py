"""`energy`: frame energy in decibels."""

from typing import override

import numpy as np

from saywell.components import Extractor
from saywell.reading import Recording
from saywell_plugins.dsp.spectrum import compute_energy_db, frame_with_preemphasis


class EnergyExtractor(Extractor):
    @override
    def extract(self, recording: Recording) -> np.ndarray:
        """Return (frames,) mean power after pre-emphasis, in dBFS at a 10 ms hop."""
        return compute_energy_db(frame_with_preemphasis(recording.samples))
