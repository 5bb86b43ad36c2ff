"""The GMM-HMM acoustic model: three states for each phone, over MFCCs or a tandem projection of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from saywell.text.phones import PHONES
from saywell_plugins.dsp.spectrum import HOP_SECONDS, iterate_blocks
from saywell_plugins.models.gmm import GaussianMixtures
from saywell_plugins.models.posteriors import Posteriors
from saywell_plugins.models.projection import apply_layers, splice_frames

AdaptationMethod = Literal["mllr", "map"]

STATES_PER_PHONE = 3
#: The index of the silence state, which follows the phones' states in labels and posteriors.
SILENCE_STATE = len(PHONES) * STATES_PER_PHONE
#: Diagonal Gaussians treat correlated dimensions as independent, so their log likelihoods are scaled down.
_ACOUSTIC_SCALE = 0.35
#: Silence has one state where a phone has three, and is far more frequent than any phone.
_SILENCE_LOG_PRIOR = 1.8
_ADAPTATION_FUNCTIONS = {"mllr": GaussianMixtures.adapt_mllr, "map": GaussianMixtures.adapt_map}


def assign_uniform_states(frame_count: int) -> np.ndarray:
    """Return the (frame_count,) state offsets, 0 to 2, that split a phone into equal parts."""
    return (2 * np.arange(frame_count) + 1) * STATES_PER_PHONE // (2 * frame_count)


def compute_state_posteriors(log_likelihoods: np.ndarray) -> Posteriors:
    """Apply the acoustic scale, the silence prior and a softmax to (frames, states) log likelihoods."""
    scores = log_likelihoods * np.float32(_ACOUSTIC_SCALE)
    scores[:, SILENCE_STATE] += _SILENCE_LOG_PRIOR
    scores -= scores.max(axis=1, keepdims=True)
    np.exp(np.maximum(scores, -30, out=scores), out=scores)
    scores /= scores.sum(axis=1, keepdims=True)
    return Posteriors(scores, HOP_SECONDS)


@dataclass(frozen=True)
class AcousticModel:
    mixtures: GaussianMixtures
    #: The layers of the tandem projection. If empty, the mixtures model the MFCCs directly.
    projection: Sequence[np.ndarray] = ()

    def compute_observations(self, mfcc: np.ndarray) -> np.ndarray:
        """Map (frames, 39) normalised MFCCs to the (frames, dimensions) space of the mixtures."""
        if not self.projection:
            return mfcc
        blocks = iterate_blocks(np.arange(len(mfcc)))
        return np.concatenate([apply_layers(splice_frames(mfcc, block), self.projection) for block in blocks])

    def save(self, directory: Path) -> None:
        np.savez(
            directory / "gmm.npz",
            *(layer.astype(np.float16) for layer in self.projection),
            means=self.mixtures.means,
            variances=self.mixtures.variances,
            shares=self.mixtures.weights,
        )

    @classmethod
    def load(cls, directory: Path) -> AcousticModel:
        with np.load(directory / "gmm.npz") as arrays:
            layers = [arrays[name].astype(np.float32) for name in arrays.files if name.startswith("arr_")]
            return cls(GaussianMixtures(arrays["means"], arrays["variances"], arrays["shares"]), layers)


@dataclass(frozen=True)
class AcousticFeatures:
    """The output of the `gmm` extractor: one recording's observations, with the mixtures that score them."""

    mixtures: GaussianMixtures
    #: (frames, dimensions)
    observations: np.ndarray
    adaptation: Sequence[AdaptationMethod] = ()

    @cached_property
    def posteriors(self) -> Posteriors:
        """Speaker-independent state posteriors."""
        return compute_state_posteriors(self.mixtures.compute_log_likelihoods(self.observations))

    def adapt_mixtures(self, frame_indices: np.ndarray, states: np.ndarray) -> GaussianMixtures:
        """Return the mixtures adapted to the frames at `frame_indices`, which are labelled with `states`."""
        mixtures = self.mixtures
        for method in self.adaptation if len(frame_indices) else ():
            mixtures = _ADAPTATION_FUNCTIONS[method](mixtures, self.observations[frame_indices], states)
        return mixtures
