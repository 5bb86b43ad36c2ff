"""Labelled readings for `verifier` and `calibrator`, by speakers whom the earlier models have not heard."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from tqdm import tqdm

from saywell.corpus.augmentation import perturb_speed, perturb_tempo
from saywell.corpus.resynthesis import SegmentBank, SplicedError, create_run, splice_errors
from saywell.corpus.utterance import Utterance, assign_speaker_folds
from saywell.engine import Engine
from saywell.engine.training import TrainingJob
from saywell.errors import Rejection
from saywell.reading import Reading, Recording
from saywell.text.learner_errors import get_error_matrix
from saywell.text.script import Pronunciation, Script
from saywell_plugins.training.detection.sources import NativeSources, load_channel
from saywell_plugins.training.detection.text_errors import TextErrors, plant_text_errors

#: `word` is a native's isolated word.
type SpeakerKind = Literal["learner", "native", "word"]
type Condition = Literal["original", "channel", "speed", "spliced", "planted"]

#: The ensemble sizes of the components whose training speakers include the learners.
_FOLD_COUNTS = {"posteriors": 3, "rater": 4, "detector": 4}
_MAX_ISOLATED_WORDS = 1500


@dataclass(frozen=True)
class LabelledReading:
    reading: Reading
    utterance: Utterance
    kind: SpeakerKind
    condition: Condition
    #: The (word index, phone index) of each phone that was made wrong.
    wrong_phones: frozenset[tuple[int, int]] = field(default_factory=frozenset)
    #: The (word index, phone index) of each phone before which an extra sound is known to be.
    added_sounds: frozenset[tuple[int, int]] = field(default_factory=frozenset)

    def get_phone_marks(self) -> np.ndarray:
        """Return the mark of each aligned phone before any error was made in it: 0 to 100, or NaN if unknown."""
        marks = []
        for index, word in enumerate(self.reading.alignment.words):
            word_marks = np.full(
                len(word.phones), np.nan if word.word.guessed or self.utterance.words else 100.0
            )
            if self.utterance.words and word.phones:
                for phone_index, mark in self.utterance.words[index].paired(word.pronunciation.phones):
                    word_marks[phone_index] = mark
            marks.append(word_marks)
        return np.concatenate(marks)


class ReadingGenerator:
    """Yields readings one at a time. `engine`'s ensembles are set for the latest one, so use each before the next."""

    def __init__(self, job: TrainingJob) -> None:
        self.engine = Engine(job.engine.settings, preset="default")
        self._job = job

    def generate_readings(self, *, with_errors: bool) -> Iterator[LabelledReading]:
        yield from self.generate_learner_readings(with_errors=with_errors)
        yield from self.generate_native_readings(with_errors=with_errors)

    def generate_learner_readings(self, *, with_errors: bool) -> Iterator[LabelledReading]:
        """Yield each reading, and some at another speed. `with_errors` adds some with spliced and planted errors."""
        folds = {
            name: assign_speaker_folds((utterance.speaker for utterance in self._job.corpus), fold_count)
            for name, fold_count in _FOLD_COUNTS.items()
        }
        for speaker, utterances in tqdm(_group_by_speaker(self._job.corpus).items(), "Learners"):
            self._select_members({name: folds[name][speaker] for name in folds})
            rng = np.random.default_rng(list(speaker.encode()))
            originals = []
            for index, utterance in enumerate(utterances):
                script = self.engine.parse_text(utterance.text)
                if index % 2 or len(script.words) != len(utterance.words):
                    script = self.engine.parse_text(utterance.given_text)
                for original in self._align_reading(
                    self.engine.load_recording(utterance.path), script, utterance, "learner"
                ):
                    originals.append(original)
                    yield original
            for original in originals[::3]:
                perturb = perturb_tempo if rng.random() < 0.5 else perturb_speed
                samples = perturb(original.reading.recording.samples, int(rng.integers(120, 160)))
                yield from self._realign_reading(original, self.engine.create_recording(samples), "speed")
            if with_errors:
                yield from self._make_errors(originals, originals[1::4], rng)

    def generate_native_readings(self, *, with_errors: bool) -> Iterator[LabelledReading]:
        """Yield sentences and isolated words as recorded. `with_errors` adds other channels, and errors."""
        self._select_members({})
        sources, apply_channel = NativeSources.load(self._job), load_channel(self._job)
        word_step = max(len(sources.isolated_words) // _MAX_ISOLATED_WORDS, 1)
        corpora: dict[SpeakerKind, Sequence[Utterance]] = {"native": sources.calibration_sentences}
        if with_errors:
            corpora["word"] = sources.isolated_words[::word_step]
        for kind, corpus in corpora.items():
            for speaker, utterances in tqdm(_group_by_speaker(corpus).items(), "Natives"):
                rng = np.random.default_rng(list(speaker.encode()))
                originals = [
                    original
                    for utterance in utterances
                    for original in self._align_reading(
                        self.engine.load_recording(utterance.path),
                        self.engine.parse_text(utterance.text),
                        utterance,
                        kind,
                    )
                ]
                yield from originals
                if not with_errors:
                    continue
                yield from self._make_errors(originals, originals, rng)
                for original in originals:
                    if rng.random() < (0.7 if kind == "native" else 0.25):
                        samples = apply_channel(original.reading.recording.samples, rng)
                        for noisy in self._realign_reading(
                            original, self.engine.create_recording(samples), "channel"
                        ):
                            yield noisy
                            yield from self._plant_errors(noisy, rng)

    def _make_errors(
        self,
        originals: Sequence[LabelledReading],
        targets: Sequence[LabelledReading],
        rng: np.random.Generator,
    ) -> Iterator[LabelledReading]:
        """Yield versions of `targets` with errors in the text, and with errors spliced in from `originals`."""
        bank = SegmentBank(
            create_run([word], original.reading.recording.samples)
            for original in originals
            for word, is_correct in zip(
                original.reading.alignment.words, _find_correct_words(original), strict=True
            )
            if is_correct
        )
        for target in targets:
            yield from self._plant_errors(target, rng)
            if target.kind == "word":
                continue
            reading = target.reading
            samples, errors = splice_errors(
                reading.recording.samples,
                reading.alignment.words,
                _find_correct_words(target),
                bank,
                get_error_matrix(),
                rng,
            )
            if errors:
                wrong_phones = frozenset((error.word_index, error.phone_index) for error in errors)
                recording, script = (
                    self.engine.create_recording(samples),
                    _fix_pronunciations(reading, errors),
                )
                for spliced in self._align_reading(recording, script, target.utterance, target.kind):
                    yield replace(spliced, condition="spliced", wrong_phones=wrong_phones)

    def _plant_errors(self, source: LabelledReading, rng: np.random.Generator) -> Iterator[LabelledReading]:
        errors: TextErrors = plant_text_errors(source.reading, _find_correct_words(source), rng)
        if errors.wrong_phones or errors.added_sounds:
            # The experts' marks no longer line up with the text.
            utterance = replace(source.utterance, words=())
            for planted in self._align_reading(
                source.reading.recording, errors.script, utterance, source.kind
            ):
                yield replace(
                    planted,
                    condition="planted",
                    wrong_phones=errors.wrong_phones,
                    added_sounds=errors.added_sounds,
                )

    def _realign_reading(
        self, source: LabelledReading, recording: Recording, condition: Condition
    ) -> Iterator[LabelledReading]:
        for labelled in self._align_reading(recording, source.reading.script, source.utterance, source.kind):
            yield replace(labelled, condition=condition)

    def _align_reading(
        self, recording: Recording, script: Script, utterance: Utterance, kind: SpeakerKind
    ) -> Iterator[LabelledReading]:
        """Yield the reading, unless it is rejected."""
        try:
            reading = self.engine.align_recording(recording, script)
        except Rejection:
            return
        yield LabelledReading(reading, utterance, kind, "original")

    def _select_members(self, folds: dict[str, int]) -> None:
        """Use only the given member of each ensemble in `folds`, and all members of the others."""
        for name in _FOLD_COUNTS:
            members = slice(folds[name], folds[name] + 1) if name in folds else slice(None)
            ensemble: Any = self.engine.registry.get_component(name)
            ensemble.members = members


def _group_by_speaker(utterances: Sequence[Utterance]) -> dict[str, list[Utterance]]:
    groups = defaultdict(list)
    for utterance in utterances:
        groups[utterance.speaker].append(utterance)
    return groups


def _find_correct_words(labelled: LabelledReading) -> list[bool]:
    """Return whether each word was read, and with full marks from the experts if it has any."""
    marked_words = labelled.utterance.words
    return [
        bool(word.phones)
        and not word.word.guessed
        and (not marked_words or min(marked_words[index].marks) == 100)
        for index, word in enumerate(labelled.reading.alignment.words)
    ]


def _fix_pronunciations(reading: Reading, errors: Sequence[SplicedError]) -> Script:
    """Restrict each word with an error to its aligned pronunciation, so that the errors' indices hold."""
    words = list(reading.script.words)
    for error in errors:
        pronunciation: Pronunciation = reading.alignment.words[error.word_index].pronunciation
        words[error.word_index] = replace(words[error.word_index], pronunciations=(pronunciation,))
    return replace(reading.script, words=tuple(words))
