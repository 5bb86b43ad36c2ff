"""Cross-validated training of a `BinaryClassifier`."""

from typing import Any

import numpy as np

from saywell_plugins.models.binary_classifier import BinaryClassifier


def fit_binary_classifier(
    features: np.ndarray,
    labels: np.ndarray,
    folds: np.ndarray,
    *,
    sample_weights: np.ndarray,
    l2_penalty: float,
    **mlp_options: Any,
) -> tuple[BinaryClassifier, np.ndarray]:
    """Fit `features` (rows, features) to boolean `labels` (rows,).

    Returns the classifier fitted to all rows, and each row's out-of-fold margin (rows,) in log odds.
    `mlp_options` override the defaults given to `MLPClassifier`.
    """
    from sklearn.neural_network import MLPClassifier

    mean, std = features.mean(axis=0), features.std(axis=0) + 1e-9

    def fit_subset(mask: np.ndarray) -> BinaryClassifier:
        model = MLPClassifier(
            (16,), "tanh", alpha=l2_penalty, learning_rate_init=0.01, tol=5e-4, random_state=0
        ).set_params(**mlp_options)
        model.fit((features[mask] - mean) / std, labels[mask], sample_weights[mask])
        # The standardisation is merged into the hidden layer.
        hidden_weights = model.coefs_[0] / std[:, None]
        return BinaryClassifier(
            hidden_weights=hidden_weights,
            hidden_bias=model.intercepts_[0] - mean @ hidden_weights,
            output_weights=model.coefs_[1][:, 0],
            threshold=-model.intercepts_[1][0],
        )

    margins = np.empty(len(features))
    for fold in np.unique(folds):
        margins[folds == fold] = fit_subset(folds != fold).compute_margin(features[folds == fold])
    return fit_subset(folds >= 0), margins
