"""Feed-forward projections in NumPy, and the frame splicing that feeds the tandem projection."""

from collections.abc import Sequence

import numpy as np

#: The frame offsets that make up the context of one frame.
_CONTEXT_OFFSETS = np.array([-10, -6, -3, 0, 3, 6, 10])


def splice_frames(features: np.ndarray, frame_indices: np.ndarray) -> np.ndarray:
    """Return (len(frame_indices), 7 * columns): each frame concatenated with its context, edge-padded."""
    context = features.take(frame_indices[:, None] + _CONTEXT_OFFSETS, axis=0, mode="clip")
    return context.reshape(len(frame_indices), -1)


def apply_layers(values: np.ndarray, layers: Sequence[np.ndarray]) -> np.ndarray:
    """Apply affine layers with a ReLU between them. Each is (inputs + 1, outputs), with the bias in its last row."""
    for index, layer in enumerate(layers):
        values = (np.maximum(values, 0) if index else values) @ layer[:-1] + layer[-1]
    return values
