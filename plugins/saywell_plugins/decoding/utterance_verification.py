"""Utterance verification: distinguishes a reading of the script, however poor, from unrelated speech."""

from itertools import pairwise
from statistics import fmean

import numpy as np

from saywell.reading import Alignment
from saywell.text.phones import CONFUSIONS, INDEX, SILENCE
from saywell_plugins.decoding.truncation import compute_peak_posterior, count_unsaid_phones
from saywell_plugins.models.posteriors import Posteriors

#: The `BinaryClassifier` over `compute_match_features`, in an aligner's weights directory.
UTTERANCE_VERIFIER_FILENAME = "gate.json"
#: A script with at most this many phones is treated as a word drill.
_MAX_DRILL_PHONES = 8
#: The minimum mean peak posterior of the phones that were said of a truncated word.
_MIN_PREFIX_PEAK = 0.5


def compute_match_features(posteriors: Posteriors, alignment: Alignment) -> list[float]:
    """Return 12 features of how well `alignment`, which must have phones, explains the speech.

    The first is the mean over the aligned phones of each one's peak posterior.
    """
    probabilities, phones = posteriors.phones, alignment.phones
    spans = [posteriors.frames(phone.start, phone.end) for phone in phones]
    per_phone = [probabilities[span, INDEX[phone.phone]] for phone, span in zip(phones, spans, strict=True)]
    peaks, per_frame = np.array([values.max() for values in per_phone]), np.concatenate(per_phone)
    speech_probability = 1 - probabilities[:, SILENCE]
    speech_frame_count = speech_probability.sum() + 1
    is_spoken = [bool(word.phones) for word in alignment.words]
    return [
        peaks.mean(),
        (peaks > 0.1).mean(),
        np.log(peaks + 0.003).mean(),
        np.log(per_frame + 0.003).mean(),
        per_frame.sum() / speech_frame_count,
        sum(speech_probability[span].sum() for span in spans) / speech_frame_count,
        probabilities[:, :SILENCE].max(axis=1).sum() / speech_frame_count,
        fmean(phone.end - phone.start < 0.035 for phone in phones),
        fmean(is_spoken),
        sum(previous != current for previous, current in pairwise(is_spoken)) / len(is_spoken),
        # Length features are capped, so that passages stay within the range of the training sentences.
        np.log(min(len(phones), 50)),
        np.log(min(speech_frame_count * posteriors.hop, 6)),
    ]


def is_near_match(posteriors: Posteriors, alignment: Alignment) -> bool:
    """Return whether a word drill was read completely, with mostly correct or commonly confused phones.

    The start of a lone word counts too, so that the rest can be reported as omitted.
    This bypasses the verifier, which would reject a three-phone word with one substitution as another text.
    """
    if _is_word_prefix(posteriors, alignment):
        return True
    if sum(len(word.pronunciation.phones) for word in alignment.words) > _MAX_DRILL_PHONES:
        return False
    match_score = 0.0
    for phone in alignment.phones:
        peaks = posteriors.phones[posteriors.frames(phone.start, phone.end)].max(axis=0)
        substitute_peak = max(peaks[INDEX[substitute]] for substitute in CONFUSIONS[phone.phone])
        match_score += 1 if peaks[INDEX[phone.phone]] > 0.2 else 0.6 * (substitute_peak > 0.2)
    is_complete = len(alignment.spoken) == len(alignment.words)
    has_inserted_word = any(insertion.kind == "word" for insertion in alignment.insertions)
    return match_score > len(alignment.phones) / 2 and is_complete and not has_inserted_word


def _is_word_prefix(posteriors: Posteriors, alignment: Alignment) -> bool:
    if len(alignment.words) > 1 or alignment.insertions:
        return False
    word = alignment.words[0]
    if not (unsaid_count := count_unsaid_phones(posteriors, word)):
        return False
    return (
        fmean(compute_peak_posterior(posteriors, phone) for phone in word.phones[:-unsaid_count])
        >= _MIN_PREFIX_PEAK
    )
