"""`posteriors`: per-frame phone posteriors, from the frame classifier applied to the encoder states."""

from functools import cached_property
from typing import TYPE_CHECKING, override

import numpy as np
from onnxruntime import InferenceSession

from saywell.components import Extractor
from saywell.reading import Recording
from saywell_plugins.models.frame_classifier import NeuralPosteriors, build_posteriors
from saywell_plugins.models.onnx_runtime import create_session, run_in_blocks
from saywell_plugins.weights import WEIGHTS_DIRECTORY

if TYPE_CHECKING:
    from saywell.engine.training import TrainingJob

#: The classifier's receptive field on each side of a frame.
_CONTEXT_FRAMES = 3


class PosteriorExtractor(Extractor):
    needs = ("whisper",)
    packaged_weights = WEIGHTS_DIRECTORY / "posteriors"
    #: The ensemble members to average. Training selects the one that has not heard a speaker.
    members = slice(None)

    @override
    def extract(self, recording: Recording) -> NeuralPosteriors:
        encoded = recording.feature("whisper")
        return build_posteriors(self.compute_logits(encoded.states)[self.members].mean(axis=0), encoded)

    def compute_logits(self, states: np.ndarray) -> np.ndarray:
        """Map encoder `states` (frames, STATE_WIDTH) to logits (ENSEMBLE_SIZE, frames, outputs)."""
        return run_in_blocks(self._session, states, context_frames=_CONTEXT_FRAMES)

    @cached_property
    def _session(self) -> InferenceSession:
        return create_session(self.weights / "model.onnx")

    @override
    def train(self, job: TrainingJob) -> None:
        from saywell_plugins.training.neural.posteriors import train_posteriors

        train_posteriors(job)
