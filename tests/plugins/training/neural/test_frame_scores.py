"""Conversion of expert scores to frame-level labels."""

from pathlib import Path

import numpy as np

from saywell.corpus.utterance import MarkedWord, Utterance
from saywell.reading import AlignedPhone, AlignedWord, Alignment
from saywell.text.phones import INDEX, SILENCE
from saywell_plugins.training.neural.examples import IGNORE_LABEL, UNKNOWN_SPEECH_LABEL, TrainingExample
from saywell_plugins.training.neural.frame_scores import append_score_labels, build_frame_scores

S, IY = INDEX["S"], INDEX["IY"]


def build_example(kind, phone_labels):
    labels = np.array([[phone, IGNORE_LABEL] for phone in phone_labels], np.int8)
    return TrainingExample(kind, "1", "see", None, labels)


def test_scores_are_resampled_to_a_slowed_example():
    annotation = MarkedWord("see", ("S", "IY1"), (100, 20), 30, 100)
    utterance = Utterance("1", "1", Path(), "see", (annotation,), 40, 50, 60, 70)
    phones = AlignedPhone("S", None, 0.02, 0.04), AlignedPhone("IY", 1, 0.04, 0.06)
    scores = build_frame_scores(utterance, Alignment((AlignedWord(None, None, phones),)), 4)
    slowed = build_example("learner", np.repeat([SILENCE, S, UNKNOWN_SPEECH_LABEL, UNKNOWN_SPEECH_LABEL], 2))
    assert append_score_labels(slowed, scores).labels[::2, 2:].tolist() == [
        [IGNORE_LABEL, 100, 40, 60],
        [S, 100, 40, 60],
        [IY, 20, 40, 60],
        [IGNORE_LABEL, 100, 40, 60],
    ]


def test_native_frames_score_100():
    labels = append_score_labels(build_example("native", [SILENCE, S, UNKNOWN_SPEECH_LABEL]), None).labels
    assert labels[:, 2].tolist() == [IGNORE_LABEL, S, IGNORE_LABEL]
    assert (labels[:, 3:] == 100).all()
