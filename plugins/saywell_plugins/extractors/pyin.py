"""`pyin`: the fundamental frequency (F0), by librosa's probabilistic YIN. A slower alternative to `pitch`."""

from typing import override

import numpy as np

from saywell.audio import SAMPLE_RATE
from saywell.components import Extractor
from saywell.reading import Recording
from saywell_plugins.dsp.pitch import MAX_PITCH_HZ, MIN_PITCH_HZ, PITCH_HOP_SECONDS

#: In samples. A 64 ms frame holds four periods of `MIN_PITCH_HZ`.
_FRAME_LENGTH, _HOP_LENGTH = 1024, round(PITCH_HOP_SECONDS * SAMPLE_RATE)


class PyinExtractor(Extractor):
    @override
    def extract(self, recording: Recording) -> np.ndarray:
        """Return (frames,) float32 F0 in Hz on the frame grid of `pitch`, and 0 for unvoiced frames."""
        import librosa

        # Frame `i` must be centred on sample (i + 0.5) * hop; `center=True` would centre it on i * hop.
        frame_count = max(len(recording.samples) // _HOP_LENGTH, 1)
        padded = np.pad(recording.samples, ((_FRAME_LENGTH - _HOP_LENGTH) // 2, _FRAME_LENGTH))
        pitch, _, _ = librosa.pyin(
            padded,
            fmin=MIN_PITCH_HZ,
            fmax=MAX_PITCH_HZ,
            sr=SAMPLE_RATE,
            frame_length=_FRAME_LENGTH,
            hop_length=_HOP_LENGTH,
            fill_na=0,
            center=False,
        )
        return pitch[:frame_count].astype(np.float32)
