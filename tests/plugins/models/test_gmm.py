import numpy as np
import pytest
from scipy.stats import norm

from saywell_plugins.models.gmm import GaussianMixtures


@pytest.fixture
def mixtures():
    rng = np.random.default_rng(0)
    means = rng.normal(0, 6, (2, 30, 4)).astype(np.float32)
    variances = rng.uniform(0.3, 1, means.shape).astype(np.float32)
    return GaussianMixtures(means, variances, np.full((2, 30), 0.5, np.float32))


def test_log_likelihoods_match_scipy(mixtures):
    frame = mixtures.means[0, 3] + 0.5
    log_densities = norm.logpdf(frame, mixtures.means, np.sqrt(mixtures.variances)).sum(axis=2) + np.log(0.5)
    assert mixtures.compute_log_likelihoods(frame[None])[0] == pytest.approx(
        np.logaddexp(*log_densities), rel=1e-3
    )


def test_mllr_adapts_all_states_and_map_adapts_only_observed_states(mixtures):
    speaker_means = mixtures.means * np.float32(1.05) + np.float32(0.4)
    states = np.arange(20).repeat(2000)
    observations = speaker_means[0, states]
    assert mixtures.adapt_mllr(observations, states).means == pytest.approx(speaker_means, abs=0.06)
    map_means = mixtures.adapt_map(observations, states).means
    assert map_means[0, :20] == pytest.approx(speaker_means[0, :20], abs=0.06)
    assert (map_means[:, 20:] == mixtures.means[:, 20:]).all()
