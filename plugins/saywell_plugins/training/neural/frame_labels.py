"""Frame-level phone and stress labels, (frames, 2), derived from an alignment."""

from collections.abc import Sequence

import numpy as np

from saywell.corpus.utterance import MarkedWord
from saywell.reading import AlignedPhone, Alignment
from saywell.text.phones import INDEX, SILENCE, VOWELS
from saywell_plugins.models.posteriors import Posteriors
from saywell_plugins.models.whisper import seconds_to_frames
from saywell_plugins.training.neural.examples import IGNORE_LABEL, UNKNOWN_SPEECH_LABEL


def build_frame_labels(phones: Sequence[AlignedPhone], frame_count: int) -> np.ndarray:
    """Label the frames of `phones` with their class and all others as silence. Stress is left ignored."""
    labels = np.tile(np.array([SILENCE, IGNORE_LABEL], np.int8), (frame_count, 1))
    for phone in phones:
        labels[seconds_to_frames(phone.start, phone.end), 0] = INDEX[phone.phone]
    return labels


def build_reliable_labels(
    alignment: Alignment, posteriors: Posteriors, annotations: Sequence[MarkedWord] | None
) -> np.ndarray:
    """Return phone and stress labels, with `IGNORE_LABEL` wherever the alignment may not match the speech.

    `annotations` holds the expert scores of a learner's words, and is None for a native or synthetic speaker.
    """
    labels = build_frame_labels(alignment.phones, len(posteriors.probabilities))
    for word_index, word in enumerate(alignment.words):
        vowels = [phone for phone in word.phones if phone.phone in VOWELS]
        has_correct_stress = not annotations or annotations[word_index].stress == 100
        if len(vowels) > 1 and has_correct_stress and any(vowel.stress == 1 for vowel in vowels):
            for vowel in vowels:
                labels[seconds_to_frames(vowel.start, vowel.end), 1] = vowel.stress == 1
        # Experts often tolerate "sink" for "think", so a phone is used only if all five scored it as correct.
        for position, phone in enumerate(word.phones):
            if word.word.guessed or (annotations and annotations[word_index].marks[position] < 100):
                labels[seconds_to_frames(phone.start, phone.end)] = IGNORE_LABEL
    for insertion in alignment.insertions:
        labels[seconds_to_frames(insertion.start, insertion.end)] = IGNORE_LABEL
    # Speech that the alignment does not cover must not be learnt as silence.
    labels[(labels[:, 0] == SILENCE) & (posteriors.probabilities[:, SILENCE] < 0.1)] = IGNORE_LABEL
    return labels


def label_unaligned_speech(labels: np.ndarray, levels_db: np.ndarray) -> np.ndarray:
    """Return a copy of a clean recording's `labels` in which loud frames with no phone are unknown speech.

    Otherwise a weak speaker's recordings would contribute only silence labels, and the classifier would learn
    to classify such speech as silence.
    """
    noise_floor_db = np.percentile(levels_db, 10)
    labels = labels.copy()
    labels[(labels[:, 0] == SILENCE) & (levels_db > max(-28, noise_floor_db + 12)), 0] = IGNORE_LABEL
    labels[(labels[:, 0] == IGNORE_LABEL) & (levels_db > max(-20, noise_floor_db + 15)), 0] = (
        UNKNOWN_SPEECH_LABEL
    )
    return labels
