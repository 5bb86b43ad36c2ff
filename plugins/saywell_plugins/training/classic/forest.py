"""Trains `forest` on derived labels, because no corpus annotates tongue position.

A correctly pronounced vowel is labelled correct for its own target, and with the corresponding diagnosis for each
target that has it as a neighbour.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.neural_network import MLPClassifier

from saywell.corpus.utterance import assign_speaker_folds
from saywell.engine.training import TrainingJob
from saywell.errors import SaywellError
from saywell.text.phones import INDEX, VOWELS
from saywell_plugins.classifiers.forest import ForestOptions, VowelEncoder
from saywell_plugins.extractors.gmm import GmmExtractor
from saywell_plugins.models.forest import RandomForest
from saywell_plugins.phone_features.vowel_space import DIAGNOSES, VOWEL_NEIGHBOURS
from saywell_plugins.phone_features.vowels import compute_tandem_features
from saywell_plugins.training.classic.aligned_examples import load_aligned_examples
from saywell_plugins.training.classic.vowels import VowelDataset, collect_correct_vowels

_EPOCH_COUNT, _FOLD_COUNT = 30, 4


@dataclass(frozen=True)
class DiagnosisExamples:
    #: The spoken vowel's row in a `VowelDataset`, and the target vowel's index in `PHONES`.
    rows: np.ndarray
    target_ids: np.ndarray
    #: 0 for correct, otherwise 1 + the index in `DIAGNOSES`.
    labels: np.ndarray


def train_vowel_forest(
    job: TrainingJob, options: ForestOptions
) -> tuple[Sequence[np.ndarray], VowelEncoder, RandomForest]:
    """Return the current tandem projection of `gmm`, and the encoder and forest trained on its output."""
    gmm: GmmExtractor = job.engine.registry.get_component("gmm", GmmExtractor)
    projection = gmm.model.projection
    compute_features = partial(compute_tandem_features, projection=projection)
    dataset = collect_correct_vowels(load_aligned_examples(job), VOWEL_NEIGHBOURS, compute_features)
    forest = fit_forest(*encode_out_of_fold(dataset), options)
    return projection, fit_encoder(dataset), forest


def derive_examples(dataset: VowelDataset, *, max_per_label: int | None = None) -> DiagnosisExamples:
    """`max_per_label` limits the examples of each combination of target and label."""
    rng, examples = np.random.default_rng(0), []
    for target, neighbours in VOWEL_NEIGHBOURS.items():
        vowel_by_label = {0: target}
        vowel_by_label |= {1 + DIAGNOSES.index(diagnosis): vowel for diagnosis, vowel in neighbours.items()}
        for label, vowel in vowel_by_label.items():
            rows = rng.permutation(np.flatnonzero(dataset.phones == vowel))[:max_per_label]
            examples += [(row, INDEX[target], label) for row in rows]
    return DiagnosisExamples(*np.array(examples).T)


def fit_encoder(dataset: VowelDataset, training_rows: np.ndarray | slice = slice(None)) -> VowelEncoder:
    """Fit the min-max scaling on all rows, and the network on `training_rows`."""
    feature_min, feature_max = dataset.features.min(axis=0), dataset.features.max(axis=0) + 1e-6
    scaled = ((dataset.features - feature_min) / (feature_max - feature_min))[training_rows]
    mean, std = scaled.mean(axis=0), scaled.std(axis=0) + 1e-3
    phone_ids = np.array([INDEX[phone] for phone in dataset.phones[training_rows]])
    network = MLPClassifier((128,), alpha=1, random_state=0)
    for _ in range(_EPOCH_COUNT):
        network.partial_fit((scaled - mean) / std, phone_ids, classes=np.arange(len(VOWELS)))
    # The standardisation is folded into the first layer.
    input_weights = network.coefs_[0] / std[:, None]
    layers = (
        np.vstack([input_weights, network.intercepts_[0] - mean @ input_weights]),
        np.vstack([network.coefs_[1], network.intercepts_[1]]),
    )
    return VowelEncoder(feature_min, feature_max, [layer.astype(np.float32) for layer in layers])


def encode_out_of_fold(dataset: VowelDataset) -> tuple[np.ndarray, np.ndarray]:
    """Return the forest's (inputs, labels). Each row is encoded by a network not trained on its speaker."""
    fold_by_speaker = assign_speaker_folds(dataset.speakers, _FOLD_COUNT)
    folds = np.array([fold_by_speaker[speaker] for speaker in dataset.speakers])
    if len(set(folds)) < 2 or len(set(dataset.phones)) < 3:
        raise SaywellError("training requires correct tokens of at least 3 different vowels and 2 speakers")
    examples, inputs, labels = derive_examples(dataset, max_per_label=1500), [], []
    for fold in np.unique(folds):
        encoder, in_fold = fit_encoder(dataset, folds != fold), folds[examples.rows] == fold
        inputs.append(
            encoder.encode_vowels(dataset.features[examples.rows[in_fold]], examples.target_ids[in_fold])
        )
        labels.append(examples.labels[in_fold])
    return np.concatenate(inputs), np.concatenate(labels)


def fit_forest(inputs: np.ndarray, labels: np.ndarray, options: ForestOptions) -> RandomForest:
    """Fit a scikit-learn forest, and convert it to compact arrays."""
    classifier = RandomForestClassifier(
        options.trees,
        criterion=options.criterion,
        min_samples_leaf=20,
        max_samples=0.6,
        class_weight="balanced",
        random_state=0,
    ).fit(inputs, labels)
    trees = [estimator.tree_ for estimator in classifier.estimators_]
    is_internal = np.concatenate([tree.children_right > 0 for tree in trees])
    leaf_probabilities = np.zeros((len(is_internal), 1 + len(DIAGNOSES)), np.uint8)
    quantised = np.concatenate([tree.value[:, 0] * 255 for tree in trees]).round()
    leaf_probabilities[:, classifier.classes_] = quantised * ~is_internal[:, None]
    right_offsets = np.concatenate([tree.children_right - np.arange(tree.node_count) for tree in trees])
    return RandomForest(
        roots=np.cumsum([0] + [tree.node_count for tree in trees[:-1]]),
        feature_indices=(np.concatenate([tree.feature for tree in trees]) * is_internal).astype(np.uint8),
        thresholds=np.concatenate([tree.threshold for tree in trees]).astype(np.float16),
        right_offsets=(right_offsets * is_internal).astype(np.int16),
        leaf_probabilities=leaf_probabilities,
    )
