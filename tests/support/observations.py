"""States and observations for tests of feedback policies."""

from saywell.coach.history import Observation, State

ERROR_STATE = State("early", "error", "consonant", "flat")
CORRECT_STATE = State("early", "correct", "none", "flat")


def observe_th(score, *, severity="error", time=0, **fields):
    """Build the observation of an attempt in which TH was flagged with `score`."""
    scores = {"TH": score, "IH": 95}
    return Observation(time=time, scores=scores, sound="TH", severity=severity, error="consonant", **fields)
