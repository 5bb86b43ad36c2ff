"""The decoding graph: HMM states for a script, with their emission scores and transition costs.

Words are connected by non-emitting junctions; junction `j` precedes word `j`. From a junction, a path can enter
any pronunciation of the next word, a pause state or a garbage (out-of-script speech) state, or jump to another
junction. Optional words are passed at no cost.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from saywell.text.phones import INDEX, PHONES, VOWELS, strip_stress
from saywell.text.script import Word
from saywell_plugins.models.phone_confusions import CONFUSABLE

#: The last three columns of the emission matrix. They are also the `position` of the non-phone states.
PAUSE, GARBAGE, ADDED_VOWEL = -3, -2, -1
_APPROXIMANTS = frozenset({"R", "L", "W", "Y"})
_SONORANTS = VOWELS | _APPROXIMANTS | {"M", "N", "NG"}


@dataclass(frozen=True)
class Costs:
    """Transition penalties in nats, calibrated for 20 ms frames."""

    #: Word insertion penalty. Without it, a short omitted word is aligned to the last frames of its neighbour.
    word: float = 6.0
    #: For any pronunciation but the first.
    variant: float = 1.0
    garbage: float = 8.0
    added_vowel: float = 6.0
    #: A forward jump costs `skip`, plus `skip_each` per word.
    skip: float = 7.0
    skip_each: float = 0.2
    #: A backward jump costs `repeat`, plus `repeat_each` per word.
    repeat: float = 10.0
    repeat_each: float = 1.0
    #: Replaces `garbage` before a wildcard word.
    wildcard: float = 4.0


class StateLabel(NamedTuple):
    word_index: int
    #: Index into the word's pronunciations; -1 for a state between words.
    variant: int
    #: Index into the pronunciation's phones, or `PAUSE`, `GARBAGE` or `ADDED_VOWEL`.
    position: int


@cache
def _build_compatibility_matrix(states_per_phone: int) -> np.ndarray:
    """Return the likelihood of each posterior class (rows) under each emission class (columns).

    A mispronounced phone can be assessed only if it is aligned to the expected phone's state. A common
    confusion therefore scores higher than garbage, and garbage higher than an unrelated phone.
    """
    is_vowel = np.array([phone in VOWELS for phone in PHONES])
    phone_matrix = np.where(is_vowel[:, None] == is_vowel, 0.02, 0.002)
    phone_matrix[CONFUSABLE] = 0.2
    np.fill_diagonal(phone_matrix, 0.3)
    count = len(PHONES) * states_per_phone
    state_matrix = np.kron(phone_matrix, np.ones((states_per_phone, states_per_phone)))
    # The last row is silence.
    matrix = np.full((count + 1, count + 3), 0.001, np.float32)
    matrix[:count, :count] = np.maximum(state_matrix, np.eye(count))
    matrix[:count, PAUSE], matrix[count, PAUSE] = 0.003, 1
    matrix[:count, GARBAGE], matrix[count, GARBAGE] = 0.05, 0.02
    matrix[:count, ADDED_VOWEL] = np.where(is_vowel, 0.25, 0.001).repeat(states_per_phone)
    return matrix


def compute_emissions(probabilities: np.ndarray) -> np.ndarray:
    """Map posteriors (frames, 39 * states + 1) to log emission scores (frames, 39 * states + 3)."""
    compatibility = _build_compatibility_matrix(probabilities.shape[1] // len(PHONES))
    return np.asarray(np.log(probabilities @ compatibility), np.float32)


def get_phone_emissions(emissions: np.ndarray, phone: str) -> np.ndarray:
    """Return the columns (frames, states) of `emissions` that belong to `phone`, which has no stress digit."""
    states_per_phone = emissions.shape[1] // len(PHONES)
    first_column = INDEX[phone] * states_per_phone
    return emissions[:, first_column : first_column + states_per_phone]


def find_optional_runs(words: Sequence[Word]) -> Iterator[range]:
    """Yield the indices of each maximal run of optional `words`."""
    for is_optional, group in groupby(range(len(words)), key=lambda index: words[index].optional):
        if is_optional:
            indices = list(group)
            yield range(indices[0], indices[-1] + 1)


class DecodingGraph:
    """The graph as flat arrays, for a vectorised Viterbi search.

    `sources` index a score vector that holds the states, then the junctions, then one -inf padding entry.
    """

    def __init__(self, words: Sequence[Word], costs: Costs, *, states_per_phone: int) -> None:
        self.labels: list[StateLabel] = []
        self._states_per_phone = states_per_phone
        self._costs = costs
        self._columns: list[int] = []
        self._entry_costs: list[float] = []
        self._sources: list[tuple[int, ...]] = []
        junction_count = len(words) + 1
        arrivals: list[list[int]] = [[] for _ in range(junction_count)]
        for index in range(junction_count):
            # The state count is not yet known, so junctions are indexed from the end of the score vector.
            junction = [index - junction_count - 1]
            pause = self._add_state(StateLabel(index, -1, PAUSE), PAUSE, junction)
            garbage_cost = costs.wildcard if index < len(words) and words[index].wildcard else costs.garbage
            garbage = self._add_state(StateLabel(index, -1, GARBAGE), GARBAGE, junction, garbage_cost)
            arrivals[index] += [pause, garbage]
            if index < len(words):
                arrivals[index + 1] += self._add_word(words, index, junction)
        # Epsilon transitions: from the start of a run of optional words into it, and from inside it to its end.
        for run in find_optional_runs(words):
            arrivals[run.stop] += [state for index in run for state in arrivals[index]]
            for index in run[1:]:
                arrivals[index] += arrivals[run.start]

        state_count = len(self.labels)
        #: (states,): each state's column in the emission matrix.
        self.columns = np.array(self._columns)
        #: (3, states): each state's predecessors. Row 0 is the self-loop.
        self.sources = np.array(self._sources).T % (state_count + junction_count + 1)
        #: (3, states): the log score of the transition from each of `sources`.
        self.transition_scores = np.zeros((3, state_count), np.float32)
        self.transition_scores[1:] -= np.array(self._entry_costs, np.float32)
        #: The states that lead to junction `j` are `arrivals[arrival_offsets[j] : arrival_offsets[j + 1]]`.
        self.arrivals = np.array([state for states in arrivals for state in states])
        self.arrival_offsets = np.cumsum([0] + [len(states) for states in arrivals])

    def _add_state(self, label: StateLabel, column: int, sources: list[int], entry_cost: float = 0.0) -> int:
        """Add a state with a self-loop and one or two predecessors, and return its index."""
        state = len(self.labels)
        self.labels.append(label)
        self._columns.append(column)
        self._entry_costs.append(entry_cost)
        self._sources.append((state, *sources, -1)[:3])
        return state

    def _add_word(self, words: Sequence[Word], word_index: int, junction: list[int]) -> list[int]:
        """Add the states of every pronunciation of `words[word_index]`, and return the final states."""
        # No added-vowel state is placed next to an adjacent word's vowel: it would absorb the frames
        # that show that vowel to be mispronounced.
        previous_phone = next_phone = ""
        if previous_word := _find_required_word(words, range(word_index - 1, -1, -1)):
            previous_phone = strip_stress(previous_word.pronunciations[0].phones[-1])
        if next_word := _find_required_word(words, range(word_index + 1, len(words))):
            next_phone = strip_stress(next_word.pronunciations[0].phones[0])
        final_states = []
        for variant, pronunciation in enumerate(words[word_index].pronunciations):
            phones = [strip_stress(phone) for phone in pronunciation.phones]
            vowel_label = StateLabel(word_index, variant, ADDED_VOWEL)
            vowel_cost = self._costs.added_vowel
            sources = junction
            entry_cost = self._costs.word + (self._costs.variant if variant else 0.0)
            for position, phone in enumerate(phones):
                # A state that is appended to `sources`, rather than replacing them, is optional.
                if position in pronunciation.breaks:
                    pause_label = StateLabel(word_index, variant, PAUSE)
                    sources = [*sources, self._add_state(pause_label, PAUSE, sources)]
                elif _allows_vowel_before(phones, position, previous_phone):
                    sources = [*sources, self._add_state(vowel_label, ADDED_VOWEL, sources, vowel_cost)]
                label = StateLabel(word_index, variant, position)
                for state_offset in range(self._states_per_phone):
                    column = INDEX[phone] * self._states_per_phone + state_offset
                    sources, entry_cost = [self._add_state(label, column, sources, entry_cost)], 0.0
            if phones[-1] not in _SONORANTS and next_phone not in VOWELS:
                sources = [*sources, self._add_state(vowel_label, ADDED_VOWEL, sources, vowel_cost)]
            final_states += sources
        return final_states


def _find_required_word(words: Sequence[Word], indices: range) -> Word | None:
    return next((words[index] for index in indices if not words[index].optional), None)


def _allows_vowel_before(phones: Sequence[str], position: int, previous_word_phone: str) -> bool:
    """Return whether epenthesis is modelled here: inside a consonant cluster, or before an initial S cluster."""
    phone = phones[position]
    if position:
        return phones[position - 1] not in VOWELS | _APPROXIMANTS and phone not in VOWELS | {"W", "Y"}
    return phone == "S" and not VOWELS & {previous_word_phone, *phones[1:2]}
