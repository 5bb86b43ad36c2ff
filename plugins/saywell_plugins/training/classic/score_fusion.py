"""Trains `svr`: a linear score and a calibration cubic for each aspect, and the regressor that fuses the three."""

from copy import copy
from pathlib import Path

import numpy as np
from scipy.optimize import nnls
from sklearn.svm import SVR
from tqdm import tqdm

from saywell.components import Scorer
from saywell.engine import Engine
from saywell.engine.training import TrainingJob
from saywell.errors import SaywellError
from saywell.reading import Rating, Reading
from saywell_plugins.scorers.svr import (
    ASPECT_COLUMNS,
    MIN_PHRASE_WORDS,
    AspectModel,
    build_utterance_features,
)
from saywell_plugins.training.classic.aligned_examples import load_aligned_examples
from saywell_plugins.training.classic.svm import (
    compute_feature_scales,
    fit_svm,
    standardise_features,
    tune_hyperparameters,
)

#: The sign to which the coefficient of each column of `build_utterance_features` is constrained.
_COEFFICIENT_SIGNS = np.array([1, 1, 1, 1, 1, -1, -1, -1, 1])
_MIN_READING_COUNT = 5


def train_score_fusion(job: TrainingJob, output_path: Path) -> None:
    examples = [
        example
        for example in load_aligned_examples(job)
        if len(example.reading.alignment.spoken) >= MIN_PHRASE_WORDS
    ]
    if len(examples) < _MIN_READING_COUNT:
        raise SaywellError(
            f"training requires at least {_MIN_READING_COUNT} readings of {MIN_PHRASE_WORDS} words or more; "
            f"found {len(examples)}"
        )
    features = np.array(
        [
            build_utterance_features(example.reading, _run_preceding_scorers(job.engine, example.reading))
            for example in tqdm(examples, "Scoring")
        ]
    )
    linear, ranges, cubics = np.zeros((features.shape[1] + 1, len(ASPECT_COLUMNS))), [], []
    for aspect_index, (aspect, columns) in enumerate(ASPECT_COLUMNS.items()):
        scores = np.array([example.get_utterance_score(aspect) for example in examples])
        inputs, signs = features[:, columns], _COEFFICIENT_SIGNS[columns]
        magnitudes = nnls(standardise_features(inputs) * signs, scores - scores.mean())[0]
        coefficients = magnitudes * signs / compute_feature_scales(inputs)
        intercept = scores.mean() - inputs.mean(axis=0) @ coefficients
        linear[columns, aspect_index], linear[-1, aspect_index] = coefficients, intercept
        raw_scores = inputs @ coefficients + intercept
        ranges.append((raw_scores.min() - 1e-6, raw_scores.max() + 1e-6))
        cubics.append(_fit_monotonic_cubic(raw_scores, scores, *ranges[-1]))
    aspect_model = AspectModel(linear, np.array(ranges), np.array(cubics))
    aspect_scores = aspect_model.predict_scores(features)
    overall_scores = np.array([example.get_utterance_score("overall") for example in examples])
    estimator = tune_hyperparameters(
        SVR(C=100, gamma=0.01, epsilon=4),
        # Small gammas only: with a narrow kernel, the overall score could fall as an aspect improves.
        {"C": [30.0, 300.0], "gamma": [0.003, 0.02]},
        aspect_scores,
        overall_scores,
        np.array([example.speaker for example in examples]),
        scoring="neg_root_mean_squared_error",
        max_rows=1200,
        fold_count=5,
    )
    fit_svm(estimator, aspect_scores, overall_scores).save(output_path, **vars(aspect_model))


def _run_preceding_scorers(engine: Engine, reading: Reading) -> Rating:
    """Return the merged rating of the pipeline's scorers before `svr`, leaving `reading.rating` unchanged."""
    names, reading = engine.pipeline.scorers, copy(reading)
    for name in names[: names.index("svr")] if "svr" in names else names:
        scorer: Scorer = engine.registry.get_component(name, Scorer)
        rating = scorer.score(reading)
        reading.rating = reading.rating.model_copy(
            update={key: getattr(rating, key) for key in rating.model_fields_set}
        )
    return reading.rating


def _fit_monotonic_cubic(raw_scores: np.ndarray, targets: np.ndarray, low: float, high: float) -> np.ndarray:
    """Return a row of `AspectModel.cubics` that is non-decreasing from `low` to `high`, fitted by least squares.

    The cubic is a non-negative combination of a constant and the three cumulative Bernstein polynomials.
    """
    position = np.polynomial.Polynomial([-low, 100]) / max(high - low, 1)
    basis = [position**0, 1 - (1 - position) ** 3, 3 * position**2 - 2 * position**3, position**3]
    weights = nnls(np.column_stack([polynomial(raw_scores / 100) for polynomial in basis]), targets)[0]
    return np.asarray(
        weights @ [np.pad(polynomial.coef, (0, 4 - len(polynomial.coef))) for polynomial in basis]
    )
