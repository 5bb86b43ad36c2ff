"""Fits support vector machines, and converts them to `RbfSvm`."""

import warnings
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.svm import SVC, SVR

from saywell_plugins.models.svm import RbfSvm


def tune_hyperparameters(
    estimator: SVC | SVR,
    grid: Mapping[str, Sequence[float]],
    features: np.ndarray,
    labels: np.ndarray,
    speakers: np.ndarray,
    *,
    scoring: str,
    max_rows: int,
    fold_count: int = 10,
) -> SVC | SVR:
    """Return `estimator` with the best parameters in `grid`, by speaker-grouped cross-validation on a subsample.

    With fewer speakers than `fold_count`, return it unchanged.
    """
    rows = np.random.default_rng(0).permutation(len(labels))[:max_rows]
    if len(set(speakers[rows])) < fold_count:
        return estimator
    search = GridSearchCV(
        estimator, grid, scoring=scoring, cv=GroupKFold(fold_count), refit=False, error_score=-1e9
    )
    # In a small corpus a fold may lack a class, which only makes the search noisier.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        search.fit(standardise_features(features)[rows], labels[rows], groups=speakers[rows])
    print(f"Best by {fold_count}-fold search: {search.best_params_}, {scoring} {search.best_score_:.3f}")
    return estimator.set_params(**search.best_params_)


def compute_feature_scales(features: np.ndarray) -> np.ndarray:
    """Return each column's standard deviation, or 1 for a constant column."""
    std = features.std(axis=0)
    return np.where(std > 1e-6, std, 1)


def standardise_features(features: np.ndarray) -> np.ndarray:
    return np.asarray((features - features.mean(axis=0)) / compute_feature_scales(features))


def fit_svm(estimator: SVC | SVR, features: np.ndarray, labels: np.ndarray) -> RbfSvm:
    """Fit `estimator` on standardised `features`.

    A classifier gets one output for each pair in `combinations(classes, 2)`, positive for the pair's first class.
    """
    estimator.fit(standardise_features(features), labels)
    weights, bias = estimator.dual_coef_.T, estimator.intercept_
    if isinstance(estimator, SVC) and len(estimator.classes_) == 2:
        weights, bias = -weights, -bias
    elif isinstance(estimator, SVC):
        # LIBSVM stores each support vector's coefficients against the other classes only, omitting its own.
        vector_classes = np.arange(len(estimator.classes_)).repeat(estimator.n_support_)
        weights = np.column_stack(
            [
                weights[:, second - 1] * (vector_classes == first)
                + weights[:, first] * (vector_classes == second)
                for first, second in combinations(range(len(estimator.classes_)), 2)
            ]
        )
    sqrt_gamma = np.sqrt(estimator.gamma)
    return RbfSvm(
        centre=features.mean(axis=0),
        scale=sqrt_gamma / compute_feature_scales(features),
        vectors=estimator.support_vectors_ * sqrt_gamma,
        weights=weights.astype(np.float32),
        bias=bias,
    )


def fit_least_squares_svm(
    features: np.ndarray, targets: np.ndarray, *, gamma: float, vector_count: int
) -> RbfSvm:
    """Fit a least-squares SVM to (rows, outputs) `targets`, on `vector_count` random support vectors.

    It scales to any number of rows, and predicts the conditional mean. An epsilon-insensitive loss would predict
    the median, which for phone scores is nearly always 100.
    """
    centre, scale = features.mean(axis=0), np.sqrt(gamma) / compute_feature_scales(features)
    vectors = np.random.default_rng(0).permutation((features - centre) * scale)[:vector_count]
    # Round to the saved precision before fitting: the weights are large, and would amplify the rounding error.
    vectors = vectors.astype(np.float16).astype(float)
    kernel = RbfSvm(centre, scale, vectors, np.eye(len(vectors)), np.zeros(len(vectors)))
    design, bias = kernel.compute_decision_values(features), targets.mean(axis=0)
    penalty = 3 * kernel.compute_decision_values(vectors / scale + centre) + 1e-3 * np.eye(len(vectors))
    weights = np.linalg.solve(design.T @ design + penalty, design.T @ (targets - bias))
    return RbfSvm(centre, scale, vectors, weights, bias)
