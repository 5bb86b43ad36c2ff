"""Trains the word duration model of `fluency`, and the contour model and score mapping of `dtw`."""

from collections import Counter
from dataclasses import replace

import numpy as np
from scipy.optimize import least_squares
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import Ridge

from saywell.engine.training import TrainingJob
from saywell.errors import SaywellError
from saywell.reading import Reading
from saywell_plugins.phone_features.intonation import IntonationModel, extract_phrase_contours, match_contour
from saywell_plugins.phone_features.phrasing import split_phrases
from saywell_plugins.phone_features.pitch_contours import AccentPattern
from saywell_plugins.scorers.fluency import DEFAULT_PHONE_SECONDS, compute_word_duration, list_duration_terms
from saywell_plugins.training.classic.aligned_examples import load_aligned_examples, select_reference_examples

#: The score that we assign to a native contour that has been flattened or inverted.
_CORRUPTED_CONTOUR_SCORE = 30.0


def fit_duration_model(job: TrainingJob) -> dict[str, float]:
    """Return the seconds contributed by each term of `list_duration_terms`."""
    references = select_reference_examples(load_aligned_examples(job))
    phrases = [phrase for example in references for phrase in split_phrases(example.reading.alignment)]
    terms = [Counter(list_duration_terms(word, phrase)) for phrase in phrases for word in phrase.words]
    durations = np.array([compute_word_duration(word) for phrase in phrases for word in phrase.words])
    vectoriser = DictVectorizer(sparse=False)
    counts = vectoriser.fit_transform(terms)
    # The regression fits residuals from the default duration, so that a rare phone is shrunk towards it.
    prior = np.array([DEFAULT_PHONE_SECONDS * term.isupper() for term in vectoriser.feature_names_])
    seconds = prior + Ridge(alpha=5, fit_intercept=False).fit(counts, durations - counts @ prior).coef_
    return dict(zip(vectoriser.feature_names_, seconds.round(4).tolist(), strict=True))


def compute_contour_distance(model: IntonationModel, reading: Reading, *, pitch_scale: float = 1) -> float:
    """Return the mean distance in semitones from the predicted contours, or NaN without voiced phrases.

    The reading's contours are multiplied by `pitch_scale` first: 0.1 flattens them, and -1 inverts them.
    """
    distances, point_count = [], 0
    for phrase, times, semitones in extract_phrase_contours(reading):
        match = match_contour(
            pitch_scale * semitones, model.predict_contours(phrase, times), is_predicted=True
        )
        distances.append(match.distance * len(times))
        point_count += len(times)
    return sum(distances) / point_count if distances else np.nan


def fit_intonation_model(job: TrainingJob) -> IntonationModel:
    """Fit the contour model on reference speakers, then the mapping from distance to score.

    The experts' prosody scores reflect rhythm more than pitch, and alone would give a nearly constant mapping.
    So it is also fitted to flattened and inverted native contours, which are the errors that it must detect.
    """
    examples = load_aligned_examples(job)
    references = [example.reading for example in select_reference_examples(examples)]
    features, targets = [], []
    for reading in references:
        for phrase, times, semitones in extract_phrase_contours(reading):
            pattern = AccentPattern(phrase)
            features.append(pattern.build_features(phrase.ending))
            centred = np.interp(pattern.times, times, semitones) - semitones.mean()
            targets.append(centred.clip(-8, 8).reshape(-1, 2))
    if not features:
        raise SaywellError("training requires voiced speech, but no reference recording has a pitch contour")
    model = IntonationModel(Ridge(fit_intercept=False).fit(np.vstack(features), np.vstack(targets)).coef_.T)

    pairs = [
        (compute_contour_distance(model, example.reading), example.get_utterance_score("prosody"))
        for example in examples
        if not example.audio.is_augmented
    ]
    pairs += [
        (compute_contour_distance(model, reading, pitch_scale=(0.1, -1)[index % 2]), _CORRUPTED_CONTOUR_SCORE)
        for index, reading in enumerate(references)
    ]
    distances, scores = np.array([pair for pair in pairs if np.isfinite(pair[0])]).T

    def compute_residuals(parameters: np.ndarray) -> np.ndarray:
        scale, exponent = parameters
        return np.asarray(100 / (1 + scale * distances**exponent) - scores)

    scale, exponent = least_squares(compute_residuals, [0.3, 2], bounds=([1e-3, 1], [10, 6])).x
    return replace(model, distance_scale=float(scale), distance_exponent=float(exponent))
