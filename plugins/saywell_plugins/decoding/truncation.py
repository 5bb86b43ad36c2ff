"""Finds the end of a word that was not said. Forced alignment gives each such phone a single frame."""

from itertools import takewhile
from statistics import fmean

from saywell.reading import AlignedPhone, AlignedWord
from saywell.text.phones import INDEX, VOWELS
from saywell_plugins.models.posteriors import Posteriors

#: Final one-frame phones were not said if their mean posterior is below this.
_MAX_UNSAID_POSTERIOR = 0.15


def compute_peak_posterior(posteriors: Posteriors, phone: AlignedPhone) -> float:
    return float(posteriors.phones[posteriors.frames(phone.start, phone.end), INDEX[phone.phone]].max())


def count_unsaid_phones(posteriors: Posteriors, word: AlignedWord) -> int:
    """Return the number of phones missing from the end of `word`, if they include a vowel, and otherwise 0.

    At least the word's first vowel counts as said.
    """
    first_vowel_index = next((index for index, phone in enumerate(word.phones) if phone.phone in VOWELS), 0)
    unsaid = list(
        takewhile(
            lambda phone: phone.end - phone.start < 1.5 * posteriors.hop,
            reversed(word.phones[first_vowel_index + 1 :]),
        )
    )
    # A said phone may also have been compressed to one frame.
    while unsaid and compute_peak_posterior(posteriors, unsaid[-1]) > 2 * _MAX_UNSAID_POSTERIOR:
        unsaid.pop()
    if not any(phone.phone in VOWELS for phone in unsaid):
        return 0
    mean_posterior = fmean(compute_peak_posterior(posteriors, phone) for phone in unsaid)
    return len(unsaid) if mean_posterior < _MAX_UNSAID_POSTERIOR else 0
