"""Training of an aligner's utterance verifier, which rejects readings of another text."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from saywell_plugins.decoding.utterance_verification import UTTERANCE_VERIFIER_FILENAME
from saywell_plugins.training.binary_classifier import fit_binary_classifier


class VerificationExample(NamedTuple):
    #: From `compute_match_features`.
    features: Sequence[float]
    #: Whether the recording is a reading of the script to which it was aligned.
    is_match: bool
    fold: int
    #: True for an unaugmented learner reading with its own script. The threshold is calibrated on these.
    is_calibration: bool = False


def train_utterance_verifier(
    examples: Iterable[VerificationExample], output_directory: Path, *, false_rejection_rate: float
) -> None:
    """Write the verifier to `output_directory`, and print its cross-validated rejection rates.

    The threshold rejects the fraction `false_rejection_rate` of the calibration examples, out of fold.
    """
    features, is_match, folds, is_calibration = map(np.array, zip(*examples, strict=True))
    classifier, margins = fit_binary_classifier(
        features, is_match, folds, sample_weights=np.ones(len(features)), l2_penalty=0.02
    )
    threshold_shift = float(np.quantile(margins[is_calibration], false_rejection_rate))
    classifier.save(output_directory / UTTERANCE_VERIFIER_FILENAME, threshold_shift=threshold_shift)
    print(
        f"Held-out speakers: {np.mean(margins[~is_match] < threshold_shift):.1%} of wrong texts and "
        f"{np.mean(margins[is_calibration] < threshold_shift):.1%} of learners' readings are rejected."
    )
