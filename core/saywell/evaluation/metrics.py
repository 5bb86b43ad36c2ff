"""The evaluation metrics, their targets, and their aggregation from observations."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from saywell.utils.statistics import compute_bootstrap_interval, compute_pearson


class Observation(NamedTuple):
    #: A key of `METRICS`.
    metric_name: str
    speaker: str
    values: Sequence[float]


@dataclass(frozen=True)
class Metric:
    label: str
    #: Reduces an array of shape (observations, values) to the metric's value.
    statistic: Callable[[np.ndarray], float]
    format_spec: str
    target_min: float | None = None
    target_max: float | None = None

    def format_target(self) -> str:
        if self.target_min is not None:
            return f"≥ {self.target_min:{self.format_spec}}"
        return "" if self.target_max is None else f"≤ {self.target_max:{self.format_spec}}"


def _define_rate(label: str, **target: float) -> Metric:
    return Metric(label, lambda rows: float(rows.mean()), ".1%", **target)


def _define_error_rate(label: str, **target: float) -> Metric:
    return Metric(label, lambda rows: float(rows[:, 0].sum() / rows[:, 1].sum()), ".1%", **target)


def _define_median(label: str, **target: float) -> Metric:
    return Metric(label, lambda rows: float(np.median(rows)), ".0f", **target)


def _define_drift(condition: str) -> Metric:
    return Metric(
        f"Points that overall moves {condition}", lambda rows: float(rows.mean()), ".2f", target_max=2
    )


def _define_gain(condition: str) -> Metric:
    return Metric(
        f"Accuracy gained at 1.4 times the speed, {condition}",
        lambda rows: float(rows.mean()),
        ".2f",
        target_max=1,
    )


#: The bins of the reliability curve.
_CONFIDENCE_EDGES = (0, 0.6, 0.7, 0.8, 0.9, 1)


def get_reliability_metric(confidence: float) -> str:
    """Return the name of the reliability curve's bin that holds `confidence`."""
    lower_edge = max(edge for edge in _CONFIDENCE_EDGES[:-1] if edge <= confidence)
    return f"reliability_{100 * lower_edge:.0f}"


_PEARSON_TARGETS = {
    "phone": 0.78,
    "word": 0.75,
    "stress": 0.44,
    "total": 0.85,
    "fluency": 0.87,
    "prosody": 0.86,
}


def _define_agreement_metrics(prefix: str, label: str) -> dict[str, Metric]:
    return {
        f"{prefix}_recall": _define_rate(f"{label}: phones under 0.5 that are flagged", target_min=0.7),
        f"{prefix}_precision": _define_rate(f"{label}: flags that are on phones under 1.5"),
        f"{prefix}_marked_down": _define_rate(
            f"{label}: flags on phones that some expert marked down", target_min=0.75
        ),
        f"{prefix}_weak_reading_flagged": _define_rate(
            f"{label}: readings of 7 or lower with a flag on a phone under 1.5", target_min=0.7
        ),
        **{
            f"{prefix}_{level}": Metric(
                f"{label}: Pearson, {level}", compute_pearson, ".3f", target_min=target
            )
            for level, target in _PEARSON_TARGETS.items()
        },
    }


#: In report order. The keys appear in the JSON output.
METRICS = {
    "planted_flagged": _define_rate("Natives: planted errors flagged", target_min=0.9),
    "planted_named": _define_rate("Natives: of those, the sound said is named", target_min=0.85),
    "garbled_flagged": _define_rate("Natives: far swaps, two in a word, flagged"),
    "other_word_marked": _define_rate("Natives: a wholly different word is marked"),
    "false_flags": _define_rate("Natives: phones flagged, unchanged", target_max=0.01),
    "native_overall": _define_median("Natives: median overall", target_min=90),
    "microphone_overall": _define_median("Natives: median overall, other microphones", target_min=88),
    "microphone_flags": _define_rate("Natives: phones flagged, other microphones"),
    "room_overall": _define_median("Natives: median overall, in a noisy room", target_min=88),
    "room_flags": _define_rate("Natives: phones flagged, in a noisy room"),
    "british_overall": _define_median("Natives: median overall, British", target_min=88),
    "british_flags": _define_rate("Natives: phones flagged, British"),
    "passage_overall": _define_median("Natives: median overall, 70-word passage", target_min=88),
    "native_rejected": _define_rate("Natives: rejected, in any of those conditions"),
    "non_speech_rejected": _define_rate("Rejected: silence, hiss and tones", target_min=1),
    "wrong_text_rejected": _define_rate("Rejected: another sentence", target_min=0.97),
    "learner_rejected": _define_rate("Rejected: real learners", target_max=0.01),
    "unread_marked": _define_rate("Unread words marked omitted", target_min=0.95),
    "added_reported": _define_rate("Three added words reported", target_min=0.85),
    **_define_agreement_metrics("given", "Phones given"),
    **_define_agreement_metrics("text", "Plain text"),
    **{
        get_reliability_metric(low): _define_rate(
            f"Flags of confidence {low:.0%} to {high:.0%}: an expert marked down"
        )
        for low, high in pairwise(_CONFIDENCE_EDGES)
    },
    "pair_word_marked": _define_rate("Rhyme test: the right word is marked", target_max=0.05),
    "pair_partner_marked": _define_rate("Rhyme test: its partner is marked", target_min=0.8),
    "pair_choice": _define_rate("Rhyme test as a drill: the right word scores higher", target_min=0.96),
    "common_voice_flags": _define_rate("Common Voice natives: phones flagged", target_max=0.01),
    "spliced_flagged": _define_rate("Learners: spliced errors flagged", target_min=0.6),
    "added_consonant_reported": _define_rate("Natives: an added consonant is reported", target_min=0.8),
    "added_word_reported": _define_rate("Natives: an added short word is reported", target_min=0.75),
    "tempo_gain": _define_gain("pitch kept"),
    "speed_gain": _define_gain("pitch raised"),
    "voice_note_drift": _define_drift("as a voice note"),
    "codec_drift": _define_drift("in another codec"),
    "quiet_drift": _define_drift("20 dB quieter"),
    "silence_drift": _define_drift("with 4 s of silence at each end"),
    "free_total": Metric("Free speech: Pearson, total", compute_pearson, ".3f", target_min=0.8),
    "free_word": Metric("Free speech: Pearson, matched words", compute_pearson, ".3f", target_min=0.6),
    "free_native_wer": _define_error_rate("Free speech: word error rate, natives", target_max=0.08),
    "free_learner_wer": _define_error_rate("Free speech: word error rate, learners"),
    "free_misrecognized_flagged": _define_rate("Free speech: learners' misrecognised words flagged"),
    "free_native_flags": _define_rate("Free speech: Common Voice phones flagged", target_max=0.015),
    "free_native_uncertain": _define_rate("Free speech: Common Voice words uncertain"),
    "free_native_rejected": _define_rate("Free speech: Common Voice rejected"),
    "free_learner_rejected": _define_rate("Free speech: learners rejected"),
    "free_non_speech_rejected": _define_rate("Free speech: silence, noise and music rejected", target_min=1),
    "cpu": Metric(
        "CPU seconds for a second of audio", lambda rows: float(rows[:, 0].sum() / rows[:, 1].sum()), ".4f"
    ),
}


@dataclass(frozen=True)
class MetricResult:
    """A metric's measured value. The fields appear in the JSON output."""

    name: str
    value: float
    #: The 95% interval, bootstrapped by speaker; NaN with one speaker.
    low: float
    high: float
    #: The number of observations.
    count: int

    @property
    def metric(self) -> Metric:
        return METRICS[self.name]

    @property
    def meets_target(self) -> bool | None:
        """None if the metric has no target."""
        if self.metric.target_min is not None:
            return self.value >= self.metric.target_min
        return None if self.metric.target_max is None else self.value <= self.metric.target_max

    def format_value(self) -> str:
        return format(self.value, self.metric.format_spec)

    def format_interval(self) -> str:
        format_spec = self.metric.format_spec
        return "-" if np.isnan(self.low) else f"{self.low:{format_spec}}–{self.high:{format_spec}}"


def compute_metrics(observations: Iterable[Observation]) -> list[MetricResult]:
    """Return a result for each metric that has observations, in the order of `METRICS`."""
    rows: dict[str, dict[str, list[Sequence[float]]]] = defaultdict(lambda: defaultdict(list))
    for metric_name, speaker, values in observations:
        rows[metric_name][speaker].append(values)
    results = []
    for name, metric in METRICS.items():
        if name in rows:
            rows_by_speaker = {speaker: np.array(values, float) for speaker, values in rows[name].items()}
            all_rows = np.concatenate(list(rows_by_speaker.values()))
            low, high = compute_bootstrap_interval(rows_by_speaker, metric.statistic)
            results.append(MetricResult(name, metric.statistic(all_rows), low, high, len(all_rows)))
    return results
