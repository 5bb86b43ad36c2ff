"""Inference for a random forest classifier, in NumPy."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class RandomForest:
    """The nodes of all trees in flat arrays, in preorder: a node's left child is the next node."""

    #: (trees,): the index of each root.
    roots: np.ndarray
    #: Each (nodes,). A row goes left if its value in column `feature_indices` is at most `thresholds`.
    feature_indices: np.ndarray
    thresholds: np.ndarray
    #: (nodes,): the index of the right child minus the node's own; 0 at a leaf.
    right_offsets: np.ndarray
    #: (nodes, classes): the class probabilities at each leaf, quantised to 0-255.
    leaf_probabilities: np.ndarray

    def predict_probabilities(self, inputs: np.ndarray) -> np.ndarray:
        """Return (rows, classes) for (rows, features)."""
        nodes, rows = np.tile(self.roots, (len(inputs), 1)), np.arange(len(inputs))[:, None]
        while (right_offsets := self.right_offsets[nodes]).any():
            goes_left = inputs[rows, self.feature_indices[nodes]] <= self.thresholds[nodes]
            nodes += np.where(goes_left, right_offsets > 0, right_offsets)
        return np.asarray(self.leaf_probabilities[nodes].mean(axis=1) / 255)

    def save(self, path: Path) -> None:
        np.savez_compressed(
            path,
            roots=self.roots,
            feature=self.feature_indices,
            threshold=self.thresholds,
            right=self.right_offsets,
            shares=self.leaf_probabilities,
        )

    @classmethod
    def load(cls, path: Path) -> RandomForest:
        with np.load(path) as arrays:
            return cls(*(arrays[key] for key in ("roots", "feature", "threshold", "right", "shares")))
