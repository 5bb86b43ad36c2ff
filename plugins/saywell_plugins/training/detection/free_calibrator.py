"""Fits `free-calibrator` to the experts' scores, on readings that are aligned to their recognised transcripts."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple, override

import numpy as np

from saywell.corpus.utterance import Utterance
from saywell.engine.training import TrainingJob
from saywell.errors import Rejection
from saywell.reading import Alignment, Recording
from saywell.text.script import Script
from saywell_plugins.phone_features.calibration_features import CalibrationInput
from saywell_plugins.scorers.calibrator import ScoreCalibrator
from saywell_plugins.training.detection.calibrator import Rows, fit_level
from saywell_plugins.training.detection.readings import (
    Condition,
    LabelledReading,
    ReadingGenerator,
    SpeakerKind,
)

#: By level: the weight of the squared mean gain from speed, and the factor that shrinks the coefficients.
_FIT_PARAMETERS = {"words": (3.0, 0.3), "overall": (1.0, 1.0), "accuracy": (30.0, 1.0)}


class Example(NamedTuple):
    utterance: Utterance
    #: As `Rows.group`.
    group: str
    #: To the transcript, not to `utterance.text`.
    alignment: Alignment
    phrases: Sequence[dict[str, CalibrationInput]]


class TranscriptReadingGenerator(ReadingGenerator):
    """Aligns each recording to its transcript. A sped-up copy keeps the transcript of its original."""

    @override
    def _align_reading(
        self, recording: Recording, script: Script, utterance: Utterance, kind: SpeakerKind
    ) -> Iterator[LabelledReading]:
        with suppress(Rejection):
            reading, _ = self.engine.align_free_speech(recording)
            yield LabelledReading(reading, utterance, kind, "original")

    @override
    def _realign_reading(
        self, source: LabelledReading, recording: Recording, condition: Condition
    ) -> Iterator[LabelledReading]:
        for labelled in super()._align_reading(
            recording, source.reading.script, source.utterance, source.kind
        ):
            yield replace(labelled, condition=condition)


def train_free_calibrator(job: TrainingJob) -> None:
    generator = TranscriptReadingGenerator(job)
    calibrator: ScoreCalibrator = generator.engine.registry.get_component("calibrator", ScoreCalibrator)
    examples = (
        Example(
            labelled.utterance,
            labelled.condition if labelled.kind == "learner" else "native",
            labelled.reading.alignment,
            calibrator.build_inputs(labelled.reading),
        )
        for labelled in generator.generate_readings(with_errors=False)
    )
    fit_free_calibrator(examples, job.output)


def fit_free_calibrator(examples: Iterable[Example], output_directory: Path) -> None:
    rows = defaultdict(list)
    for utterance, group, alignment, phrases in examples:
        spellings = [word.word.text for word in alignment.spoken]
        targets = {
            "words": match_word_scores(spellings, utterance),
            "overall": [utterance.overall],
            "accuracy": [utterance.accuracy],
        }
        for level, level_targets in targets.items():
            scores, features = map(np.concatenate, zip(*(phrase[level] for phrase in phrases), strict=True))
            marks = np.full(len(scores), 100 if group == "native" else np.array(level_targets, float))
            rows[level].append(Rows(features, scores, marks / 100, group, utterance.id))
    coefficients = {
        level: (shrinkage * fit_level(rows[level], speed_gain_penalty)).round(5).tolist()
        for level, (speed_gain_penalty, shrinkage) in _FIT_PARAMETERS.items()
    }
    (output_directory / "coefficients.json").write_text(json.dumps(coefficients), encoding="utf-8")


def match_word_scores(spellings: Sequence[str], utterance: Utterance) -> list[float | None]:
    """Return the experts' score of the word that each of `spellings` matches or replaces one for one, else None."""
    scores: list[float | None] = [None] * len(spellings)
    matcher = SequenceMatcher(
        None, [spelling.lower() for spelling in spellings], [word.text.lower() for word in utterance.words]
    )
    for _, start, stop, label_start, label_stop in matcher.get_opcodes():
        if stop - start == label_stop - label_start:
            scores[start:stop] = [word.accuracy for word in utterance.words[label_start:label_stop]]
    return scores
