"""`lip-points`: the lip landmarks in a recording's video, or the reason why tracking failed."""

from typing import override

from saywell.components import Extractor
from saywell.reading import Recording
from saywell_plugins.vision.lip_geometry import LipTrack
from saywell_plugins.vision.tracking import FailureReason, track_video


class LipPointExtractor(Extractor):
    @override
    def extract(self, recording: Recording) -> LipTrack | FailureReason:
        return "no_face" if recording.video is None else track_video(recording.video)
