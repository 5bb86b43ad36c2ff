"""`free-calibrator`: replaces the calibrator's corrections with ones that were fitted to recognised transcripts."""

from typing import TYPE_CHECKING, override

import numpy as np

from saywell.reading import Rating, Reading
from saywell_plugins.phone_features.phrase_scores import to_percentages
from saywell_plugins.phone_features.phrasing import split_phrases
from saywell_plugins.phone_features.prosody_issues import find_pauses_in_phrases
from saywell_plugins.scorers.calibrator import ScoreCalibrator
from saywell_plugins.weights import WEIGHTS_DIRECTORY

if TYPE_CHECKING:
    from saywell.engine.training import TrainingJob

#: The fluency cap falls from 100 by this times the fraction of the time that is spent in pauses inside phrases.
_PAUSE_PENALTY = 50
#: A longer pause counts as this long.
_MAX_PAUSE_SECONDS = 2.0


class FreeSpeechCalibrator(ScoreCalibrator):
    """Sets the word, accuracy and overall scores, and caps fluency, if `reading.mode` is `free`.

    A mismatch with a transcript may be the recogniser's error, so the coefficients for a known text do not apply.
    Nor does the drill penalty, which would treat a numeral such as "5161" as one isolated word. The recogniser's
    confidence is not an input, so a transcript gets the same rating from any recogniser, or as a correction.
    """

    packaged_weights = WEIGHTS_DIRECTORY / "free-calibrator"

    @override
    def score(self, reading: Reading) -> Rating:
        if reading.mode != "free":
            return Rating()
        phrases = self.build_inputs(reading)
        phone_counts = [len(phrase["phones"].scores) for phrase in phrases]

        def correct_scores(level: str) -> np.ndarray:
            scores, features = map(np.concatenate, zip(*(phrase[level] for phrase in phrases), strict=True))
            return np.asarray(scores + features @ self._coefficients[level])

        overall, accuracy = to_percentages(
            np.average([correct_scores("overall"), correct_scores("accuracy")], axis=1, weights=phone_counts)
        )
        fluency = reading.rating.fluency
        return Rating(
            words=to_percentages(correct_scores("words")),
            overall=overall,
            accuracy=accuracy,
            fluency=None if fluency is None else min(fluency, _compute_fluency_cap(reading)),
        )

    @override
    def train(self, job: TrainingJob) -> None:
        from saywell_plugins.training.detection.free_calibrator import train_free_calibrator

        train_free_calibrator(job)


def _compute_fluency_cap(reading: Reading) -> float:
    """Return the maximum fluency score. The rater ignores pauses in a native-like voice."""
    pauses = find_pauses_in_phrases(reading, split_phrases(reading.alignment))
    pause_seconds = sum(min(pause.end - pause.start, _MAX_PAUSE_SECONDS) for pause in pauses)
    speech_seconds = sum(phone.end - phone.start for phone in reading.alignment.phones)
    return 100 - _PAUSE_PENALTY * pause_seconds / (pause_seconds + speech_seconds)
