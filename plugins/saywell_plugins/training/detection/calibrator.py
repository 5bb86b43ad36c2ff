"""Fits the calibrator's linear corrections to the experts' scores, under a penalty on gaining from speed."""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from saywell.engine.training import TrainingJob
from saywell_plugins.scorers.calibrator import ScoreCalibrator
from saywell_plugins.training.detection.readings import LabelledReading, ReadingGenerator

#: The weight of a native's row, whose target is full marks, and of a sped-up learner's, beside a learner's own.
_NATIVE_WEIGHT, _SPEED_WEIGHT = 2.0, 0.3
#: The weight of the squared mean gain from speed, beside the mean squared error.
_SPEED_GAIN_PENALTIES = {"phones": 3.0, "words": 3.0, "stress": 0.0, "overall": 0.4, "accuracy": 30.0}
_RIDGE_PENALTY = 1e-4
#: The corrections are fitted to single members of the rater. The whole ensemble needs less correcting.
_SHRINKAGE = {"phones": 0.6, "words": 0.6}


class Rows(NamedTuple):
    """One reading's rows at one level."""

    features: np.ndarray
    scores: np.ndarray
    #: From 0 to 1, or NaN.
    targets: np.ndarray
    #: `native`, or a learner's condition.
    group: str
    utterance_id: str


def train_calibrator(job: TrainingJob) -> None:
    generator = ReadingGenerator(job)
    calibrator: ScoreCalibrator = generator.engine.registry.get_component("calibrator", ScoreCalibrator)
    fit_calibrator(collect_rows(generator.generate_readings(with_errors=False), calibrator), job.output)


def collect_rows(readings: Iterable[LabelledReading], calibrator: ScoreCalibrator) -> dict[str, list[Rows]]:
    rows = defaultdict(list)
    for labelled in readings:
        phrases = calibrator.build_inputs(labelled.reading)
        group = labelled.condition if labelled.kind == "learner" else "native"
        for level, targets in _get_targets(labelled, len(phrases)).items():
            scores, features = map(np.concatenate, zip(*(phrase[level] for phrase in phrases), strict=True))
            rows[level].append(
                Rows(features, scores, np.array(targets, float) / 100, group, labelled.utterance.id)
            )
    return rows


def _get_targets(labelled: LabelledReading, phrase_count: int) -> dict[str, list[float | None]]:
    utterance = labelled.utterance
    indices = [index for index, word in enumerate(labelled.reading.alignment.words) if word.phones]
    is_native = labelled.kind != "learner"
    return {
        "phones": labelled.get_phone_marks().tolist(),
        "words": [100 if is_native else utterance.words[index].accuracy for index in indices],
        "stress": [100 if is_native else utterance.words[index].stress for index in indices],
        "overall": [100 if is_native else utterance.overall] * phrase_count,
        "accuracy": [100 if is_native else utterance.accuracy] * phrase_count,
    }


def fit_calibrator(rows: dict[str, list[Rows]], output_directory: Path) -> None:
    coefficients = {
        level: (_SHRINKAGE.get(level, 1) * fit_level(rows[level], _SPEED_GAIN_PENALTIES[level]))
        .round(5)
        .tolist()
        for level in rows
    }
    (output_directory / "coefficients.json").write_text(json.dumps(coefficients), encoding="utf-8")


def fit_level(readings: list[Rows], speed_gain_penalty: float) -> np.ndarray:
    """Solve for the coefficients (features,) by weighted least squares."""
    group_weights = {"original": 1, "native": _NATIVE_WEIGHT, "speed": _SPEED_WEIGHT}
    features = np.concatenate([rows.features for rows in readings])
    residuals = np.concatenate([rows.targets - rows.scores for rows in readings])
    weights = np.concatenate([np.full(len(rows.scores), group_weights[rows.group]) for rows in readings])
    weights = weights * ~np.isnan(residuals) / weights.sum()

    # The mean change in the features, and in the rater's score, when the same reading is played faster.
    originals = {rows.utterance_id: rows for rows in readings if rows.group == "original"}
    pairs = [(originals[rows.utterance_id], rows) for rows in readings if rows.group == "speed"]
    feature_gain = np.mean(
        [fast.features.mean(axis=0) - slow.features.mean(axis=0) for slow, fast in pairs], axis=0
    )
    score_gain = np.mean([fast.scores.mean() - slow.scores.mean() for slow, fast in pairs])

    gram = (features.T * weights) @ features + speed_gain_penalty * np.outer(feature_gain, feature_gain)
    moment = (
        features.T @ (weights * np.nan_to_num(residuals)) - speed_gain_penalty * score_gain * feature_gain
    )
    return np.asarray(np.linalg.solve(gram + _RIDGE_PENALTY * np.eye(len(gram)), moment))
