"""Base class of aligners for any acoustic model that outputs phone posteriors."""

from abc import abstractmethod
from functools import cached_property
from typing import override

import numpy as np

from saywell.components import Aligner
from saywell.errors import Rejection
from saywell.reading import Alignment, Recording
from saywell.text.phones import SILENCE
from saywell.text.script import Script
from saywell_plugins.decoding.forced_alignment import force_align
from saywell_plugins.decoding.graph import Costs
from saywell_plugins.decoding.omission_verification import AttemptPredicate, load_attempt_predicate
from saywell_plugins.decoding.optional_speech import exclude_optional_words
from saywell_plugins.decoding.utterance_verification import (
    UTTERANCE_VERIFIER_FILENAME,
    compute_match_features,
    is_near_match,
)
from saywell_plugins.dsp.audio_quality import estimate_audio_quality, find_loud_frames
from saywell_plugins.models.binary_classifier import BinaryClassifier
from saywell_plugins.models.posteriors import Posteriors

__all__ = ["Costs", "Posteriors", "SearchAligner"]

#: Duration of the shortest word.
_MIN_SPEECH_SECONDS = 0.1
#: The mean peak posteriors of the aligned phones at which the two values of `SearchAligner.least_snr` apply.
_MEAN_PEAK_RANGE = (0.45, 0.75)
#: The lower limit of `AudioQuality.weakest_band_db`, interpolated over the duration of speech. A word such as
#: "wool" has little energy at high frequencies on any microphone.
_SPEECH_SECONDS_RANGE, _MIN_BAND_DB_RANGE = (0.5, 1.5), (-50.0, -38.0)
#: That limit is lowered by up to this many dB as the mean peak posterior shows that the phones are still recognised.
_CONFIDENT_PEAK_RANGE, _CONFIDENT_BAND_ALLOWANCE_DB = (0.65, 0.85), 12.0
_MUFFLED_MESSAGE = "The sound is muffled or thin. Uncover the microphone, or try another one."


class SearchAligner(Aligner):
    """Runs Viterbi forced alignment, and rejects recordings with no speech, poor audio or another text.

    A subclass implements `posteriors`. Its weights directory holds the two classifiers written by
    `train_omission_verifier` and `train_utterance_verifier`.
    """

    aligns_optional_words = True
    costs = Costs()
    #: Minimum SNR in dB, below which scores would reflect the noise rather than the speaker. It is interpolated
    #: between the first value, for phones recognised with low confidence, and the second, for high confidence.
    least_snr = (20.0, 7.0)

    @abstractmethod
    def posteriors(self, recording: Recording) -> Posteriors:
        """Return phone posteriors for `recording`, at any frame rate and with any number of states per phone."""

    @override
    def align(self, recording: Recording, script: Script) -> Alignment:
        posteriors = self.posteriors(recording)
        speech_frames = np.flatnonzero(posteriors.phones[:, SILENCE] < 0.4)
        speech_seconds = len(speech_frames) * posteriors.hop
        if speech_seconds < _MIN_SPEECH_SECONDS:
            if self._has_band_limited_bursts(recording, posteriors.hop):
                raise Rejection("poor_audio", _MUFFLED_MESSAGE)
            raise Rejection("no_speech", "I could not hear any speech. Check your microphone.")
        alignment = force_align(posteriors, script, self.costs, self._is_attempted)
        required_posteriors, required = exclude_optional_words(posteriors, alignment)
        features = compute_match_features(required_posteriors, required) if required.phones else None
        matches_text = features is not None and (
            is_near_match(required_posteriors, required)
            or self._utterance_verifier.compute_margin(features) >= 0
        )
        mean_peak = features[0] if features else 0
        quality = estimate_audio_quality(recording.samples, speech_frames, posteriors.hop)
        if quality.snr_db < np.interp(mean_peak, _MEAN_PEAK_RANGE, self.least_snr):
            raise Rejection(
                "poor_audio", "There is too much noise. Move somewhere quieter, or nearer the microphone."
            )
        min_band_db = np.interp(speech_seconds, _SPEECH_SECONDS_RANGE, _MIN_BAND_DB_RANGE)
        allowance_db = np.interp(mean_peak, _CONFIDENT_PEAK_RANGE, (0, _CONFIDENT_BAND_ALLOWANCE_DB))
        if quality.weakest_band_db < min_band_db - allowance_db:
            raise Rejection("poor_audio", _MUFFLED_MESSAGE)
        if not matches_text:
            raise Rejection(
                "wrong_text", "That did not sound like this text. Read the text as it is written."
            )
        return alignment

    def _has_band_limited_bursts(self, recording: Recording, hop_seconds: float) -> bool:
        """Return whether a recording with no recognised speech may hold speech that is too muffled to recognise."""
        loud_frames = find_loud_frames(recording.samples, hop_seconds)
        if len(loud_frames) * hop_seconds < _MIN_SPEECH_SECONDS:
            return False
        quality = estimate_audio_quality(recording.samples, loud_frames, hop_seconds)
        return quality.snr_db > min(self.least_snr) and quality.weakest_band_db < min(_MIN_BAND_DB_RANGE)

    @cached_property
    def _utterance_verifier(self) -> BinaryClassifier:
        return BinaryClassifier.load(self.weights / UTTERANCE_VERIFIER_FILENAME)

    @cached_property
    def _is_attempted(self) -> AttemptPredicate:
        return load_attempt_predicate(self.weights)
