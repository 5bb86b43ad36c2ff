"""The input and output formats of the CTC phone recogniser."""

from dataclasses import dataclass

import numpy as np

from saywell.text.phones import SILENCE
from saywell_plugins.models.whisper import LAYER_WIDTH, EncoderStates

#: The output columns of the CTC head, whose class `SILENCE` is the blank, and of the frame classification head.
CTC_COLUMNS, FRAME_COLUMNS = slice(SILENCE + 1), slice(SILENCE + 1, 2 * (SILENCE + 1))
#: The receptive field on each side of a frame.
CONTEXT_FRAMES = 8


@dataclass(frozen=True)
class RecognizerPosteriors:
    #: (active frames, 40), as log probabilities.
    ctc: np.ndarray
    #: (active frames, 40), as log probabilities.
    frames: np.ndarray
    #: (active frames,): the recording's frame index for each row.
    frame_indices: np.ndarray


def build_recognizer_input(encoded: EncoderStates) -> np.ndarray:
    """Return the lower encoder layer beside the mel spectrogram: (active frames, 672).

    The upper layer is left out because it encodes the word, and so predicts the sounds that were meant.
    """
    assert encoded.mel is not None
    return np.hstack([encoded.states[:, :LAYER_WIDTH], encoded.mel])
