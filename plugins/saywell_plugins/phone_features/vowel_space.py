"""Phonetic relations between vowels: height, length, and the vowel that each articulation error produces."""

from typing import get_args

from saywell.results import Diagnosis

DIAGNOSES: tuple[Diagnosis, ...] = get_args(Diagnosis)
#: For each target vowel, the neighbouring vowel that results from each possible diagnosis.
VOWEL_NEIGHBOURS: dict[str, dict[Diagnosis, str]] = {
    "IY": {"too_low": "EY", "too_short": "IH"},
    "IH": {"too_high": "IY", "too_low": "EH"},
    "EY": {"too_high": "IY", "too_short": "EH"},
    "EH": {"too_high": "IH", "too_low": "AE"},
    "AE": {"too_high": "EH"},
    "AA": {"too_high": "OW", "too_short": "AH"},
    "AH": {"too_high": "UH", "too_low": "AA"},
    "AO": {"too_high": "OW"},
    "OW": {"too_high": "UW", "too_low": "AA"},
    "UH": {"too_high": "UW", "too_low": "AH"},
    "UW": {"too_low": "OW", "too_short": "UH"},
}
#: Tongue height, from 0 (open) to 5 (close).
_VOWEL_HEIGHTS = {
    "IY": 5, "UW": 5, "IH": 4, "UH": 4, "EY": 3, "OW": 3, "ER": 2, "EH": 2, "AH": 2, "AO": 1, "AE": 0, "AA": 0,
}  # fmt: skip
_SHORT_VOWELS = frozenset({"IH", "EH", "AH", "UH"})


def is_consistent_diagnosis(diagnosis: Diagnosis, target: str, heard: str | None) -> bool:
    """Return whether `diagnosis` is possible for the vowel `target` and, if given, explains the phone `heard`."""
    if diagnosis not in VOWEL_NEIGHBOURS[target]:
        return False
    if heard is None:
        return True
    if diagnosis == "too_short":
        return heard in _SHORT_VOWELS
    height_difference = _VOWEL_HEIGHTS.get(heard, _VOWEL_HEIGHTS[target]) - _VOWEL_HEIGHTS[target]
    return height_difference > 0 if diagnosis == "too_high" else height_difference < 0
