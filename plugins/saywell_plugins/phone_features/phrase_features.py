"""Per-phone input features of the `rater` and `detector` networks, computed one phrase at a time.

The packaged weights depend on the order and scaling of the columns.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from saywell.reading import AlignedWord, Reading
from saywell.text.phones import INDEX, PHONES, SILENCE, VOWELS
from saywell.text.script import Word
from saywell_plugins.models.frame_classifier import NeuralPosteriors
from saywell_plugins.models.phone_confusions import CONFUSABLE
from saywell_plugins.models.whisper import HOP_SECONDS, EncoderStates
from saywell_plugins.phone_features.phrasing import FUNCTION_WORDS, normalise_spelling

#: The networks are trained on sentences, so passages are split to that length to keep the same score scale.
_MAX_PHRASE_WORDS, _MIN_PHRASE_WORDS = 14, 3
_PROBABILITY_FLOOR = 1e-3
#: The columns of `PhraseFeatures.measures` that hold each class's log-scaled peak posterior.
PEAK_COLUMNS = slice(0, SILENCE + 1)
#: The scalar columns, which follow the three per-class blocks. The first 11 are the most informative.
SUMMARY_COLUMNS = slice(3 * (SILENCE + 1), None)
#: (40,), by class index.
_IS_VOWEL = np.array([*(phone in VOWELS for phone in PHONES), False])
#: (39, 40): `CONFUSABLE` with a column for silence.
_CONFUSABLE_CLASSES = np.pad(CONFUSABLE, ((0, 0), (0, 1)))


@dataclass(frozen=True)
class PhraseFeatures:
    """One row per phone. `phones`, `words`, `measures` and `states` are named after the ONNX inputs."""

    #: (phones,): index into `PHONES`.
    phones: np.ndarray
    #: (phones,): index of the phone's word within the phrase.
    words: np.ndarray
    #: (phones,): duration in frames.
    frame_counts: np.ndarray
    #: (phones, columns): peak, mean and neighbouring posteriors of each of the 40 classes, then scalar features.
    measures: np.ndarray
    #: (phones, STATE_WIDTH): encoder states, mean-pooled over the phone.
    states: np.ndarray
    #: (phones,): on a primary-stress vowel, the highest stress logit among the word's other vowels minus its
    #: own; -20 elsewhere.
    stress_margins: np.ndarray


def compute_reading_features(reading: Reading) -> list[PhraseFeatures]:
    """Return the features of each phrase. Call it through `Reading.shared`, so that it runs once."""
    posteriors, encoded = reading.recording.feature("posteriors"), reading.recording.feature("whisper")
    return [compute_phrase_features(phrase, posteriors, encoded) for phrase in reading.shared(split_reading)]


def split_reading(reading: Reading) -> list[Sequence[AlignedWord]]:
    """Return the spoken words, in the phrases that are scored. For `Reading.shared`."""
    words = drop_words(reading.alignment.words, lambda word: word.optional)
    return list(split_scoring_phrases([word for word in words if word.phones]))


def drop_words(words: Sequence[AlignedWord], is_dropped: Callable[[Word], bool]) -> list[AlignedWord]:
    """Remove words, and put a comma where they were, so that the time that they took is not a hesitation."""
    kept: list[AlignedWord] = []
    for word in words:
        if not is_dropped(word.word):
            kept.append(word)
        elif kept and not kept[-1].word.boundary:
            kept[-1] = replace(kept[-1], word=replace(kept[-1].word, boundary=","))
    return kept


def split_scoring_phrases(words: Sequence[AlignedWord]) -> Iterator[Sequence[AlignedWord]]:
    """Split spoken `words` at sentence ends, and split long sentences at punctuation or else the longest pause."""

    def score_boundary(stop: int) -> float:
        last_word = words[stop - 1]
        pause_seconds = words[stop].phones[0].start - last_word.phones[-1].end
        return min(pause_seconds, 0.5) + bool(last_word.word.boundary) + stop / 1e4

    start = 0
    while start < len(words):
        stops = range(
            start + _MIN_PHRASE_WORDS, min(start + _MAX_PHRASE_WORDS, len(words) - _MIN_PHRASE_WORDS) + 1
        )
        stop = next((stop for stop in stops if words[stop - 1].word.boundary in (".", "?")), None)
        if stop is None:
            stop = (
                len(words) if len(words) - start <= _MAX_PHRASE_WORDS else max(stops[2:], key=score_boundary)
            )
        yield words[start:stop]
        start = stop


def compute_phrase_features(
    words: Sequence[AlignedWord], posteriors: NeuralPosteriors, encoded: EncoderStates
) -> PhraseFeatures:
    """Pool the recording's frame-level `posteriors` and `encoded` states over each phone of the spoken `words`."""
    aligned_phones = [phone for word in words for phone in word.phones]
    phone_count, rows = len(aligned_phones), np.arange(len(aligned_phones))
    phones = np.array([INDEX[phone.phone] for phone in aligned_phones])
    word_lengths = np.array([len(word.phones) for word in words])
    word_indices = np.arange(len(words)).repeat(word_lengths)
    word_final_rows = np.cumsum(word_lengths) - 1
    word_initial_rows = word_final_rows - word_lengths + 1
    spans = [posteriors.frames(phone.start, phone.end) for phone in aligned_phones]
    starts, stops = np.array([(span.start, span.stop) for span in spans]).T
    frame_counts = stops - starts

    # The frame indices of all phones, concatenated so that one `reduceat` pools them all.
    offsets = np.cumsum(frame_counts) - frame_counts
    frames = np.arange(frame_counts.sum()) + (starts - offsets).repeat(frame_counts)

    def pool_mean(frame_values: np.ndarray) -> np.ndarray:
        return np.asarray((np.add.reduceat(frame_values, offsets).T / frame_counts.astype(np.float32)).T)

    # Per-class blocks, each (phones, 40).
    probabilities = posteriors.probabilities
    frame_posteriors = probabilities[frames]
    mean_posteriors = pool_mean(frame_posteriors)
    log_means = _scale_log(mean_posteriors)
    log_peaks = _scale_log(np.maximum.reduceat(frame_posteriors, offsets))
    # The frames of a mispronounced phone are often aligned to its neighbours.
    adjacent_frames = [starts - 2, starts - 1, stops, stops + 1]
    log_adjacent_peaks = _scale_log(probabilities.take(adjacent_frames, axis=0, mode="clip").max(axis=0))

    # Goodness of pronunciation (GOP) of the expected phone.
    gop, peak_gop = log_means[rows, phones], log_peaks[rows, phones]
    competitor_means = log_means.copy()
    competitor_means[rows, phones] = 0
    gop_features = [
        gop,
        peak_gop,
        pool_mean(_scale_log(frame_posteriors[np.arange(len(frames)), phones.repeat(frame_counts)])),
        gop - competitor_means.max(axis=1),
        pool_mean(frame_posteriors.max(axis=1)),
        log_adjacent_peaks[rows, phones],
    ]
    score_logits = pool_mean(posteriors.score_logits[frames]) / 2
    score_features = np.array([score_logits[rows, phones], *score_logits[:, -2:].T])

    # Duration, following pause and level, of each phone and of its two neighbours.
    log_duration = np.log(frame_counts / 5)
    gap_seconds = np.append(starts[1:] - stops[:-1], 0).clip(0) * HOP_SECONDS
    gap_seconds[word_final_rows[[bool(word.word.boundary) for word in words]]] = 0
    log_pause = np.log1p(4 * gap_seconds.clip(max=2))
    is_vowel = _IS_VOWEL[phones]
    level = pool_mean(encoded.levels_db[frames].clip(-50)) / 20 + 1
    local_features = np.array([gop, peak_gop, log_duration, log_pause, level, is_vowel])
    previous_features, next_features = np.zeros_like(local_features), np.zeros_like(local_features)
    previous_features[:, 1:], next_features[:, :-1] = local_features[:, :-1], local_features[:, 1:]

    # Word-level and phrase-level context.
    rest_of_word_gop = np.bincount(word_indices, gop)[word_indices] - gop
    context_features = [
        rest_of_word_gop / np.maximum(word_lengths[word_indices] - 1, 1),
        word_lengths[word_indices] == 1,
        np.full(phone_count, gop.mean()),
        np.full(phone_count, np.median(gop)),
        np.full(phone_count, log_duration.mean()),
        np.full(phone_count, log_pause.sum() / len(words)),
        np.isin(rows, word_final_rows),
        np.isin(rows, word_initial_rows),
        np.log(word_lengths[word_indices] / 3),
        np.array([normalise_spelling(word) in FUNCTION_WORDS for word in words])[word_indices],
        rows == 0,
        rows == phone_count - 1,
        np.minimum.reduceat(peak_gop, word_initial_rows)[word_indices],
        np.full(phone_count, np.mean(peak_gop < 0.6)),
        np.full(phone_count, log_duration.std()),
        *score_features.mean(axis=1, keepdims=True).repeat(phone_count, axis=1),
    ]
    stress_features, stress_margins = _compute_stress_features(
        words, is_vowel, word_indices, pool_mean(posteriors.stress_logits[frames])
    )
    margin_frames = np.array([starts - 3, starts - 2, starts - 1, stops, stops + 1, stops + 2])
    margin_mass = probabilities[margin_frames.clip(0, len(probabilities) - 1), phones].sum(axis=0)
    expected_mass = mean_posteriors[rows, phones] * frame_counts + margin_mass
    competitor_features = _compute_competitor_features(
        mean_posteriors, expected_mass, frame_counts, phones, word_indices
    )
    scalars = np.array(
        [
            *gop_features,
            *local_features[2:],
            *score_features,
            *previous_features,
            *next_features,
            *context_features,
            *stress_features,
            *competitor_features,
        ]
    ).T
    measures = np.concatenate([log_peaks, log_means, log_adjacent_peaks, scalars], axis=1, dtype=np.float32)

    state_rows = np.searchsorted(encoded.frame_indices, frames).clip(max=len(encoded.frame_indices) - 1)
    membership = np.eye(phone_count, dtype=np.float32).repeat(frame_counts, axis=1)
    pooling = membership / frame_counts[:, None].astype(np.float32)
    states = pooling @ encoded.states[state_rows].astype(np.float32, copy=False)
    return PhraseFeatures(phones, word_indices, frame_counts, measures, states, stress_margins)


def _compute_competitor_features(
    mean_posteriors: np.ndarray,
    expected_mass: np.ndarray,
    frame_counts: np.ndarray,
    phones: np.ndarray,
    word_indices: np.ndarray,
) -> list[np.ndarray]:
    """Return 12 features, each (phones,), of the posterior mass on classes other than the expected phone.

    `mean_posteriors` is (phones, 40). `expected_mass` is the expected phone's posterior, summed over its frames
    and three more on each side. Adjacent phones and silence are not counted as competitors, because their mass
    only indicates an imprecise boundary.
    """
    rows, padded_phones = np.arange(len(phones)), np.array([SILENCE, *phones, SILENCE])
    boundary_classes = padded_phones[:-2], padded_phones[2:], SILENCE
    competitors = mean_posteriors.copy()
    for classes in (phones, *boundary_classes):
        competitors[rows, classes] = 0
    confusable = (competitors * _CONFUSABLE_CLASSES[phones]).sum(axis=1)
    unrelated = competitors.sum(axis=1) - confusable
    total_mass = expected_mass + (confusable + unrelated) * frame_counts + _PROBABILITY_FLOOR
    word_unrelated = np.bincount(word_indices, unrelated * frame_counts) / np.bincount(
        word_indices, frame_counts
    )
    return [
        np.log1p(expected_mass),
        _scale_log(expected_mass / total_mass),
        *np.log1p([unrelated * frame_counts, confusable * frame_counts]),
        unrelated,
        confusable,
        *(mean_posteriors[rows, classes] for classes in boundary_classes),
        (competitors * (_IS_VOWEL[phones, None] != _IS_VOWEL)).sum(axis=1),
        word_unrelated[word_indices],
        np.full(len(phones), unrelated @ frame_counts / frame_counts.sum()),
    ]


def _scale_log(probabilities: np.ndarray) -> np.ndarray:
    """Map probabilities to a logarithmic scale on which 0 stays 0 and 1 stays about 1."""
    log_floor = np.float32(np.log(_PROBABILITY_FLOOR))
    return np.asarray(1 - np.log(probabilities + np.float32(_PROBABILITY_FLOOR)) / log_floor)


def _compute_stress_features(
    words: Sequence[AlignedWord], is_vowel: np.ndarray, word_indices: np.ndarray, stress_logits: np.ndarray
) -> tuple[list[np.ndarray], np.ndarray]:
    """Return 4 lexical stress features, each (phones,), and `PhraseFeatures.stress_margins`.

    Only polysyllabic words with a primary stress are assessed; corpora annotate the others inconsistently.
    """
    digits = np.array(
        [-1 if phone.stress is None else phone.stress for word in words for phone in word.phones]
    )
    is_assessed_word = (np.bincount(word_indices, is_vowel) > 1) & (
        np.bincount(word_indices, digits == 1) > 0
    )
    is_assessed = is_vowel & is_assessed_word[word_indices]
    is_primary = is_assessed & (digits == 1)
    is_competitor = is_assessed & ~is_primary
    # Native speakers shift stress to a secondary-stress syllable ("thirteen men"), so its logit is lowered by 2.
    adjusted_logits = stress_logits - 2 * (digits == 2)
    competitor_logits, primary_logits = np.full((2, len(words)), -9.0)
    np.maximum.at(competitor_logits, word_indices[is_competitor], adjusted_logits[is_competitor])
    np.maximum.at(primary_logits, word_indices[is_primary], stress_logits[is_primary].clip(-8))
    margins = np.where(primary_logits > -9, competitor_logits - primary_logits, -20)[word_indices]
    squashed_margins = (1 + np.tanh(margins / 4 - 0.5)) / 2
    features = [is_primary, is_competitor, is_vowel * stress_logits / 4, squashed_margins]
    return features, np.where(is_primary, margins, -20)
