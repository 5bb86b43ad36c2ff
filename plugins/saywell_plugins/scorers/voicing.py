"""`voicing`: reports a whispered reading, and lowers the prosody and overall scores of earlier scorers for it."""

from typing import override

from saywell.components import Scorer
from saywell.reading import Rating, Reading
from saywell_plugins.phone_features.prosody_issues import create_reading_issue, merge_issues
from saywell_plugins.phone_features.voicing import is_whispered

#: A whisper has no pitch, and it hides voicing errors, so scorers that were trained on voiced speech overrate it.
_SCORE_FACTORS = {"prosody": 0.5, "overall": 0.7}


class VoicingScorer(Scorer):
    needs = ("pitch",)

    @override
    def score(self, reading: Reading) -> Rating:
        if not reading.shared(is_whispered):
            return Rating()
        scores = {
            name: factor * score
            for name, factor in _SCORE_FACTORS.items()
            if (score := getattr(reading.rating, name)) is not None
        }
        return Rating(
            prosody_issues=merge_issues(reading, [create_reading_issue("whispered", reading)]), **scores
        )
