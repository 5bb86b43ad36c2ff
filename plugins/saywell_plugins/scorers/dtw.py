"""`dtw`: compares pitch with a reference, and reports wrong tunes and flat pitch. It changes no score."""

import json
from functools import cached_property
from typing import TYPE_CHECKING, override

import numpy as np

from saywell.components import Scorer
from saywell.reading import Rating, Reading
from saywell.results import Intonation
from saywell_plugins.phone_features.intonation import (
    CONTOUR_HOP_SECONDS,
    IntonationModel,
    extract_phrase_contours,
    match_contour,
    warp_reference_contour,
)
from saywell_plugins.phone_features.prosody_issues import find_flat_pitch, find_wrong_tunes, merge_issues
from saywell_plugins.phone_features.voicing import is_whispered
from saywell_plugins.weights import WEIGHTS_DIRECTORY

if TYPE_CHECKING:
    from saywell.engine.training import TrainingJob

type _Curve = tuple[float | None, ...]

#: A result keeps every point of the first 15 seconds, which the pitch plot shows, and every fifth point after them.
_FULL_RESOLUTION_POINTS = round(15 / CONTOUR_HOP_SECONDS)
#: The reference curve is interpolated between voiced points that are at most this many points apart.
_MAX_INTERPOLATED_GAP = 6
#: The fraction of the intonation score that is lost if every sentence has the wrong tune.
_WRONG_TUNE_PENALTY = 0.6


class DtwIntonationScorer(Scorer):
    needs = ("pitch",)
    packaged_weights = WEIGHTS_DIRECTORY / "dtw"

    @override
    def score(self, reading: Reading) -> Rating:
        contours = list(extract_phrase_contours(reading))
        if not contours or reading.shared(is_whispered):
            return Rating()
        phrases = [contour.phrase for contour in contours]
        wrong_tunes = list(find_wrong_tunes(reading, phrases))
        wrong_tune_words = {issue.word for issue in wrong_tunes}
        matches, recorded_count = [], 0
        for phrase, times, semitones in contours:
            recorded = warp_reference_contour(phrase, times, reading.reference) if reading.reference else None
            recorded_count += recorded is not None
            candidates = self.model.predict_contours(phrase, times) if recorded is None else recorded
            if phrase.word_indices[-1] in wrong_tune_words:
                # Show the neutral contour: the nearest one would be that which most resembles the error.
                candidates = candidates[:1]
            matches.append(match_contour(semitones, candidates, is_predicted=recorded is None))
        distance = np.average(
            [match.distance for match in matches], weights=[len(match.contour) for match in matches]
        )
        grid_times, learner_curve, reference_curve = _resample_curves(
            np.concatenate([contour.times for contour in contours]),
            np.concatenate([contour.semitones for contour in contours]),
            np.concatenate([match.contour for match in matches]),
        )
        sentence_count = max(sum(phrase.ending != "," for phrase in phrases), 1)
        tune_factor = 1 - _WRONG_TUNE_PENALTY * len(wrong_tunes) / sentence_count
        intonation = Intonation(
            score=round(tune_factor * self.model.compute_score(distance)),
            distance=round(distance, 2),
            source="recording" if 2 * recorded_count >= len(contours) else "predicted",
            times=grid_times,
            learner=learner_curve,
            reference=reference_curve,
        )
        return Rating(
            intonation=intonation,
            prosody_issues=merge_issues(reading, [*wrong_tunes, *find_flat_pitch(reading)]),
        )

    @cached_property
    def model(self) -> IntonationModel:
        parameters = json.loads((self.weights / "intonation.json").read_bytes())
        return IntonationModel(np.array(parameters["contour"]), parameters["a"], parameters["b"])

    @override
    def train(self, job: TrainingJob) -> None:
        from saywell_plugins.training.classic.prosody import fit_intonation_model

        model = fit_intonation_model(job)
        parameters = {
            "contour": model.contour_coefficients.round(3).tolist(),
            "a": round(model.distance_scale, 4),
            "b": round(model.distance_exponent, 4),
        }
        (job.output / "intonation.json").write_text(json.dumps(parameters), encoding="utf-8")


def _resample_curves(
    times: np.ndarray, learner: np.ndarray, reference: np.ndarray
) -> tuple[tuple[float, ...], _Curve, _Curve]:
    """Return the times and both contours on a regular grid, with None at unvoiced points.

    The reference is interpolated across voiceless consonants, so that it is drawn as a continuous line.
    """
    voiced_indices = np.round((times - times[0]) / CONTOUR_HOP_SECONDS).astype(int)
    grid = np.arange(voiced_indices[-1] + 1)
    grid = grid[(grid < _FULL_RESOLUTION_POINTS) | (grid % 5 == 0)]
    next_voiced = voiced_indices.searchsorted(grid)
    is_voiced = voiced_indices[next_voiced] == grid
    is_short_gap = voiced_indices[next_voiced] - voiced_indices[next_voiced - 1] <= _MAX_INTERPOLATED_GAP

    def resample_curve(values: np.ndarray, mask: np.ndarray) -> _Curve:
        points = zip(np.interp(grid, voiced_indices, values).round(1).tolist(), mask.tolist(), strict=True)
        return tuple(value if is_defined else None for value, is_defined in points)

    return (
        tuple((times[0] + grid * CONTOUR_HOP_SECONDS).round(2).tolist()),
        resample_curve(learner, is_voiced),
        resample_curve(reference, is_voiced | is_short_gap),
    )
