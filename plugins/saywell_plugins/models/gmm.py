"""Diagonal-covariance Gaussian mixtures for HMM states, with MLLR and MAP speaker adaptation."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from saywell_plugins.dsp.spectrum import BLOCK_FRAMES


@dataclass(frozen=True)
class GaussianMixtures:
    #: Both (Gaussians, states, dimensions).
    means: np.ndarray
    variances: np.ndarray
    #: (Gaussians, states): the mixture weights.
    weights: np.ndarray

    def compute_log_likelihoods(self, observations: np.ndarray) -> np.ndarray:
        """Return (frames, states) for (frames, dimensions) observations."""
        result = np.empty((len(observations), self.weights.shape[1]), np.float32)
        coefficients = self._log_density_coefficients.reshape(self.weights.size, -1)
        for start in range(0, len(observations), BLOCK_FRAMES):
            terms = _expand_quadratic(observations[start : start + BLOCK_FRAMES])
            scores = (coefficients @ terms.T).reshape(*self.weights.shape, -1)
            max_scores = scores.max(axis=0)
            scores -= max_scores
            # The clipping avoids subnormal floats, which are very slow.
            np.exp(np.maximum(scores, -30, out=scores), out=scores)
            result[start : start + BLOCK_FRAMES] = (max_scores + np.log(scores.sum(axis=0))).T
        return result

    def adapt_mllr(
        self, observations: np.ndarray, states: np.ndarray, *, prior_frame_count: float = 400
    ) -> GaussianMixtures:
        """Maximum likelihood linear regression: apply one affine transform to all means.

        `states` is the (frames,) state of each observation. One sentence underdetermines the transform, so it is
        regularised towards the identity with the weight of `prior_frame_count` frames.
        """
        dimension_count = self.means.shape[2]
        means, variances = (
            self.means.reshape(-1, dimension_count),
            self.variances.reshape(-1, dimension_count),
        )
        indices, counts, sums = self._accumulate_statistics(observations, states)
        extended_means = np.hstack([means, np.ones((len(means), 1), np.float32)])
        observed = extended_means[indices]
        gram = (observed.T * (counts / variances[indices]).T[:, None].astype(np.float32)) @ observed
        prior_precisions = (prior_frame_count / variances.mean(axis=0))[:, None, None]
        gram += prior_precisions * np.diag((extended_means**2).mean(axis=0))
        residuals = ((sums - counts * means[indices]) / variances[indices]).T @ observed
        update = np.linalg.solve(gram, residuals[:, :, None])[:, :, 0].astype(np.float32)
        return replace(self, means=(means + extended_means @ update.T).reshape(self.means.shape))

    def adapt_map(
        self, observations: np.ndarray, states: np.ndarray, *, prior_frame_count: float = 40
    ) -> GaussianMixtures:
        """Maximum a posteriori: average each mean, weighted as `prior_frame_count` frames, with its own frames."""
        means = self.means.reshape(-1, self.means.shape[2]).copy()
        indices, counts, sums = self._accumulate_statistics(observations, states)
        means[indices] = (prior_frame_count * means[indices] + sums) / (prior_frame_count + counts)
        return replace(self, means=means.reshape(self.means.shape))

    @cached_property
    def _log_density_coefficients(self) -> np.ndarray:
        """(Gaussians, states, 2 * dimensions + 1): a weighted log density is linear in `_expand_quadratic(x)`."""
        precisions = 1 / self.variances
        normalisers = (np.log(2 * np.pi * self.variances) + self.means**2 * precisions).sum(2)
        constants = np.log(self.weights) - 0.5 * normalisers
        return np.dstack([self.means * precisions, -0.5 * precisions, constants]).astype(np.float32)

    def _accumulate_statistics(
        self, observations: np.ndarray, states: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Assign each frame to its state's most likely Gaussian.

        Return the (n,) flat indices of the Gaussians that got frames, their (n, 1) counts and (n, dimensions) sums.
        """
        coefficients = self._log_density_coefficients[:, states]
        best = np.einsum("gfd,fd->gf", coefficients, _expand_quadratic(observations)).argmax(axis=0)
        assignments = best * self.weights.shape[1] + states
        order = assignments.argsort()
        starts = np.flatnonzero(np.diff(assignments[order], prepend=-1))
        counts = np.diff(starts, append=len(order))
        return assignments[order[starts]], counts[:, None], np.add.reduceat(observations[order], starts)


def _expand_quadratic(observations: np.ndarray) -> np.ndarray:
    """Return the rows [x, x ** 2, 1]."""
    return np.hstack([observations, observations**2, np.ones((len(observations), 1), np.float32)])
