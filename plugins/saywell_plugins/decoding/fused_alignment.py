"""The alignment that the `fused` aligner passes to the `fused-errors` classifier and the `fused-scores` scorer."""

from collections.abc import Sequence
from dataclasses import dataclass

from saywell.reading import Alignment


@dataclass(frozen=True, kw_only=True)
class FusedAlignment(Alignment):
    #: For each of `phones`: the recognised phone that is aligned with it, or None for a deletion.
    heard: Sequence[str | None]
    #: For each of `phones`: its maximum joint posterior over its frames.
    peak_posteriors: Sequence[float]
    #: The output of unconstrained phone recognition.
    recognised_phones: Sequence[str]
    #: The video stream's fraction of the gate weights, averaged from the first phone to the last.
    video_weight: float
