import numpy as np
import pytest

from saywell.reading import Verdict
from saywell.text.phones import INDEX, VOWELS
from saywell_plugins.classifiers.forest import ForestOptions, select_diagnosis
from saywell_plugins.phone_features.vowel_space import VOWEL_NEIGHBOURS, is_consistent_diagnosis
from saywell_plugins.training.classic.forest import (
    derive_examples,
    encode_out_of_fold,
    fit_encoder,
    fit_forest,
)
from saywell_plugins.training.classic.vowels import VowelDataset


def test_forest_learns_diagnoses_from_neighbouring_vowels():
    rng = np.random.default_rng(0)
    phones = np.repeat(list(VOWEL_NEIGHBOURS), 60)
    centroids = rng.normal(0, 1, (len(VOWELS), 106))
    features = centroids[[INDEX[phone] for phone in phones]] + rng.normal(0, 0.5, (len(phones), 106))
    speakers, is_native = np.arange(len(phones)) % 5, np.zeros(len(phones), bool)
    training_set, test_set = (
        VowelDataset(features[offset::2], phones[offset::2], speakers[offset::2], is_native[offset::2])
        for offset in range(2)
    )
    encoder, examples = fit_encoder(training_set), derive_examples(test_set)
    forest = fit_forest(*encode_out_of_fold(training_set), ForestOptions(trees=10))
    inputs = encoder.encode_vowels(test_set.features[examples.rows], examples.target_ids)
    probabilities = forest.predict_probabilities(inputs)
    assert probabilities.sum(axis=1) == pytest.approx(1, abs=0.02)
    assert np.mean(probabilities.argmax(axis=1) == examples.labels) > 0.97


def test_every_neighbour_is_consistent_with_its_diagnosis():
    assert all(
        is_consistent_diagnosis(diagnosis, target, neighbour)
        for target, neighbours in VOWEL_NEIGHBOURS.items()
        for diagnosis, neighbour in neighbours.items()
    )


@pytest.mark.parametrize(
    ("target", "heard", "expected"),
    [
        ("EH", "AE", {"too_low"}),
        ("EH", "IY", {"too_high"}),
        ("IY", "IH", {"too_low", "too_short"}),
        ("IY", "UW", set()),
        ("AE", "AY", set()),
        ("IH", None, {"too_high", "too_low"}),
    ],
)
def test_diagnosis_never_contradicts_the_heard_phone(target, heard, expected):
    assert {select_diagnosis(probabilities, target, heard) for probabilities in np.eye(4)} == expected | {
        None
    }


@pytest.mark.parametrize(
    ("spoken", "text", "diagnosis"),
    [
        ("bed{B IY1 D}", "bid", "too_high"),
        ("bed{B AE1 D}", "bid", "too_low"),
        ("boat{B AA1 T}", "boat", "too_low"),
    ],
)
def test_forest_diagnoses_only_flagged_vowels(classic_engine, say, spoken, text, diagnosis):
    recording = classic_engine.create_recording(say(f"Please say {spoken} for me."))
    reading = classic_engine.align_recording(
        recording, classic_engine.parse_text(f"Please say {text} for me.")
    )
    classifier = classic_engine.registry.get_component("forest")
    assert set(classifier.classify(reading)) == {Verdict()}
    vowel_index = reading.alignment.phones.index(reading.alignment.words[2].phones[1])
    reading.verdicts[vowel_index] = Verdict(error="distorted")
    verdicts = classifier.classify(reading)
    assert verdicts[vowel_index].diagnosis == diagnosis
    assert (verdicts[vowel_index].formants[0] < 480) == (diagnosis == "too_high")
    assert set(verdicts[:vowel_index] + verdicts[vowel_index + 1 :]) == {Verdict()}
