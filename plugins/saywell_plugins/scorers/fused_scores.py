"""`fused-scores`: phone scores from the joint audiovisual posteriors, which are more noise-robust than `rater`."""

from typing import override

from saywell.components import Scorer
from saywell.reading import Rating, Reading
from saywell_plugins.decoding.fused_alignment import FusedAlignment


class FusedScorer(Scorer):
    @override
    def score(self, reading: Reading) -> Rating:
        """Change no score unless the `fused` aligner used the video."""
        alignment = reading.alignment
        if not isinstance(alignment, FusedAlignment):
            return Rating(extras={"audiovisual": {"fused": False}})
        scores = [100 * min(posterior, 1) ** 0.5 for posterior in alignment.peak_posteriors]
        report = {
            "fused": True,
            "recognised": " ".join(alignment.recognised_phones),
            "lip_weight": round(alignment.video_weight, 2),
        }
        # An explicit None clears an earlier scorer's value, so that the engine averages the phone scores.
        return Rating(phones=scores, words=None, accuracy=None, overall=None, extras={"audiovisual": report})
