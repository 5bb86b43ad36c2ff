"""`phone-ctc`: posteriors from a short-context phone recogniser that has learnt from native speech only."""

from functools import cached_property
from typing import TYPE_CHECKING, override

import numpy as np
from onnxruntime import InferenceSession

from saywell.components import Extractor
from saywell.reading import Recording
from saywell_plugins.models.onnx_runtime import create_session, run_in_blocks
from saywell_plugins.models.phone_recognizer import (
    CONTEXT_FRAMES,
    CTC_COLUMNS,
    FRAME_COLUMNS,
    RecognizerPosteriors,
    build_recognizer_input,
)
from saywell_plugins.weights import WEIGHTS_DIRECTORY

if TYPE_CHECKING:
    from saywell.engine.training import TrainingJob


class PhoneCtcExtractor(Extractor):
    needs = ("whisper",)
    packaged_weights = WEIGHTS_DIRECTORY / "phone-ctc"

    @override
    def extract(self, recording: Recording) -> RecognizerPosteriors:
        encoded = recording.feature("whisper")
        logits = run_in_blocks(self._session, build_recognizer_input(encoded), context_frames=CONTEXT_FRAMES)
        return RecognizerPosteriors(
            _log_softmax(logits[:, CTC_COLUMNS]),
            _log_softmax(logits[:, FRAME_COLUMNS]),
            encoded.frame_indices,
        )

    @cached_property
    def _session(self) -> InferenceSession:
        return create_session(self.weights / "model.onnx")

    @override
    def train(self, job: TrainingJob) -> None:
        from saywell_plugins.training.detection.recognizer import train_recognizer

        train_recognizer(job)


def _log_softmax(logits: np.ndarray) -> np.ndarray:
    """Normalise each row. SciPy has this too, but importing it would slow a cold start."""
    shifted = logits - logits.max(axis=1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True)))
