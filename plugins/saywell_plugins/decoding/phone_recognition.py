"""Unconstrained phone recognition from posteriors, and its edit-distance alignment with the expected phones."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from saywell.text.phones import PHONES, SILENCE, VOWELS

#: The cost of a phone transition, in nats. It suppresses spurious phones; a higher one deletes the shortest real ones.
_TRANSITION_PENALTY = 0.5


class PhoneComparison(NamedTuple):
    #: For each expected phone: the recognised phone that is aligned with it, or None for a deletion.
    heard: list[str | None]
    #: Substitutions, deletions and insertions.
    error_count: int
    #: The number of expected phones, with consecutive duplicates counted once.
    phone_count: int


def recognise_phones(log_posteriors: np.ndarray) -> list[str]:
    """Viterbi-decode (frames, 40) log posteriors with a phone loop, and return the phones without silence."""
    scores = np.array(log_posteriors)
    for previous_row, row in pairwise(scores):
        row += np.maximum(previous_row, previous_row.max() - _TRANSITION_PENALTY)
    reversed_path: list[int] = []
    for row in scores[::-1]:
        is_self_loop = reversed_path and row[reversed_path[-1]] >= row.max() - _TRANSITION_PENALTY
        reversed_path.append(reversed_path[-1] if is_self_loop else int(row.argmax()))
    speech_path = (phone_id for phone_id in reversed(reversed_path) if phone_id != SILENCE)
    return [PHONES[phone_id] for phone_id, _ in groupby(speech_path)]


def compare_phones(recognised: Sequence[str], expected: Sequence[str]) -> PhoneComparison:
    """Align the sequences by Levenshtein distance. A geminate in `expected`, as in "at two", counts as one phone."""
    runs = [(phone, len(list(run))) for phone, run in groupby(expected)]
    # Each cell is (cost, row step, column step). The 0.001 breaks ties in favour of pairing vowels with vowels.
    table = [[(float(column), 0, 1) for column in range(len(recognised) + 1)]]
    for expected_phone, _ in runs:
        previous_row = table[-1]
        row = [(previous_row[0][0] + 1, 1, 0)]
        for column, phone in enumerate(recognised):
            cost = (phone != expected_phone) + 0.001 * ((phone in VOWELS) != (expected_phone in VOWELS))
            substitution = previous_row[column][0] + cost, 1, 1
            deletion = previous_row[column + 1][0] + 1, 1, 0
            insertion = row[-1][0] + 1, 0, 1
            row.append(min(substitution, deletion, insertion))
        table.append(row)
    heard: list[str | None] = []
    row_index, column = len(runs), len(recognised)
    while row_index:
        _, row_step, column_step = table[row_index][column]
        row_index, column = row_index - row_step, column - column_step
        if row_step:
            heard += [recognised[column] if column_step else None] * runs[row_index][1]
    return PhoneComparison(heard[::-1], int(table[-1][-1][0]), len(runs))
