"""Output layout of the frame classifier, and its conversion to posteriors."""

from dataclasses import dataclass

import numpy as np

from saywell.text.phones import SILENCE
from saywell_plugins.models.posteriors import Posteriors
from saywell_plugins.models.whisper import HOP_SECONDS, EncoderStates

#: Each member of the ensemble is trained with one speaker fold held out.
ENSEMBLE_SIZE = 3
#: Logit columns: 39 phones and silence, then `NeuralPosteriors.stress_logits`, then `.score_logits`.
CLASS_COLUMNS = slice(SILENCE + 1)
STRESS_COLUMN = SILENCE + 1
SCORE_COLUMNS = slice(SILENCE + 2, 2 * SILENCE + 4)


@dataclass(frozen=True)
class NeuralPosteriors(Posteriors):
    #: (frames,): log odds that a vowel in this frame carries its word's primary stress.
    stress_logits: np.ndarray
    #: (frames, 41), in log odds: the predicted expert score of the frame as each of the 39 phones, then the
    #: predicted overall and fluency scores of the utterance.
    score_logits: np.ndarray


def build_posteriors(logits: np.ndarray, encoded: EncoderStates) -> NeuralPosteriors:
    """Expand `logits` (active frames, outputs) to all frames and apply softmax. Inactive frames are silence."""
    all_logits = np.zeros((len(encoded.levels_db), logits.shape[1]), np.float32)
    all_logits[:, :SILENCE] = -np.inf
    all_logits[encoded.frame_indices] = logits
    class_logits = all_logits[:, CLASS_COLUMNS]
    exponentials = np.exp(class_logits - class_logits.max(axis=1, keepdims=True))
    return NeuralPosteriors(
        probabilities=exponentials / exponentials.sum(axis=1, keepdims=True),
        hop=HOP_SECONDS,
        stress_logits=all_logits[:, STRESS_COLUMN],
        score_logits=all_logits[:, SCORE_COLUMNS],
    )
