"""Windowed Viterbi beam search over the decoding graph. Time and memory are linear in the frame count."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from saywell.text.phones import PHONES
from saywell.text.script import Word
from saywell_plugins.decoding.graph import GARBAGE, Costs, DecodingGraph

#: Audio decoded at a time. The last `_LOOKAHEAD_SECONDS` are provisional, and decoded again in the next window.
_WINDOW_SECONDS, _LOOKAHEAD_SECONDS = 20.0, 4.0
#: Beam extent around the current word. A window that decodes poorly is retried with the wide beam.
_BEAM_WORDS_BEHIND, _BEAM_WORDS_AHEAD, _WIDE_BEAM_WORDS_AHEAD = 20, 100, 500


class StateSpan(NamedTuple):
    """The frames `start:stop`, aligned to one phone or one non-phone state."""

    #: Index into the pronunciation's phones, or `PAUSE`, `GARBAGE` or `ADDED_VOWEL`.
    position: int
    start: int
    stop: int


@dataclass
class Segment:
    """The part of a path between two consecutive junctions: a word, a pause or garbage."""

    word_index: int
    #: Index into the word's pronunciations; -1 for a pause or garbage before the word.
    variant: int
    spans: list[StateSpan] = field(default_factory=list)

    @property
    def start(self) -> int:
        return self.spans[0].start

    @property
    def stop(self) -> int:
        return self.spans[-1].stop

    @property
    def frame_count(self) -> int:
        return self.stop - self.start

    @property
    def phone_spans(self) -> list[StateSpan]:
        return [span for span in self.spans if span.position >= 0]

    @property
    def is_word(self) -> bool:
        return self.variant >= 0

    @property
    def is_garbage(self) -> bool:
        return self.spans[0].position == GARBAGE


def run_beam_search(
    emissions: np.ndarray, words: Sequence[Word], costs: Costs, *, hop_seconds: float
) -> list[Segment]:
    """Return the best path as segments that cover every frame of `emissions` (from `compute_emissions`)."""
    window_frames = round(_WINDOW_SECONDS / hop_seconds)
    lookahead_frames = round(_LOOKAHEAD_SECONDS / hop_seconds)
    required_counts = count_required_words(words)
    path: list[Segment] = []
    frame = word_index = 0
    # A token bucket that limits wide-beam retries: with the wrong text, every window would trigger one.
    retry_budget = 3.0
    while frame < len(emissions):
        is_last_window = len(emissions) - frame <= window_frames + lookahead_frames
        frames = range(frame, len(emissions) if is_last_window else frame + window_frames)
        for words_ahead in (_BEAM_WORDS_AHEAD, _WIDE_BEAM_WORDS_AHEAD):
            # Optional words take no time when skipped, so they do not count towards the beam's extent.
            beam_stop = bisect_left(required_counts, required_counts[word_index] + words_ahead, hi=len(words))
            beam = range(max(word_index - _BEAM_WORDS_BEHIND, 0), beam_stop)
            segments = find_best_path(
                emissions, frames, words, beam, costs, first_word=word_index, force_end=is_last_window
            )
            can_widen = words_ahead != _WIDE_BEAM_WORDS_AHEAD and beam.stop != len(words)
            if not can_widen or retry_budget < 1 or not _needs_wider_beam(segments, required_counts):
                break
            retry_budget -= 1
        retry_budget += 0.1
        if not is_last_window:
            commit_frame = frames.stop - lookahead_frames
            segments = [segment for segment in segments if segment.stop <= commit_frame] or segments[:1]
        path += segments
        frame = path[-1].stop
        word_index = next(
            (segment.word_index + 1 for segment in reversed(segments) if segment.is_word), word_index
        )
    return path


def count_required_words(words: Sequence[Word]) -> list[int]:
    """Return, for each junction, the number of `words` before it that are not optional."""
    return list(accumulate((not word.optional for word in words), initial=0))


def _needs_wider_beam(segments: Sequence[Segment], required_counts: Sequence[int]) -> bool:
    """Detect words from outside the beam, which decode as garbage or as jumps to similar-sounding words."""
    word_segments = [segment for segment in segments if segment.is_word]
    jump_count = sum(
        required_counts[later.word_index] != required_counts[earlier.word_index + 1]
        for earlier, later in pairwise(word_segments)
    )
    garbage_frames = sum(segment.frame_count for segment in segments if segment.is_garbage)
    return jump_count > 3 or 4 * garbage_frames > sum(segment.frame_count for segment in word_segments)


def find_best_path(
    emissions: np.ndarray,
    frames: range,
    words: Sequence[Word],
    beam: range,
    costs: Costs,
    *,
    first_word: int,
    force_end: bool,
) -> list[Segment]:
    """Run an exact Viterbi search over `emissions[frames]` and `words[beam]`.

    The path starts at the junction before `words[first_word]`. It ends at the beam's last junction if
    `force_end` is set, and otherwise in the best state. Word and frame indices in the result are absolute.
    """
    states_per_phone = emissions.shape[1] // len(PHONES)
    graph = DecodingGraph(words[beam.start : beam.stop], costs, states_per_phone=states_per_phone)
    state_count, junction_count = len(graph.labels), len(beam) + 1
    junction_indices = np.arange(junction_count, dtype=np.float32)
    skip_ramp, repeat_ramp = junction_indices * costs.skip_each, junction_indices[::-1] * costs.repeat_each
    skip_offsets, repeat_offsets = skip_ramp + costs.skip, repeat_ramp + costs.repeat

    def apply_jumps(arrival_scores: np.ndarray, out: np.ndarray) -> None:
        # Jump costs are linear in distance, so the best jump to every junction is a running maximum.
        skip_scores = np.maximum.accumulate(arrival_scores + skip_ramp) - skip_offsets
        repeat_scores = np.maximum.accumulate((arrival_scores + repeat_ramp)[::-1])[::-1] - repeat_offsets
        np.maximum(np.maximum(skip_scores, repeat_scores), arrival_scores, out=out)

    # Forward pass. Row `t` holds the score vector after `t` frames.
    scores = np.full((len(frames) + 1, state_count + junction_count + 1), -np.inf, np.float32)
    initial_scores = np.full(junction_count, -np.inf, np.float32)
    first_required = next(
        (index for index in range(first_word, beam.stop) if not words[index].optional), beam.stop
    )
    initial_scores[first_word - beam.start : first_required - beam.start + 1] = 0
    apply_jumps(initial_scores, scores[0, state_count:-1])
    scores[1:, :state_count] = emissions[frames.start : frames.stop][:, graph.columns]
    sources, transition_scores = graph.sources, graph.transition_scores
    arrivals, arrival_starts = graph.arrivals, graph.arrival_offsets[:-1]
    for previous_scores, state_scores, junction_scores in zip(
        scores, scores[1:, :state_count], scores[1:, state_count:-1], strict=False
    ):
        candidates = previous_scores.take(sources)
        candidates += transition_scores
        state_scores += np.maximum.reduce(candidates)
        apply_jumps(np.maximum.reduceat(state_scores.take(arrivals), arrival_starts), junction_scores)

    def find_arrival_state(time: int, junction: int) -> int:
        """Return the state from which the best path reached `junction` at row `time`."""
        distance = junction - junction_indices
        jump_costs = np.where(distance > 0, costs.skip + distance * costs.skip_each, 0)
        jump_costs = np.where(distance < 0, costs.repeat - distance * costs.repeat_each, jump_costs)
        totals = scores[time].take(arrivals) - jump_costs.repeat(np.diff(graph.arrival_offsets))
        return int(arrivals[totals.argmax()])

    # Backtrace. Recomputing the argmax along one path is cheaper than storing backpointers for all states.
    time = span_stop = len(frames)
    state = (
        find_arrival_state(time, junction_count - 1)
        if force_end
        else int(scores[time, :state_count].argmax())
    )
    segments: list[Segment] = []
    spans: list[StateSpan] = []
    while time:
        label = graph.labels[state]
        time -= 1
        self_loop, first_source, second_source = sources[:, state].tolist()
        row = scores[time]
        source = first_source if row[first_source] >= row[second_source] else second_source
        if time and row[self_loop] >= row[source] + transition_scores[1, state]:
            continue
        if source < state_count and graph.labels[source] == label:  # An earlier state of the same phone.
            state = source
            continue
        spans.append(StateSpan(label.position, frames.start + time, frames.start + span_stop))
        span_stop, state = time, source
        if source >= state_count:  # A junction.
            segments.append(Segment(beam.start + label.word_index, label.variant, spans[::-1]))
            spans = []
            state = find_arrival_state(time, source - state_count)
    return segments[::-1]
