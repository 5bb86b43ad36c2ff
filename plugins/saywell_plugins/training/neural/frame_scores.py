"""Expert scores as frame-level training targets."""

from dataclasses import replace

import numpy as np

from saywell.corpus.utterance import Utterance
from saywell.reading import Alignment
from saywell.text.phones import INDEX, SILENCE
from saywell_plugins.models.whisper import seconds_to_frames
from saywell_plugins.training.neural.examples import IGNORE_LABEL, UNKNOWN_SPEECH_LABEL, TrainingExample


def build_frame_scores(utterance: Utterance, alignment: Alignment, frame_count: int) -> np.ndarray:
    """Return (frame_count, 4), int8: the intended phone, its score, and the overall and fluency scores (0-100)."""
    default_row = np.round([IGNORE_LABEL, 100, utterance.overall, utterance.fluency]).astype(np.int8)
    scores = np.tile(default_row, (frame_count, 1))
    for word, annotation in zip(alignment.words, utterance.words, strict=True):
        for phone, score in zip(word.phones, annotation.marks, strict=False):
            scores[seconds_to_frames(phone.start, phone.end), :2] = INDEX[phone.phone], round(score)
    return scores


def append_score_labels(example: TrainingExample, source_scores: np.ndarray | None) -> TrainingExample:
    """Return `example` with the four columns of `build_frame_scores` appended to its labels.

    `source_scores` belong to the example's source utterance, and are resampled in case its speed was changed.
    None, for a native speaker, scores 100 throughout. A frame with a phone label always scores 100.
    """
    phones, frame_count = example.labels[:, 0], len(example.labels)
    if source_scores is None:
        source_scores = np.array([[IGNORE_LABEL, 100, 100, 100]], np.int8)
    scores = source_scores[((np.arange(frame_count) + 0.5) * len(source_scores) / frame_count).astype(int)]
    has_phone_label = (phones >= 0) & (phones < SILENCE)
    is_mispronounced = (phones == UNKNOWN_SPEECH_LABEL) & (scores[:, 1] < 100)
    scores[:, 0] = np.select([has_phone_label, is_mispronounced], [phones, scores[:, 0]], IGNORE_LABEL)
    scores[has_phone_label, 1] = 100
    return replace(example, labels=np.hstack([example.labels, scores]))
