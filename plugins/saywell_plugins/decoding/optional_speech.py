"""Hides the reading of optional words from the stages that follow the Viterbi search."""

from collections.abc import Sequence

import numpy as np

from saywell.engine.optional_words import find_optional_intervals
from saywell.reading import Alignment
from saywell.text.phones import SILENCE
from saywell.text.script import Word
from saywell_plugins.decoding.graph import PAUSE
from saywell_plugins.decoding.viterbi import Segment, StateSpan, count_required_words
from saywell_plugins.models.posteriors import Posteriors


def remove_optional_segments(
    path: Sequence[Segment], posteriors: Posteriors, words: Sequence[Word]
) -> tuple[list[Segment], Posteriors]:
    """Turn each optional word of `path` into a pause, and its frames into silence.

    The word indices of the returned path count only the required `words`.
    """
    required_indices = count_required_words(words)
    is_optional_frame = np.zeros(len(posteriors.probabilities), bool)
    required_path = []
    for segment in path:
        variant, spans = segment.variant, segment.spans
        if segment.is_word and words[segment.word_index].optional:
            is_optional_frame[segment.start : segment.stop] = True
            variant, spans = -1, [StateSpan(PAUSE, segment.start, segment.stop)]
        required_path.append(Segment(required_indices[segment.word_index], variant, spans))
    return required_path, _silence_frames(posteriors, is_optional_frame)


def exclude_optional_words(posteriors: Posteriors, alignment: Alignment) -> tuple[Posteriors, Alignment]:
    """Return the inputs of utterance verification as if the script had no optional words and none was read."""
    if not (intervals := list(find_optional_intervals(alignment))):
        return posteriors, alignment
    is_speech = posteriors.phones[:, SILENCE] < 0.5
    is_optional_frame = np.zeros(len(is_speech), bool)
    times = (np.arange(len(is_speech)) + 0.5) * posteriors.hop
    for interval in intervals:
        frames = np.flatnonzero(is_speech & (interval.start < times) & (times < interval.end))
        is_optional_frame[frames[: round(interval.max_speech_seconds / posteriors.hop)]] = True
    required_words = tuple(word for word in alignment.words if not word.word.optional)
    return _silence_frames(posteriors, is_optional_frame), Alignment(required_words, alignment.insertions)


def _silence_frames(posteriors: Posteriors, frame_mask: np.ndarray) -> Posteriors:
    probabilities = posteriors.probabilities.copy()
    probabilities[frame_mask] = 0
    probabilities[frame_mask, -1] = 1
    return Posteriors(probabilities, posteriors.hop)
