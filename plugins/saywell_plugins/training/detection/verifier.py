"""Trains the verifier's two classifiers, calibrates its confidence and chooses its thresholds."""

import json
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from saywell.engine.training import TrainingJob
from saywell.text.phones import SILENCE
from saywell_plugins.classifiers.verifier import PhoneVerifier, VerifierCalibration
from saywell_plugins.phone_features.phrase_edits import score_reading_edits
from saywell_plugins.phone_features.verification_features import score_usual_substitutions
from saywell_plugins.training.binary_classifier import fit_binary_classifier
from saywell_plugins.training.detection.readings import LabelledReading, ReadingGenerator

_FOLD_COUNT = 3
#: The weight of an error, by how it was made. An error in the text is plainer than one in the sound.
_ERROR_WEIGHTS = {"spliced": 2.0, "planted": 1.8}
#: The weight of a learner's phone with full marks. Experts forgive many real substitutions, so it is below a native's.
_FORGIVEN_WEIGHT = 0.6
#: The false positive rates that the thresholds allow on natives: of phones, and of gaps.
_PHONE_FALSE_RATE, _GAP_FALSE_RATE = 0.0098, 0.0015
#: The share of flags on learners that must be on phones that some expert marked down. The phones of
#: omitted words are flags too, which this table lacks; with them, the share is about three points lower.
_MIN_PRECISION = 0.8


class Table(NamedTuple):
    """One entry in each array for every phone, or for every gap."""

    features: np.ndarray
    #: Whether an error was made here on purpose.
    is_injected: np.ndarray
    #: 0 to 100, or NaN. For a gap, the lower of its neighbours' marks.
    marks: np.ndarray
    #: Whether the recogniser plainly hears a usual substitution. Experts often give those full marks, and a model that
    #: learnt from such rows would forgive them too.
    is_confusion: np.ndarray
    kinds: np.ndarray
    conditions: np.ndarray
    folds: np.ndarray
    accent_strengths: np.ndarray

    def select(self, kind: str, *conditions: str) -> np.ndarray:
        return np.asarray((self.kinds == kind) & np.isin(self.conditions, conditions))


def train_verifier(job: TrainingJob) -> None:
    generator = ReadingGenerator(job)
    verifier: PhoneVerifier = generator.engine.registry.get_component("verifier", PhoneVerifier)
    fit_verifier(*build_tables(generator.generate_readings(with_errors=True), verifier), job.output)


def build_tables(readings: Iterable[LabelledReading], verifier: PhoneVerifier) -> tuple[Table, Table]:
    """Return the table of phones and the table of gaps."""
    pairs = [pair for labelled in readings for pair in _tabulate_reading(labelled, verifier)]
    phones, gaps = (
        Table(*map(np.concatenate, zip(*tables, strict=True))) for tables in zip(*pairs, strict=True)
    )
    return phones, gaps


def _tabulate_reading(labelled: LabelledReading, verifier: PhoneVerifier) -> Iterator[tuple[Table, Table]]:
    words = labelled.reading.alignment.words
    offsets = np.cumsum([0, *(len(word.phones) for word in words)])
    marks = labelled.get_phone_marks()
    is_wrong, is_added = np.zeros(len(marks), bool), np.zeros(len(marks) + 1, bool)
    for mask, positions in ((is_wrong, labelled.wrong_phones), (is_added, labelled.added_sounds)):
        mask[[offsets[word] + phone for word, phone in positions if words[word].phones]] = True
    # Beside an injected error, the blame can fairly go to either side.
    is_gap_unsure = np.convolve(is_added, [1, 0, 1], "same").astype(bool) & ~is_added
    gap_marks = np.where(is_gap_unsure, np.nan, np.minimum(np.append(marks, 100), np.insert(marks, 0, 100)))
    fold = zlib.crc32(labelled.utterance.speaker.encode()) % _FOLD_COUNT
    is_confusion = np.concatenate(
        [
            *(
                score_usual_substitutions(edits) > np.maximum(edits.scores.substitutions[:, SILENCE] + 1, 2.5)
                for edits in labelled.reading.shared(score_reading_edits)
            ),
            [False],
        ]
    )
    start = 0
    for phone_rows, gap_rows, accent_strength in verifier.build_inputs(labelled.reading):
        phone_table, gap_table = (
            Table(
                rows.astype(np.float32),
                is_injected[start : start + len(rows)],
                row_marks[start : start + len(rows)],
                is_confusion[start : start + len(rows)],
                *(
                    np.full(len(rows), value)
                    for value in (labelled.kind, labelled.condition, fold, accent_strength)
                ),
            )
            for rows, is_injected, row_marks in (
                (phone_rows, is_wrong, marks),
                (gap_rows, is_added, gap_marks),
            )
        )
        yield phone_table, gap_table
        start += len(phone_rows)


def fit_verifier(phones: Table, gaps: Table, output_directory: Path) -> None:
    raw_logits = _fit_phone_model(phones, output_directory / "phones.json")
    gap_logits = _fit_gap_model(gaps, output_directory / "gaps.json")
    calibration = _fit_calibration(phones, raw_logits, gaps, gap_logits)
    values = {name: round(float(value), 3) for name, value in calibration._asdict().items()}
    (output_directory / "calibration.json").write_text(json.dumps(values), encoding="utf-8")

    phone_logits = calibration.scale_logits(raw_logits, phones.accent_strengths)
    is_flagged = phone_logits >= calibration.get_threshold(phones.accent_strengths)
    is_gap_flagged = gap_logits >= calibration.insertion_threshold
    is_native, is_learner = (
        phones.select(kind, "original") & (phones.marks >= 0) for kind in ("native", "learner")
    )
    figures = {
        "natives' phones flagged": is_flagged[is_native],
        "natives' spliced errors flagged": is_flagged[
            phones.select("native", "spliced") & phones.is_injected
        ],
        "natives' planted errors flagged": is_flagged[
            phones.select("native", "planted") & phones.is_injected
        ],
        "isolated words' planted errors flagged": is_flagged[
            phones.select("word", "planted") & phones.is_injected
        ],
        "learners' phones flagged": is_flagged[is_learner],
        "learners' flags that an expert marked down": phones.marks[is_learner & is_flagged] < 100,
        "learners' phones under 1.5 flagged": is_flagged[is_learner & (phones.marks < 75)],
        "learners' spliced errors flagged": is_flagged[
            phones.select("learner", "spliced") & phones.is_injected
        ],
        "natives' added sounds flagged": is_gap_flagged[gaps.select("native", "planted") & gaps.is_injected],
        "learners' added sounds flagged": is_gap_flagged[
            gaps.select("learner", "planted") & gaps.is_injected
        ],
        "learners' well-marked gaps flagged": is_gap_flagged[
            gaps.select("learner", "original") & (gaps.marks == 100)
        ],
    }
    print("Held-out speakers:", *(f"  {name}: {mask.mean():.1%}" for name, mask in figures.items()), sep="\n")


def _fit_calibration(
    phones: Table, raw_logits: np.ndarray, gaps: Table, gap_logits: np.ndarray
) -> VerifierCalibration:
    """Choose the scaling and the thresholds from out-of-fold log odds."""
    is_native, is_learner = (
        phones.select(kind, "original") & (phones.marks >= 0) for kind in ("native", "learner")
    )
    is_marked_down = phones.marks[is_learner] < 100
    # Fitted where flags fall, since no other phone shows its confidence.
    is_doubtful = raw_logits[is_learner] > -1
    scaling = LogisticRegression().fit(raw_logits[is_learner][is_doubtful, None], is_marked_down[is_doubtful])
    calibration = VerifierCalibration(
        learner_slope=scaling.coef_[0, 0],
        learner_intercept=scaling.intercept_[0],
        native_threshold=0,
        learner_threshold=0,
        insertion_threshold=np.quantile(
            gap_logits[gaps.select("native", "original") & (gaps.marks == 100)], 1 - _GAP_FALSE_RATE
        ),
    )
    logits = calibration.scale_logits(raw_logits, phones.accent_strengths)

    order = np.argsort(-logits[is_learner])
    precisions = np.cumsum(is_marked_down[order]) / np.arange(1, len(order) + 1)
    last_flag = order[np.flatnonzero(precisions >= _MIN_PRECISION).max(initial=0)]
    calibration = calibration._replace(learner_threshold=logits[is_learner][last_flag])
    for native_threshold in np.arange(0, 3, 0.05):
        calibration = calibration._replace(native_threshold=native_threshold)
        thresholds = calibration.get_threshold(phones.accent_strengths[is_native])
        if np.mean(logits[is_native] >= thresholds) <= _PHONE_FALSE_RATE:
            break
    return calibration


def _fit_phone_model(table: Table, path: Path) -> np.ndarray:
    """Write the model, and return each row's out-of-fold log odds."""
    is_learner = table.kinds == "learner"
    is_marked = table.select("learner", "original", "speed")
    labels = table.is_injected | (table.marks < 90)
    weights = np.select(
        [
            table.is_injected,
            # The other phones of an edited reading repeat the original's, except in how they take the blame.
            np.isin(table.conditions, list(_ERROR_WEIGHTS)),
            is_marked & (table.marks < 90),
            is_marked & (table.marks < 100),
            is_marked,
        ],
        [
            sum(weight * (table.conditions == name) for name, weight in _ERROR_WEIGHTS.items()),
            0.3 * (table.marks == 100) * ~is_learner,
            ((100 - table.marks) / 60).clip(max=1),
            0,
            _FORGIVEN_WEIGHT,
        ],
        1.0,
    ) * (table.is_injected | (table.marks >= 0))
    weights[is_learner & table.is_confusion & ~table.is_injected & (table.marks == 100)] = 0
    return _fit_rows(table, labels, weights, path, hidden_size=24)


def _fit_gap_model(table: Table, path: Path) -> np.ndarray:
    # Learners do add sounds, which the corpus does not mark.
    weights = np.where(
        table.is_injected, 1, (table.marks == 100) * np.where(table.kinds == "learner", 0.15, 0.5)
    )
    return _fit_rows(table, table.is_injected, weights, path, hidden_size=16)


def _fit_rows(
    table: Table, labels: np.ndarray, weights: np.ndarray, path: Path, *, hidden_size: int
) -> np.ndarray:
    """Write the model to `path`, and return each row's out-of-fold log odds."""
    model, logits = fit_binary_classifier(
        table.features,
        labels,
        table.folds,
        sample_weights=weights / weights.mean(),
        l2_penalty=0.1,
        hidden_layer_sizes=(hidden_size,),
        batch_size=1024,
        learning_rate_init=0.003,
        tol=1e-4,
        n_iter_no_change=3,
    )
    model.save(path, threshold_shift=0)
    return logits
