"""Evaluates each classic component on the test speakers, and prints the tables behind docs/papers.md."""

import time
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from sklearn.metrics import balanced_accuracy_score, confusion_matrix, f1_score, roc_auc_score

from saywell import Engine, Settings
from saywell.corpus.librispeech import read_librispeech
from saywell.corpus.speechocean import read_speechocean
from saywell.corpus.utterance import Utterance
from saywell.engine.marking import get_grade_for_score
from saywell.engine.training import TrainingJob
from saywell.results import Assessment, FluencyMeasures
from saywell.text.phones import CONFUSIONS, INDEX, PHONES
from saywell.utils.statistics import compute_pearson
from saywell_plugins.classifiers.forest import ForestOptions
from saywell_plugins.classifiers.vowel_svm import VOWEL_PAIRS
from saywell_plugins.phone_features.gop import GOP_MEASURES, compute_gop_statistics
from saywell_plugins.phone_features.vowel_space import DIAGNOSES, VOWEL_NEIGHBOURS
from saywell_plugins.phone_features.vowels import compute_phonetic_features
from saywell_plugins.training.classic.aligned_examples import (
    AlignedExample,
    align_examples,
    load_aligned_examples,
)
from saywell_plugins.training.classic.dataset import MIN_CORRECT_SCORE, AudioExample
from saywell_plugins.training.classic.forest import (
    derive_examples,
    encode_out_of_fold,
    fit_encoder,
    fit_forest,
)
from saywell_plugins.training.classic.prosody import compute_contour_distance
from saywell_plugins.training.classic.vowels import collect_correct_vowels

type Results = Sequence[tuple[AlignedExample, Assessment]]

#: A phone with a lower expert score counts as mispronounced.
_ERROR_SCORE_THRESHOLD = 25
#: For each phone, the index of its most common confusion.
_CONFUSION_IDS = np.array([INDEX[CONFUSIONS[phone][0]] for phone in PHONES])


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row), "|")


def correlate_pairs(pairs: Iterable[tuple[float, float]]) -> float:
    return compute_pearson(np.array(list(pairs)))


def pair_phones_with_labels(results: Results) -> list[tuple]:
    """Return (phone result, expert score) pairs. The phones of omitted words are included, with a score of 0."""
    return [
        pair
        for example, result in results
        for pair in zip(
            (phone for word in result.words for phone in word.phones),
            example.audio.utterance.phone_marks,
            strict=True,
        )
    ]


def report_agreement(learners: Results, natives: Results) -> None:
    phones = pair_phones_with_labels(learners)
    words = [
        pair
        for example, result in learners
        for pair in zip(result.words, example.audio.utterance.words, strict=True)
    ]
    rows = [
        ("phone", correlate_pairs((phone.score, score) for phone, score in phones), ""),
        ("word", correlate_pairs((word.score, labels.accuracy) for word, labels in words), ""),
    ]
    for aspect in ("accuracy", "fluency", "prosody", "overall"):
        correlation = correlate_pairs(
            (getattr(result.scores, aspect), example.get_utterance_score(aspect))
            for example, result in learners
        )
        native_mean = np.mean([getattr(result.scores, aspect) for _, result in natives])
        rows.append((aspect, correlation, f"{native_mean:.1f}"))
    print_table("`classic` against the experts", ["Score", "Pearson", "Natives' mean"], rows)
    groups = {
        f"learners, scored {MIN_CORRECT_SCORE} or more": [
            phone for phone, score in phones if score >= MIN_CORRECT_SCORE
        ],
        f"learners, scored under {_ERROR_SCORE_THRESHOLD}": [
            phone for phone, score in phones if score < _ERROR_SCORE_THRESHOLD
        ],
        "natives": [phone for _, result in natives for word in result.words for phone in word.phones],
    }
    flag_rates = [(name, np.mean([bool(phone.error) for phone in group])) for name, group in groups.items()]
    print_table("Flags", ["Phones", "Fraction flagged"], flag_rates)


def report_gop_measures(examples: Sequence[AlignedExample]) -> None:
    """A planted error is a correct phone scored as its most common confusion, with the same alignment."""
    scores, rows = np.concatenate([example.phone_scores for example in examples]), []
    is_correct = scores >= MIN_CORRECT_SCORE
    is_unambiguous = is_correct | (scores < _ERROR_SCORE_THRESHOLD)
    for adaptation in ((), ("mllr",), ("map",), ("mllr", "map")):
        statistics = []
        for example in examples:
            reading = copy(example.reading)
            acoustics = replace(reading.recording.feature("gmm"), adaptation=adaptation)
            reading.recording = replace(reading.recording, features={"gmm": acoustics})
            statistics.append(compute_gop_statistics(reading))
        planted = [replace(item, phone_ids=_CONFUSION_IDS[item.phone_ids]) for item in statistics]
        for measure in GOP_MEASURES if len(adaptation) == 2 else ("gop",):
            values, planted_values = (
                np.concatenate([item.compute_measure(measure) for item in group])
                for group in (statistics, planted)
            )
            planted_auc = roc_auc_score(
                np.repeat([1, 0], is_correct.sum()),
                np.concatenate([values[is_correct], planted_values[is_correct]]),
            )
            expert_auc = roc_auc_score(is_correct[is_unambiguous], values[is_unambiguous])
            correlation = correlate_pairs(zip(values, scores, strict=True))
            rows.append((measure, " + ".join(adaptation) or "none", correlation, expert_auc, planted_auc))
    print_table(
        "GOP measures", ["Measure", "Adaptation", "Pearson", "AUC, experts' errors", "AUC, planted"], rows
    )


def report_grades(learners: Results) -> None:
    phones = pair_phones_with_labels(learners)
    expected = [get_grade_for_score(score) for _, score in phones]
    predictions = {
        "`svm`": [phone.grade for phone, _ in phones],
        "always `correct`": ["correct"] * len(expected),
    }
    rows = [
        (name, np.mean(np.equal(expected, predicted)), f1_score(expected, predicted, average="macro"))
        for name, predicted in predictions.items()
    ]
    print_table("Four grades", ["Classifier", "Accuracy", "Macro-F1"], rows)


def report_prosody(engine: Engine, learners: Results, natives: Results) -> None:
    pairs_by_measure = {
        name: [
            (getattr(result.fluency, name), example.get_utterance_score("fluency"))
            for example, result in learners
        ]
        for name in FluencyMeasures.model_fields
    }
    pairs_by_measure["intonation, with prosody"] = [
        (result.intonation.score, example.get_utterance_score("prosody"))
        for example, result in learners
        if result.intonation
    ]
    correlations = [(name, correlate_pairs(pairs)) for name, pairs in pairs_by_measure.items()]
    print_table("Fluency and intonation", ["Measure", "Pearson"], correlations)
    model, rows = engine.registry.get_component("dtw").model, []
    conditions = [
        ("learners", learners, 1),
        ("natives", natives, 1),
        ("natives, flattened", natives, 0.1),
        ("natives, inverted", natives, -1),
    ]
    for name, results, pitch_scale in conditions:
        distances = [
            compute_contour_distance(model, example.reading, pitch_scale=pitch_scale)
            for example, result in results
            if len(result.words) > 3
        ]
        scores = np.array([model.compute_score(distance) for distance in distances if np.isfinite(distance)])
        rows.append((name, f"{scores.mean():.0f}", np.mean(scores < 60)))
    print_table(
        "Intonation against the predicted contours", ["Pitch", "Mean score", "Fraction under 60"], rows
    )


def report_vowel_pairs(engine: Engine, examples: Sequence[AlignedExample]) -> None:
    paired_vowels = {vowel for pair in VOWEL_PAIRS for vowel in pair}
    dataset = collect_correct_vowels(examples, paired_vowels, compute_phonetic_features)
    is_short = np.isin(dataset.phones, [short for _, short in VOWEL_PAIRS])
    is_predicted_short, all_rows = np.zeros_like(is_short), np.ones_like(is_short)
    pair_masks = {"/".join(pair): np.isin(dataset.phones, pair) for pair in VOWEL_PAIRS}
    for pair, mask in zip(VOWEL_PAIRS, pair_masks.values(), strict=True):
        svm, _ = engine.registry.get_component("vowel-svm").models[pair]
        is_predicted_short[mask] = svm.compute_decision_values(dataset.features[mask])[:, 0] < 0
    rows = []
    for name, mask in (pair_masks | {"all": all_rows}).items():
        subsets = (mask, mask & ~dataset.is_native, mask & dataset.is_native)
        accuracies = [
            balanced_accuracy_score(is_short[subset], is_predicted_short[subset]) for subset in subsets
        ]
        rows.append((name, mask.sum(), *accuracies))
    print_table(
        "Long and short vowels: balanced accuracy", ["Pair", "Vowels", "All", "Learners", "Natives"], rows
    )


def report_forest(
    engine: Engine, test_examples: Sequence[AlignedExample], training_examples: Sequence[AlignedExample]
) -> None:
    """Evaluate the packaged forest and, given `training_examples`, new forests by criterion and tree count."""
    classifier = engine.registry.get_component("forest")
    dataset = collect_correct_vowels(test_examples, VOWEL_NEIGHBOURS, classifier.compute_features)
    examples = derive_examples(dataset)
    labels, target_ids = examples.labels, examples.target_ids
    features, is_native = dataset.features[examples.rows], dataset.is_native[examples.rows]

    def compute_metrics(predictions: np.ndarray, mask: np.ndarray | slice = slice(None)) -> list[float]:
        counts = confusion_matrix(labels[mask], predictions[mask])
        recalls = counts.diagonal() / counts.sum(axis=1)
        return [
            counts.trace() / counts.sum(),
            recalls.mean(),
            *recalls,
            counts[1:, 0].sum() / counts[1:].sum(),
        ]

    header = [
        "Accuracy",
        "Balanced",
        *(f"Recall, {name}" for name in ("correct", *DIAGNOSES)),
        "False acceptance",
    ]
    probabilities = classifier.predict_probabilities(features, target_ids)
    predictions = probabilities.argmax(axis=1)
    target_likelihoods = np.array(
        [
            np.bincount(target_ids[labels == label], minlength=len(PHONES)) / np.sum(labels == label)
            for label in range(4)
        ]
    )
    rows = [
        ("all", *compute_metrics(predictions)),
        ("learners", *compute_metrics(predictions, ~is_native)),
        ("natives", *compute_metrics(predictions, is_native)),
        ("baseline: target vowel only", *compute_metrics(target_likelihoods.argmax(axis=0)[target_ids])),
    ]
    print_table(f"The packaged forest, on {len(dataset.phones)} vowels", ["Speakers", *header], rows)
    # In the pipeline, the forest receives only flagged vowels, and chooses among the three diagnoses.
    is_error, diagnoses = labels > 0, 1 + probabilities[:, 1:].argmax(axis=1)
    masks = {"all": is_error, "learners": is_error & ~is_native, "natives": is_error & is_native}
    rows = [(name, balanced_accuracy_score(labels[mask], diagnoses[mask])) for name, mask in masks.items()]
    print_table("Diagnosis of a vowel known to be wrong", ["Speakers", "Balanced accuracy"], rows)
    if not training_examples:
        return
    training_dataset = collect_correct_vowels(
        training_examples, VOWEL_NEIGHBOURS, classifier.compute_features
    )
    test_inputs = fit_encoder(training_dataset).encode_vowels(features, target_ids)
    training_inputs, training_labels = encode_out_of_fold(training_dataset)
    rows = []
    for criterion in ("gini", "entropy"):
        forest = fit_forest(training_inputs, training_labels, ForestOptions(trees=40, criterion=criterion))
        for tree_count in (1, 5, 11, 15, 18, 40):
            probabilities = replace(forest, roots=forest.roots[:tree_count]).predict_probabilities(
                test_inputs
            )
            rows.append((criterion, tree_count, *compute_metrics(probabilities.argmax(axis=1))))
    print_table("Forests by split criterion and number of trees", ["Criterion", "Trees", *header], rows)


def assess_utterances(
    engine: Engine, utterances: Sequence[Utterance], *, is_native: bool
) -> tuple[Results, float]:
    """Return the results of the utterances that were not rejected, and the CPU seconds per second of audio."""
    start_time = time.process_time()
    examples = [
        AudioExample(utterance, engine.load_recording(utterance.path).samples, is_native)
        for utterance in utterances
    ]
    results = [
        (example, engine.assess_reading(example.reading)) for example in align_examples(engine, examples)
    ]
    cpu_seconds = time.process_time() - start_time
    return results, cpu_seconds / sum(example.create_recording(engine).duration for example in examples)


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--every", "stride", default=1, help="Use one test reading in this many.")
@click.option(
    "--regrow/--no-regrow",
    "retrain_forests",
    default=True,
    help="Train forests for each split criterion; this aligns the training set.",
)
def main(data: Path, stride: int, retrain_forests: bool) -> None:
    """DATA is the directory that contains speechocean762/ and librispeech/."""
    engine = Engine(Settings(), preset="classic")
    learner_directory, native_directory = data / "speechocean762", data / "librispeech"
    utterances = read_speechocean(learner_directory, "test")[::stride]
    learners, real_time_factor = assess_utterances(engine, utterances, is_native=False)
    rejected_count = len(utterances) - len(learners)
    print(
        f"{rejected_count} of {len(utterances)} learners' readings rejected; {real_time_factor:.4f} CPU-s a second."
    )
    natives, _ = assess_utterances(
        engine, read_librispeech(native_directory, "test")[:: 2 * stride], is_native=True
    )
    test_examples = [example for example, _ in (*learners, *natives)]
    report_agreement(learners, natives)
    report_gop_measures([example for example, _ in learners][::2])
    report_grades(learners)
    report_prosody(engine, learners, natives)
    report_vowel_pairs(engine, test_examples)
    training_examples: Sequence[AlignedExample] = ()
    if retrain_forests:
        corpora = read_speechocean(learner_directory, "train"), read_librispeech(native_directory, "train")
        training_examples = load_aligned_examples(TrainingJob(engine, Path(), *corpora))
    report_forest(engine, test_examples, training_examples)


if __name__ == "__main__":
    main()
