"""`fused-errors`: flags the substitutions and deletions found by audiovisual phone recognition."""

from typing import override

from saywell.components import Classifier
from saywell.reading import Reading, Verdict
from saywell.results import PhoneError
from saywell_plugins.decoding.fused_alignment import FusedAlignment

#: A phone whose peak posterior exceeds this was probably spoken, but too briefly to be recognised.
_MAX_ERROR_POSTERIOR = 0.1


class FusedErrorClassifier(Classifier):
    @override
    def classify(self, reading: Reading) -> list[Verdict]:
        """Change nothing unless the `fused` aligner used the video."""
        alignment = reading.alignment
        if not isinstance(alignment, FusedAlignment):
            return [Verdict()] * len(alignment.phones)
        rows = zip(alignment.phones, alignment.heard, alignment.peak_posteriors, strict=True)
        return [
            Verdict(
                error=_classify_error(phone.phone, heard, peak_posterior),
                heard=heard,
                confidence=max(1 - peak_posterior, 0),
            )
            for phone, heard, peak_posterior in rows
        ]


def _classify_error(expected: str, heard: str | None, peak_posterior: float) -> PhoneError | None:
    if heard == expected or peak_posterior > _MAX_ERROR_POSTERIOR:
        return None
    return "substituted" if heard else "omitted"
