"""Inference for support vector machines with a radial basis function (RBF) kernel, in NumPy."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

_BLOCK_ROWS = 256


@dataclass(frozen=True)
class RbfSvm:
    """The field names are the keys of the saved `.npz` file."""

    #: Both (features,). `scale` combines standardisation with sqrt(gamma), so the kernel is exp(-distance ** 2).
    centre: np.ndarray
    scale: np.ndarray
    #: (support vectors, features), already centred and scaled.
    vectors: np.ndarray
    #: (support vectors, outputs) dual coefficients, and (outputs,) intercepts.
    weights: np.ndarray
    bias: np.ndarray

    def compute_decision_values(self, features: np.ndarray) -> np.ndarray:
        """Return (rows, outputs) for (rows, features)."""
        points, squared_norms = (features - self.centre) * self.scale, (self.vectors**2).sum(axis=1)
        result = np.empty((len(points), len(self.bias)))
        for start in range(0, len(points), _BLOCK_ROWS):
            block = points[start : start + _BLOCK_ROWS]
            squared_distances = (
                (block**2).sum(axis=1, keepdims=True) - 2 * block @ self.vectors.T + squared_norms
            )
            result[start : start + _BLOCK_ROWS] = np.exp(-squared_distances) @ self.weights + self.bias
        return result

    def save(self, path: Path, **extra_arrays: np.ndarray) -> None:
        """Write an `.npz` file. The support vectors are stored as float16."""
        arrays = {**vars(self), "vectors": self.vectors.astype(np.float16), **extra_arrays}
        np.savez_compressed(path, **arrays)

    @classmethod
    def load(cls, path: Path) -> tuple[RbfSvm, dict[str, np.ndarray]]:
        """Return the model and the `extra_arrays` that were saved with it."""
        with np.load(path) as archive:
            arrays = {name: archive[name].astype(float) for name in archive.files}
        return cls(*(arrays.pop(field.name) for field in fields(cls))), arrays


def vote_one_vs_one(decision_values: np.ndarray, class_pairs: np.ndarray, class_count: int) -> np.ndarray:
    """Return the (rows,) class with most votes; a tie goes to the lower index.

    Column `j` of (rows, pairs) `decision_values` votes for `class_pairs[j, 0]` if positive, else `class_pairs[j, 1]`.
    """
    winners = np.where(decision_values > 0, class_pairs[:, 0], class_pairs[:, 1])
    return np.asarray((winners[:, :, None] == np.arange(class_count)).sum(axis=1).argmax(axis=1))
