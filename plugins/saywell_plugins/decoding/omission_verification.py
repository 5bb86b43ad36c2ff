"""Verification of the words that the Viterbi search skipped.

A short word that was reduced or coarticulated can score no better than one that was omitted. Each short run of
skipped words is therefore realigned with skips disabled, and a classifier compares the two paths.
"""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from operator import attrgetter
from pathlib import Path

import numpy as np

from saywell.text.phones import INDEX, SILENCE, VOWELS, strip_stress
from saywell.text.script import Word
from saywell_plugins.decoding.graph import Costs, get_phone_emissions
from saywell_plugins.decoding.viterbi import Segment, find_best_path
from saywell_plugins.models.binary_classifier import BinaryClassifier

#: Takes the indices of a run of skipped words and its feature vector; returns whether the run was spoken.
type AttemptPredicate = Callable[[range, Sequence[float]], bool]

#: The `BinaryClassifier` behind `load_attempt_predicate`, in an aligner's weights directory.
OMISSION_VERIFIER_FILENAME = "skips.json"
#: Longer runs of skipped words are not verified.
_MAX_SKIPPED_WORDS = 8
#: Spoken words on each side of a run that are realigned with it.
_CONTEXT_WORDS = 2


def load_attempt_predicate(weights_directory: Path) -> AttemptPredicate:
    classifier = BinaryClassifier.load(weights_directory / OMISSION_VERIFIER_FILENAME)
    return lambda _, features: bool(classifier.compute_margin(features) >= 0)


@dataclass(frozen=True)
class OmissionVerifier:
    #: From `compute_emissions`.
    emissions: np.ndarray
    #: (frames, 40): `Posteriors.phones`.
    phone_posteriors: np.ndarray
    words: Sequence[Word]
    costs: Costs

    def restore_attempted_words(
        self, path: Sequence[Segment], selected: Sequence[Segment], is_attempted: AttemptPredicate
    ) -> list[Segment]:
        """Return a copy of `path` that includes each run of skipped words that `is_attempted` accepts.

        `selected` holds the one segment of `path` that represents each spoken word, in script order.
        """
        path, spoken = list(path), {segment.word_index: segment for segment in selected}
        if not 0 < len(spoken) < len(self.words):
            return path
        utterance_features = self._compute_confidence_features(selected)
        no_jump_costs = replace(self.costs, skip=1e4, repeat=1e4)
        boundaries = [-1, *spoken, len(self.words)]
        for skipped in (range(before + 1, after) for before, after in pairwise(boundaries)):
            if not 0 < len(skipped) <= _MAX_SKIPPED_WORDS:
                continue
            left = _collect_context(spoken, skipped.start - 1, step=-1)
            right = _collect_context(spoken, skipped.stop, step=1)
            frames = range(left[-1].start if left else 0, right[-1].stop if right else len(self.emissions))
            beam = range(skipped.start - len(left), skipped.stop + len(right))
            forced_path = find_best_path(
                self.emissions, frames, self.words, beam, no_jump_costs, first_word=beam.start, force_end=True
            )
            realigned = {segment.word_index: segment for segment in forced_path if segment.is_word}
            if len(realigned) < len(beam):  # There are fewer frames than phones.
                continue
            start, stop = (
                bisect_left(path, frame, key=attrgetter("start")) for frame in (frames.start, frames.stop)
            )
            context, restored = [*left, *right], [realigned[index] for index in skipped]
            features = [
                *self._compute_path_features(path[start:stop], forced_path, restored),
                *self._compute_confidence_features(restored),
                *self._compute_confidence_features([realigned[segment.word_index] for segment in context]),
                *self._compute_confidence_features(context),
                *utterance_features,
                *self._compute_context_features(skipped, left, right),
                (len(self.words) - len(selected) - len(skipped)) / len(self.words),
            ]
            # A guessed pronunciation may be wrong, so any speech at the word's position counts as reading it.
            is_guessed = all(self.words[index].guessed for index in skipped)
            if is_attempted(skipped, features) or (
                is_guessed and _has_unexplained_speech(path[start:stop], left, right)
            ):
                path[start:stop] = forced_path
                spoken |= realigned
        return path

    def _get_phones(self, segment: Segment) -> list[str]:
        pronunciation = self.words[segment.word_index].pronunciations[segment.variant]
        return [strip_stress(phone) for phone in pronunciation.phones]

    def _compute_path_score(self, segments: Sequence[Segment]) -> float:
        """Return the summed log emission score, using the best state of the aligned phone in each frame."""
        total = 0.0
        for segment in segments:
            phones = self._get_phones(segment) if segment.is_word else []
            for position, start, stop in segment.spans:
                rows = self.emissions[start:stop]
                if position < 0:
                    total += rows[:, position].sum()
                else:
                    total += get_phone_emissions(rows, phones[position]).max(axis=1).sum()
        return total

    def _compute_path_features(
        self, free_path: Sequence[Segment], forced_path: Sequence[Segment], restored: Sequence[Segment]
    ) -> list[float]:
        """Return 9 features: the score lost by forcing `restored` in, and the speech left unexplained without it."""
        free_score = self._compute_path_score(free_path)
        score_loss = free_score - self._compute_path_score(forced_path)
        restored_phone_count = sum(len(self._get_phones(segment)) for segment in restored)
        word_segments = [segment for segment in free_path if segment.is_word]
        durations = [span.stop - span.start for segment in word_segments for span in segment.phone_spans]
        # Each spoken phone raises its posterior from 0 to about 1, so the summed rises estimate the phone count.
        posteriors = self.phone_posteriors[free_path[0].start : free_path[-1].stop, :SILENCE]
        estimated_phone_count = np.diff(posteriors, axis=0, prepend=0).clip(0).sum()
        garbage_frame_counts = [
            sum(segment.frame_count for segment in path if segment.is_garbage)
            for path in (free_path, forced_path)
        ]
        repetition_count = len(word_segments) - len({segment.word_index for segment in word_segments})
        silence = [self.phone_posteriors[segment.start : segment.stop, SILENCE] for segment in restored]
        return [
            *np.arcsinh([score_loss / 2, score_loss / restored_phone_count, free_score / 10]),
            *np.log1p([*garbage_frame_counts, max(durations)]),
            min(repetition_count, 2),
            np.tanh((estimated_phone_count - len(durations)) / restored_phone_count / 2),
            np.concatenate(silence).mean(),
        ]

    def _compute_confidence_features(self, segments: Sequence[Segment]) -> list[float]:
        """Return 4 statistics of the peak posteriors and the durations, in frames, of the segments' phones."""
        peaks, durations = np.array(
            [
                (self.phone_posteriors[start:stop, INDEX[phone]].max(), stop - start)
                for segment in segments
                for phone, (_, start, stop) in zip(
                    self._get_phones(segment), segment.phone_spans, strict=True
                )
            ]
        ).T
        return [peaks.mean(), np.log(peaks + 1e-3).mean(), np.log(durations).mean(), np.mean(durations == 1)]

    def _compute_context_features(
        self, skipped: range, left: Sequence[Segment], right: Sequence[Segment]
    ) -> list[float]:
        """Return 6 features of the script. Short weak words are skipped most, especially next to similar phones."""
        phones = [
            strip_stress(phone) for index in skipped for phone in self.words[index].pronunciations[0].phones
        ]
        boundary_pairs = (
            (self._get_phones(left[0])[-1] if left else "", phones[0]),
            (self._get_phones(right[0])[0] if right else "", phones[-1]),
        )
        return [
            np.log(len(skipped)),
            np.log(len(phones)),
            not left,
            not right,
            sum(outer == inner for outer, inner in boundary_pairs),
            sum({outer, inner} <= VOWELS for outer, inner in boundary_pairs),
        ]


def _has_unexplained_speech(
    path: Sequence[Segment], left: Sequence[Segment], right: Sequence[Segment]
) -> bool:
    """Return whether `path` has garbage or a misplaced word between the nearest `left` and `right` segments."""
    start, stop = left[0].stop if left else 0, right[0].start if right else path[-1].stop
    return any(start <= segment.start < stop and (segment.is_garbage or segment.is_word) for segment in path)


def _collect_context(spoken: Mapping[int, Segment], first_index: int, *, step: int) -> list[Segment]:
    """Return up to `_CONTEXT_WORDS` consecutive spoken words from `first_index`, in the direction of `step`."""
    indices = range(first_index, first_index + step * _CONTEXT_WORDS, step)
    return [spoken[index] for index in takewhile(spoken.__contains__, indices)]
