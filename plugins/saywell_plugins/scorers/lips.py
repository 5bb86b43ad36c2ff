"""`lips`: advice on lip articulation. It sets `Rating.lips` for a video, and changes no score."""

from typing import override

from saywell.components import Scorer
from saywell.reading import Rating, Reading


class LipScorer(Scorer):
    needs = ("lip-points",)

    @override
    def score(self, reading: Reading) -> Rating:
        if reading.recording.video is None:
            return Rating()
        from saywell_plugins.vision.report import build_lips_report

        return Rating(lips=build_lips_report(reading.recording.feature("lip-points"), reading))
