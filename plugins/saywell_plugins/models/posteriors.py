"""Frame-level phone posteriors: the output of every acoustic model and the input to decoding."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from saywell.text.phones import PHONES


@dataclass(frozen=True)
class Posteriors:
    #: (frames, 39 * states per phone + 1). Phones are in `PHONES` order with their states adjacent; silence is last.
    probabilities: np.ndarray
    #: Frame period in seconds.
    hop: float

    @cached_property
    def phones(self) -> np.ndarray:
        """(frames, 40): `probabilities` summed over the states of each phone."""
        column_count = self.probabilities.shape[1]
        if column_count == len(PHONES) + 1:
            return self.probabilities
        first_columns = np.arange(0, column_count, column_count // len(PHONES))
        return np.add.reduceat(self.probabilities, first_columns, axis=1)

    def frames(self, start: float, end: float) -> slice:
        """Convert an interval in seconds to a frame slice, non-empty even for another aligner's times."""
        first_frame = min(round(start / self.hop), len(self.probabilities) - 1)
        return slice(first_frame, max(round(end / self.hop), first_frame + 1))
