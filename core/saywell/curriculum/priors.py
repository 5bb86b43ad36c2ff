"""The error rates that are expected of a learner before any reading, by first language."""

import functools

from saywell.results import Record
from saywell.text.learner_errors import get_error_matrix, load_error_rates
from saywell.text.phones import INDEX, PHONES, SILENCE

#: The language codes that have their own priors.
FIRST_LANGUAGES = tuple(load_error_rates())
#: The prior counts as this many occurrences of a phone, so a learner's own results outweigh it after as many.
PRIOR_WEIGHT = 6
#: The phones whose deletion suggests each topic. The counts have no word positions, so this is a heuristic.
_DELETED_PHONES_BY_TOPIC = {
    "finals": ("T", "D"),
    "endings": ("S", "Z"),
    "clusters": ("T", "D", "K", "P", "S"),
}
#: The mean deletion rate of those phones at which a topic is suggested.
_MIN_DELETION_RATE = 0.07


class SoundPrior(Record):
    sound: str
    #: The most frequent substitute, or None if the phone has only deletions or no errors.
    heard: str | None
    #: The fraction of occurrences that are substituted or deleted, 0-1.
    error_rate: float


@functools.cache
def list_priors(first_language: str | None) -> tuple[SoundPrior, ...]:
    """Return a prior for every phone, highest error rate first.

    For None, or a code that is not in `FIRST_LANGUAGES`, the rates are the mean over those languages.
    """
    priors = []
    for phone, rates in zip(PHONES, get_error_matrix(first_language), strict=True):
        substitution_rates = rates[:SILENCE]
        heard = PHONES[substitution_rates.argmax()] if substitution_rates.any() else None
        priors.append(SoundPrior(sound=phone, heard=heard, error_rate=rates.sum()))
    return tuple(sorted(priors, key=lambda prior: -prior.error_rate))


def estimate_error_rate(
    first_language: str | None, sound: str, error_count: float, occurrence_count: float
) -> float:
    """Return the posterior mean error rate (0-1) of the phone `sound`, given the learner's own counts."""
    prior_rate = float(get_error_matrix(first_language)[INDEX[sound]].sum())
    return (error_count + PRIOR_WEIGHT * prior_rate) / (occurrence_count + PRIOR_WEIGHT)


def list_prior_topics(first_language: str | None) -> tuple[str, ...]:
    """Return the pattern topics whose consonants the speakers of `first_language` often delete."""
    deletion_rates = get_error_matrix(first_language)[:, SILENCE]
    return tuple(
        topic
        for topic, phones in _DELETED_PHONES_BY_TOPIC.items()
        if deletion_rates[[INDEX[phone] for phone in phones]].mean() >= _MIN_DELETION_RATE
    )
