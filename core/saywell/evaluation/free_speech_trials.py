"""Trials of free speech. The corpora are read sentences, which are assessed with their texts withheld."""

from collections.abc import Callable, Sequence
from difflib import SequenceMatcher

import numpy as np

from saywell.audio import SAMPLE_RATE, encode_audio
from saywell.evaluation.trials import Observations, Trial
from saywell.results import Assessment


def measure_learner(trial: Trial) -> Observations:
    """Compare with the experts' scores: of the sentence, and of each word that matches the withheld text."""
    labels, assessment = trial.utterance, trial.engine.assess(trial.utterance.path)
    yield trial.create_observation("free_learner_rejected", assessment.status == "rejected")
    yield trial.create_observation("free_learner_wer", *_count_word_errors(trial, assessment))
    if assessment.scores and labels.overall is not None:
        yield trial.create_observation("free_total", assessment.scores.overall, labels.overall)
    if not labels.words:
        return
    matcher = SequenceMatcher(
        None, [word.text.lower() for word in assessment.words], [word.text.lower() for word in labels.words]
    )
    word_labels = {
        block.a + offset: labels.words[block.b + offset]
        for block in matcher.get_matching_blocks()
        for offset in range(block.size)
    }
    for index, word in enumerate(assessment.words):
        if index in word_labels:
            yield trial.create_observation("free_word", word.score, word_labels[index].accuracy)
        else:
            yield trial.create_observation("free_misrecognized_flagged", bool(word.error))


def measure_native_transcript(trial: Trial) -> Observations:
    assessment = trial.engine.assess(trial.utterance.path)
    yield trial.create_observation("free_native_wer", *_count_word_errors(trial, assessment))


def measure_native_flags(trial: Trial) -> Observations:
    """Count flags among the phones that can be flagged, which excludes those of uncertain words."""
    assessment = trial.engine.assess(trial.utterance.path)
    yield trial.create_observation("free_native_rejected", assessment.status == "rejected")
    for word in assessment.words:
        yield trial.create_observation("free_native_uncertain", word.uncertain)
        if not word.uncertain:
            yield from (
                trial.create_observation("free_native_flags", bool(phone.error)) for phone in word.phones
            )


def measure_non_speech_rejection(trial: Trial) -> Observations:
    """Assess silence, white noise and a random melody of decaying harmonic notes."""
    times = np.arange(int(trial.rng.uniform(1, 8) * SAMPLE_RATE)) / SAMPLE_RATE
    note_indices, note_times = np.divmod(times, trial.rng.uniform(0.15, 0.6))
    semitones = trial.rng.integers(0, 24, int(note_indices[-1]) + 1)[note_indices.astype(int)]
    phases = 2 * np.pi * 130 * 2 ** (semitones / 12) * note_times
    melody = sum(np.sin(harmonic * phases) / harmonic for harmonic in range(1, 8)) * np.exp(-4 * note_times)
    noise = trial.rng.uniform(-1, 1, len(times)) * 10 ** trial.rng.uniform(-3, 0)
    for signal in (0 * times, noise, melody):
        assessment = trial.engine.assess(encode_audio(np.asarray(0.4 * signal, np.float32)))
        yield trial.create_observation("free_non_speech_rejected", assessment.status == "rejected")


def _count_word_errors(trial: Trial, assessment: Assessment) -> tuple[int, int]:
    """Return the word errors and the reference's length. A rejection deletes every word."""

    def list_spoken_words(text: str) -> list[str]:
        """Spell numbers and abbreviations out, so that "Mr." matches "mister"."""
        words = trial.engine.parse_text(text).words
        return " ".join(word.pronunciations[0].spoken or word.text for word in words).lower().split()

    reference = list_spoken_words(trial.utterance.text)
    hypothesis = list_spoken_words(assessment.text) if assessment.text else []
    return compute_edit_distance(reference, hypothesis), len(reference)


def compute_edit_distance(first: Sequence[str], second: Sequence[str]) -> int:
    row = list(range(len(second) + 1))
    for item in first:
        previous_row, row = row, [row[0] + 1]
        for index, other in enumerate(second):
            row.append(min(previous_row[index] + (item != other), previous_row[index + 1] + 1, row[-1] + 1))
    return row[-1]


FREE_SPEECH_TRIAL_TYPES: dict[str, Callable[[Trial], Observations]] = {
    "free_learner": measure_learner,
    "free_native_transcript": measure_native_transcript,
    "free_native_flags": measure_native_flags,
    "free_non_speech": measure_non_speech_rejection,
}
