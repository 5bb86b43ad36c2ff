"""`verifier`: flags substituted, omitted and added sounds, from the CTC recogniser's and the detector's evidence."""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple, override

import numpy as np

from saywell.components import Classifier
from saywell.reading import Reading, Verdict
from saywell.results import Insertion, PhoneError
from saywell.settings.detection import Strictness
from saywell.text.phones import INDEX, PHONES, SILENCE, strip_stress
from saywell.text.script import Word
from saywell_plugins.models.binary_classifier import BinaryClassifier
from saywell_plugins.phone_features.added_sounds import describe_insertions
from saywell_plugins.phone_features.phrase_edits import (
    ACOUSTIC_SCALE,
    PhraseEdits,
    get_log_priors,
    score_reading_edits,
)
from saywell_plugins.phone_features.phrase_scores import DetectorLogits, VerifierLogits
from saywell_plugins.phone_features.verification_features import (
    MAX_DRILL_WORDS,
    build_gap_rows,
    build_phone_rows,
    compute_log_odds,
    estimate_accent_strength,
)
from saywell_plugins.weights import WEIGHTS_DIRECTORY

if TYPE_CHECKING:
    from saywell.engine.training import TrainingJob

#: Added to every threshold, in log odds.
_THRESHOLD_SHIFTS: dict[Strictness, float] = {"lenient": 1.0, "normal": 0.0, "strict": -0.8}
#: Errors cluster, so in a word with one error this far over the threshold, others may be this far under it.
#: A learner's threshold is low already, so the allowance fades with the accent.
_SURE_WORD_MARGIN, _SECOND_ERROR_ALLOWANCE = 1.0, 0.7
#: The most that a first language or a drill's partner can change a phone's log odds: a prior is not evidence.
_PRIOR_SHIFT_RANGE = (-0.5, 1.5)
#: The prior of the edit that turns a drilled word into its partner.
_CONTRAST_PRIOR = 0.4
#: The probability, among all errors, that is required to name a substitute or an omission.
_MIN_CLASS_PROBABILITY = 0.4
#: The weight of the detector's class logits beside the recogniser's, when naming the error.
_DETECTOR_CLASS_WEIGHT = 0.5
#: No error is named if the recogniser prefers the expected phone to it by more than this log-likelihood ratio.
_MIN_NAMED_LOG_RATIO = -3.0


class VerifierCalibration(NamedTuple):
    """The field names are the keys of `calibration.json`. Thresholds are in calibrated log odds."""

    #: Platt scaling at full accent strength, which makes a confidence the chance that an expert marks the phone down.
    learner_slope: float
    learner_intercept: float
    native_threshold: float
    #: Errors are far more common in a learner's speech, so this asks for less evidence than `native_threshold`.
    learner_threshold: float
    insertion_threshold: float

    def scale_logits(self, logits: np.ndarray, accent_strength: float | np.ndarray) -> np.ndarray:
        return logits + accent_strength * ((self.learner_slope - 1) * logits + self.learner_intercept)

    def get_threshold(self, accent_strength: float | np.ndarray) -> np.ndarray:
        return np.asarray(np.interp(accent_strength, (0, 1), (self.native_threshold, self.learner_threshold)))


class PhoneVerifier(Classifier):
    needs = ("phone-ctc", "detector", "rater")
    packaged_weights = WEIGHTS_DIRECTORY / "verifier"

    @override
    def classify(self, reading: Reading) -> list[Verdict]:
        spoken_indices = (index for index, word in enumerate(reading.alignment.words) if word.phones)
        threshold_shift, calibration = _THRESHOLD_SHIFTS[reading.strictness], self._calibration
        verdicts: list[Verdict] = []
        for edits, logits, detector_logits in zip(
            reading.shared(score_reading_edits),
            reading.shared(self.compute_logits),
            reading.shared(self.peer("detector").compute_logits),
            strict=True,
        ):
            word_indices = list(islice(spoken_indices, len(edits.words)))
            insertions: list[tuple[Insertion, ...]] = [()] * len(edits.phones)
            gap_margins = logits.gaps - calibration.insertion_threshold - threshold_shift
            for gap, insertion in describe_insertions(edits, gap_margins, reading.alignment, word_indices):
                insertions[max(gap - 1, 0)] += (insertion,)

            log_priors = _compute_log_priors(reading, edits)
            prior_shifts = compute_log_odds(edits, log_priors) - compute_log_odds(
                edits, get_log_priors()[edits.phones]
            )
            error_logits = logits.phones + prior_shifts.clip(*_PRIOR_SHIFT_RANGE)
            threshold = calibration.get_threshold(logits.accent_strength)
            is_flagged = _apply_threshold(
                error_logits - threshold - threshold_shift, edits, logits.accent_strength
            )
            for index, logit in enumerate(error_logits.tolist()):
                error, heard = None, None
                if is_flagged[index]:
                    error, heard = _diagnose_error(edits, index, log_priors[index], detector_logits)
                confidence = 1 / (1 + np.exp(-logit))
                verdicts.append(
                    Verdict(error=error, heard=heard, confidence=confidence, insertions=insertions[index])
                )
        return verdicts

    def compute_logits(self, reading: Reading) -> list[VerifierLogits]:
        """Return each phrase's log odds, which depend on no option. `calibrator` shares them."""
        return [
            VerifierLogits(
                self._calibration.scale_logits(self._phone_model.compute_margin(phone_rows), accent_strength),
                self._gap_model.compute_margin(gap_rows),
                accent_strength,
            )
            for phone_rows, gap_rows, accent_strength in self.build_inputs(reading)
        ]

    def build_inputs(self, reading: Reading) -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
        """Yield each phrase's phone rows, gap rows and accent strength."""
        for edits, detector_logits, rater_scores in zip(
            reading.shared(score_reading_edits),
            reading.shared(self.peer("detector").compute_logits),
            reading.shared(self.peer("rater").score_phrases),
            strict=True,
        ):
            yield (
                build_phone_rows(edits, detector_logits, rater_scores),
                build_gap_rows(edits, detector_logits),
                estimate_accent_strength(edits, rater_scores),
            )

    @cached_property
    def _phone_model(self) -> BinaryClassifier:
        return BinaryClassifier.load(self.weights / "phones.json")

    @cached_property
    def _gap_model(self) -> BinaryClassifier:
        return BinaryClassifier.load(self.weights / "gaps.json")

    @cached_property
    def _calibration(self) -> VerifierCalibration:
        return VerifierCalibration(**json.loads((self.weights / "calibration.json").read_bytes()))

    @override
    def train(self, job: TrainingJob) -> None:
        from saywell_plugins.training.detection.verifier import train_verifier

        train_verifier(job)


def _apply_threshold(margins: np.ndarray, edits: PhraseEdits, accent_strength: float) -> np.ndarray:
    """Return a mask (phones,) of errors, from their `margins` over the threshold in log odds."""
    word_lengths = np.array([len(word.phones) for word in edits.words])
    word_margins = np.maximum.reduceat(margins, word_lengths.cumsum() - word_lengths).repeat(word_lengths)
    return np.asarray(
        (margins >= 0)
        | (
            (word_margins >= _SURE_WORD_MARGIN)
            & (margins >= -_SECOND_ERROR_ALLOWANCE * (1 - accent_strength))
        )
    )


def _compute_log_priors(reading: Reading, edits: PhraseEdits) -> np.ndarray:
    """Return (phones, 40) for this speaker's first language and, in a drill, for the words that are contrasted."""
    log_priors = get_log_priors(reading.first_language)[edits.phones]
    script_words = reading.script.words
    partners = (*reading.contrasts, *(script_words if len(script_words) <= MAX_DRILL_WORDS else ()))
    offset = 0
    for word in edits.words if partners else ():
        for index, spoken_class in _find_contrasts([phone.phone for phone in word.phones], partners):
            log_priors[offset + index, spoken_class] = np.log(_CONTRAST_PRIOR)
        offset += len(word.phones)
    return np.asarray(log_priors)


def _find_contrasts(phones: list[str], partners: Sequence[Word]) -> Iterator[tuple[int, int]]:
    """Yield (index, class) for each substitution or deletion that turns `phones` into one of `partners`."""
    for pronunciation in (variant for partner in partners for variant in partner.pronunciations):
        target = [strip_stress(phone) for phone in pronunciation.phones]
        for index in range(len(phones)) if target != phones else ():
            if target == phones[:index] + phones[index + 1 :]:
                yield index, SILENCE
            elif len(target) == len(phones) and target == [
                *phones[:index],
                target[index],
                *phones[index + 1 :],
            ]:
                yield index, INDEX[target[index]]


def _diagnose_error(
    edits: PhraseEdits, index: int, log_priors: np.ndarray, detector_logits: DetectorLogits
) -> tuple[PhoneError, str | None]:
    """Return the error type of flagged phone `index` and any substitute."""
    log_ratios = edits.scores.substitutions[index]
    log_joint = (
        ACOUSTIC_SCALE * log_ratios + log_priors + _DETECTOR_CLASS_WEIGHT * detector_logits.classes[index]
    )
    best_class = int(log_joint.argmax())
    probability = 1 / np.exp(log_joint - log_joint[best_class]).sum()
    if probability < _MIN_CLASS_PROBABILITY or log_ratios[best_class] < _MIN_NAMED_LOG_RATIO:
        return "distorted", None
    return ("omitted", None) if best_class == SILENCE else ("substituted", PHONES[best_class])
