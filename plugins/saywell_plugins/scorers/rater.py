"""`rater`: predicts expert scores for each phone, each word and the whole reading."""

from functools import cached_property
from typing import TYPE_CHECKING, override

import numpy as np
from onnxruntime import InferenceSession

from saywell.components import Scorer
from saywell.reading import Rating, Reading
from saywell.results import PHONE_INSERTION_KINDS
from saywell_plugins.models.onnx_runtime import create_session
from saywell_plugins.phone_features.phrase_features import (
    PhraseFeatures,
    compute_phrase_features,
    compute_reading_features,
    drop_words,
    split_reading,
)
from saywell_plugins.phone_features.phrase_scores import PhraseScores, scale_stress_scores, to_percentages
from saywell_plugins.weights import WEIGHTS_DIRECTORY

if TYPE_CHECKING:
    from saywell.engine.training import TrainingJob

#: The network's inputs, in order. Each is a field of `PhraseFeatures`.
INPUT_NAMES = ("phones", "words", "measures", "states")
#: Fluency points deducted at one disfluency per word. The network sees only the gaps that disfluencies leave.
_DISFLUENCY_PENALTY = 25
#: The network misses isolated errors, so a phone's score (0 to 1) loses this times the classifiers' error probability.
_ERROR_PENALTY = 0.15
#: The further fraction of a phone's score that is lost as that probability approaches 1.
_CERTAIN_ERROR_PENALTY = 0.75


class Rater(Scorer):
    needs = ("posteriors", "whisper")
    packaged_weights = WEIGHTS_DIRECTORY / "rater"
    #: The ensemble members to average. Training selects the one that has not heard a speaker.
    members = slice(None)

    @override
    def score(self, reading: Reading) -> Rating:
        phone_scores, word_scores, stress_scores, phrase_scores, phone_counts = [], [], [], [], []
        for features, (per_phone, per_phrase) in zip(
            reading.shared(compute_reading_features), reading.shared(self.score_phrases), strict=True
        ):
            word_initial_rows = np.unique(features.words, return_index=True)[1]
            phone_scores.append(per_phone[:, 0])
            word_scores.append(per_phone[word_initial_rows, 1])
            stress_scores.append(per_phone[word_initial_rows, 2])
            phrase_scores.append(per_phrase)
            phone_counts.append(len(per_phone))
        overall, accuracy, fluency, prosody = to_percentages(
            np.average(phrase_scores, axis=0, weights=phone_counts)
        )

        word_count = len(reading.alignment.spoken)
        disfluency_count = sum(
            insertion.kind not in PHONE_INSERTION_KINDS for insertion in reading.insertions
        )
        if word_count <= 1:  # Fluency is undefined for a single word.
            fluency = 100
        fluency -= _DISFLUENCY_PENALTY * min(disfluency_count / word_count, 1)

        error_probabilities = np.array([verdict.confidence or 0 for verdict in reading.verdicts])
        phones = np.concatenate(phone_scores).clip(max=1) - _ERROR_PENALTY * error_probabilities
        phones = phones * (1 - _CERTAIN_ERROR_PENALTY * error_probabilities**16)
        stress = scale_stress_scores(np.concatenate(stress_scores))
        return Rating(
            phones=to_percentages(phones),
            words=to_percentages(np.concatenate(word_scores)),
            stress=to_percentages(stress),
            overall=overall,
            accuracy=accuracy,
            fluency=max(fluency, 0),
            prosody=prosody,
        )

    def score_phrases(self, reading: Reading) -> list[PhraseScores]:
        """Return the network's output for each phrase. `detector` shares it through `Reading.shared`."""
        phrase_scores = []
        for words, features in zip(
            reading.shared(split_reading), reading.shared(compute_reading_features), strict=True
        ):
            scores = self.score_phrase(features, self.members)
            # A guessed word must not affect the phrase's scores.
            known_words = drop_words(words, lambda word: word.guessed)
            if 0 < len(known_words) < len(words):
                posteriors, encoded = (
                    reading.recording.feature("posteriors"),
                    reading.recording.feature("whisper"),
                )
                known_features = compute_phrase_features(known_words, posteriors, encoded)
                scores = scores._replace(
                    per_phrase=self.score_phrase(known_features, self.members).per_phrase
                )
            phrase_scores.append(scores)
        return phrase_scores

    def score_phrase(self, features: PhraseFeatures, members: slice = slice(None)) -> PhraseScores:
        """Return the mean output of the ensemble's `members`."""
        inputs = {name: getattr(features, name)[None] for name in INPUT_NAMES}
        return PhraseScores(*(output[members, 0].mean(axis=0) for output in self._session.run(None, inputs)))

    @cached_property
    def _session(self) -> InferenceSession:
        return create_session(self.weights / "model.onnx")

    @override
    def train(self, job: TrainingJob) -> None:
        from saywell_plugins.training.neural.rater import train_rater

        train_rater(job)
