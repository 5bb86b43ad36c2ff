"""SVM inference in NumPy, against scikit-learn."""

from itertools import combinations

import numpy as np
import pytest
from sklearn.svm import SVC, SVR

from saywell_plugins.models.svm import RbfSvm, vote_one_vs_one
from saywell_plugins.training.classic.svm import fit_svm, standardise_features


@pytest.fixture
def features():
    return np.random.default_rng(0).normal([0, 50, 3], [1, 20, 0.1], (300, 3))


@pytest.mark.parametrize("classes", [(0, 1, 2, 3), (0, 1, 3), (0, 3)])
def test_saved_classifier_matches_scikit_learn(features, classes, tmp_path):
    labels = np.take(classes, (features[:, 0] * 1.5 + features[:, 1] / 30).astype(int), mode="clip")
    estimator, path = SVC(gamma=0.3), tmp_path / "model.npz"
    fit_svm(estimator, features, labels).save(path, class_pairs=np.array(list(combinations(classes, 2))))
    svm, arrays = RbfSvm.load(path)
    predictions = vote_one_vs_one(svm.compute_decision_values(features), arrays["class_pairs"], class_count=4)
    assert np.mean(predictions == estimator.predict(standardise_features(features))) > 0.99


def test_regressor_matches_scikit_learn(features):
    estimator = SVR(gamma=0.3, C=10)
    predictions = fit_svm(estimator, features, features[:, 0] ** 2).compute_decision_values(features)[:, 0]
    assert predictions == pytest.approx(estimator.predict(standardise_features(features)), abs=1e-4)
