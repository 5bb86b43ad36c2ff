"""Collects correctly pronounced vowels, and trains the long/short SVMs of `vowel-svm` on them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.svm import SVC
from tqdm import tqdm

from saywell.engine.training import TrainingJob
from saywell.errors import SaywellError
from saywell.reading import AlignedPhone, Reading
from saywell_plugins.classifiers.vowel_svm import VOWEL_PAIRS, get_pair_model_path
from saywell_plugins.phone_features.vowels import compute_phonetic_features, find_contrastive_vowels
from saywell_plugins.training.classic.aligned_examples import AlignedExample, load_aligned_examples
from saywell_plugins.training.classic.dataset import MIN_CORRECT_SCORE
from saywell_plugins.training.classic.svm import fit_svm, standardise_features, tune_hyperparameters

#: The fraction of correctly pronounced vowels that the thresholds flag, in cross-validation by speaker.
_FALSE_POSITIVE_RATE = 0.01
_MIN_VOWEL_COUNT, _MAX_VOWEL_COUNT = 10, 1500


@dataclass(frozen=True)
class VowelDataset:
    """Each array has one row for each vowel token."""

    features: np.ndarray
    #: ARPAbet symbols.
    phones: np.ndarray
    speakers: np.ndarray
    is_native: np.ndarray


def collect_correct_vowels(
    examples: Sequence[AlignedExample],
    phones: Collection[str],
    compute_features: Callable[[Reading, AlignedPhone], np.ndarray],
) -> VowelDataset:
    """Return the contrastive tokens of `phones` that are scored at least `MIN_CORRECT_SCORE`."""
    rows = [
        (compute_features(example.reading, vowel), vowel.phone, example.speaker, example.audio.is_native)
        for example in tqdm(examples, "Computing vowel features")
        for index in find_contrastive_vowels(example.reading)
        if (vowel := example.reading.alignment.phones[index]).phone in phones
        and example.phone_scores[index] >= MIN_CORRECT_SCORE
    ]
    if len(rows) < _MIN_VOWEL_COUNT:
        raise SaywellError(
            f"training requires at least {_MIN_VOWEL_COUNT} stressed vowels scored {MIN_CORRECT_SCORE} or more; "
            f"found {len(rows)}"
        )
    return VowelDataset(*map(np.array, zip(*rows, strict=True)))


def train_vowel_svms(job: TrainingJob) -> None:
    """Write one SVM, with a threshold for each of its two vowels, for every pair that has enough data."""
    paired_vowels = {vowel for pair in VOWEL_PAIRS for vowel in pair}
    dataset = collect_correct_vowels(load_aligned_examples(job), paired_vowels, compute_phonetic_features)
    rng = np.random.default_rng(0)
    for pair in VOWEL_PAIRS:
        class_rows = [
            rng.permutation(np.flatnonzero(dataset.phones == vowel))[:_MAX_VOWEL_COUNT] for vowel in pair
        ]
        if any(len(set(dataset.speakers[rows])) < 3 or len(rows) < _MIN_VOWEL_COUNT for rows in class_rows):
            print(
                f"Skipping {'/'.join(pair)}: each vowel needs {_MIN_VOWEL_COUNT} correct tokens and 3 speakers."
            )
            continue
        rows = np.concatenate(class_rows)
        features, speakers = dataset.features[rows], dataset.speakers[rows]
        is_short = dataset.phones[rows] == pair[1]
        estimator = tune_hyperparameters(
            SVC(gamma=0.003, class_weight="balanced"),
            {"C": [1.0, 4.0], "gamma": [0.002, 0.006]},
            features,
            is_short,
            speakers,
            scoring="balanced_accuracy",
            max_rows=1500,
            fold_count=4,
        )
        decision_values = cross_val_predict(
            estimator,
            standardise_features(features),
            is_short,
            groups=speakers,
            cv=GroupKFold(3),
            method="decision_function",
        )
        class_margins = -decision_values[~is_short], decision_values[is_short]
        thresholds = np.array([np.quantile(margins, _FALSE_POSITIVE_RATE) for margins in class_margins])
        svm = fit_svm(estimator, features, is_short)
        svm.save(get_pair_model_path(job.output, pair), thresholds=thresholds.clip(max=-0.5))
    if not any(job.output.iterdir()):
        raise SaywellError(
            "training requires a pair whose vowels each have correct tokens from at least 3 speakers"
        )
