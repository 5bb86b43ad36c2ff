"""How often learners replace or drop each phone, by first language. `saywell.corpus.l2arctic` builds the table."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from saywell.text.phones import INDEX, PHONES, SILENCE

ERROR_RATES_PATH = Path(__file__).parent / "data" / "error_rates.json"


@cache
def load_error_rates() -> dict[str, dict[str, dict[str, float]]]:
    """Return `rates[language code][expected phone][spoken phone]`, from 0 to 1. A spoken phone of "" is a deletion."""
    rates: dict[str, dict[str, dict[str, float]]] = json.loads(ERROR_RATES_PATH.read_bytes())
    return rates


@cache
def get_error_matrix(first_language: str | None = None) -> np.ndarray:
    """Return the rates as an array (expected 39, spoken 40), with deletions in column `SILENCE`.

    For None, or a language that is not in the table, they are the mean over all languages.
    """
    rates = load_error_rates()
    if first_language not in rates:
        return np.asarray(np.mean([get_error_matrix(language) for language in rates], axis=0))
    matrix = np.zeros((len(PHONES), len(PHONES) + 1))
    for expected, row in rates[first_language].items():
        for spoken, rate in row.items():
            matrix[INDEX[expected], INDEX.get(spoken, SILENCE)] = rate
    return matrix
