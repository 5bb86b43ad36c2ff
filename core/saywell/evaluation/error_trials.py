"""Trials of error detection on real voices: minimal pairs, spliced errors, added sounds and playback speed."""

from collections.abc import Callable
from functools import lru_cache

from saywell.corpus import augmentation
from saywell.corpus.resynthesis import SegmentBank, create_run, splice_errors
from saywell.corpus.utterance import Utterance
from saywell.engine import Engine
from saywell.errors import Rejection
from saywell.evaluation.trials import Observations, Trial
from saywell.reading import Reading
from saywell.results import Assessment
from saywell.text.learner_errors import get_error_matrix
from saywell.text.overrides import with_override
from saywell.text.phones import VOWELS, strip_stress

_SHORT_WORDS = frozenset(
    {"a", "an", "the", "to", "of", "in", "on", "at", "for", "and", "is", "it", "that", "so"}
)
_FAST_PERCENT = 140


def measure_minimal_pair(trial: Trial) -> Observations:
    """Assess an isolated word as itself and as its partner: without knowing the pair, and then as a drill."""
    engine, word, partner = trial.engine, trial.utterance.text, trial.utterance.contrast
    # Features are cached on the recording, so the four assessments encode it once.
    recording = engine.create_recording(trial.load_samples())

    def assess(text: str, contrast: str = "") -> Assessment | None:
        try:
            reading = engine.align_recording(recording, engine.parse_text(text))
        except Rejection:
            return None
        reading.strictness = engine.settings.strictness
        reading.contrasts = engine.parse_text(contrast).words if contrast else ()
        return engine.assess_reading(reading)

    for metric_name, text in (("pair_word_marked", word), ("pair_partner_marked", partner)):
        assessment = assess(text)
        yield trial.create_observation(
            metric_name, not assessment or any(result.error for result in assessment.words)
        )
    word_score, partner_score = (
        assessment.words[0].score if assessment else 0
        for assessment in (assess(word, partner), assess(partner, word))
    )
    yield trial.create_observation(
        "pair_choice", 0.5 if word_score == partner_score else word_score > partner_score
    )


def measure_common_voice(trial: Trial) -> Observations:
    for word in trial.run_assessment().words:
        yield from (
            trial.create_observation("common_voice_flags", bool(phone.error)) for phone in word.phones
        )


def measure_spliced_errors(trial: Trial) -> Observations:
    """Splice errors, at learners' real rates, into words that every expert passed, from the same speaker."""
    utterance = trial.utterance
    readings, bank = _align_speaker(
        trial.engine, tuple(other for other in trial.corpus if other.speaker == utterance.speaker)
    )
    if reading := readings.get(utterance.id):
        samples, errors = splice_errors(
            reading.recording.samples,
            reading.alignment.words,
            _find_passed_words(utterance),
            bank,
            get_error_matrix(),
            trial.rng,
        )
        words = trial.run_assessment(utterance.given_text, samples).words if errors else ()
        for error in errors:
            is_flagged = bool(words and words[error.word_index].phones[error.phone_index].error)
            yield trial.create_observation("spliced_flagged", is_flagged)


def measure_added_consonant(trial: Trial) -> Observations:
    """Delete a final consonant, or one in a cluster, from a word of the text, so that the speaker has added it."""
    script, words = trial.find_content_words()
    candidates = []
    for word_index, word in words:
        phones = word.pronunciations[0].phones
        is_consonant = [strip_stress(phone) not in VOWELS for phone in phones]
        for index in range(1, len(phones)) if len(phones) > 2 else ():
            shortened = phones[:index] + phones[index + 1 :]
            is_accepted = any(variant.phones == shortened for variant in word.pronunciations)
            if (
                is_consonant[index]
                and (is_consonant[index - 1] or index == len(phones) - 1)
                and not is_accepted
            ):
                candidates.append((word_index, word, shortened))
    if candidates:
        word_index, word, shortened = candidates[trial.rng.integers(len(candidates))]
        insertions = trial.run_assessment(with_override(script.text, word, shortened)).insertions
        yield trial.create_observation(
            "added_consonant_reported",
            any(
                insertion.kind == "consonant" and insertion.word in (word_index, word_index + 1)
                for insertion in insertions
            ),
        )


def measure_added_short_word(trial: Trial) -> Observations:
    """Delete a short function word from the text, and expect a word insertion within one word of the gap."""
    words = trial.utterance.text.split()
    if candidates := [index for index in range(1, len(words) - 1) if words[index].lower() in _SHORT_WORDS]:
        index = int(trial.rng.choice(candidates))
        insertions = trial.run_assessment(" ".join(words[:index] + words[index + 1 :])).insertions
        yield trial.create_observation(
            "added_word_reported",
            any(
                insertion.kind == "word" and insertion.word in (index - 1, index, index + 1)
                for insertion in insertions
            ),
        )


def measure_speed_gain(trial: Trial) -> Observations:
    """Play the reading faster, with its pitch kept and with its pitch raised."""
    samples, baseline = trial.load_samples(), trial.run_assessment().scores
    for metric_name, perturb in (
        ("tempo_gain", augmentation.perturb_tempo),
        ("speed_gain", augmentation.perturb_speed),
    ):
        scores = trial.run_assessment(samples=perturb(samples, _FAST_PERCENT)).scores
        if baseline and scores:
            yield trial.create_observation(metric_name, scores.accuracy - baseline.accuracy)


@lru_cache(maxsize=4)
def _align_speaker(
    engine: Engine, utterances: tuple[Utterance, ...]
) -> tuple[dict[str, Reading], SegmentBank]:
    """Return one learner's readings by utterance id, and the phones of their words that every expert passed."""
    readings, runs = {}, []
    for utterance in utterances:
        recording = engine.load_recording(utterance.path)
        try:
            reading = readings[utterance.id] = engine.align_recording(
                recording, engine.parse_text(utterance.given_text)
            )
        except Rejection:
            continue
        passed_words = zip(reading.alignment.words, _find_passed_words(utterance), strict=True)
        runs += [create_run([word], recording.samples) for word, is_passed in passed_words if is_passed]
    return readings, SegmentBank(runs)


def _find_passed_words(utterance: Utterance) -> list[bool]:
    return [min(word.marks) == 100 for word in utterance.words]


#: As `trials.TRIAL_TYPES`.
ERROR_TRIAL_TYPES: dict[str, Callable[[Trial], Observations]] = {
    "minimal_pair": measure_minimal_pair,
    "common_voice": measure_common_voice,
    "spliced": measure_spliced_errors,
    "added_consonant": measure_added_consonant,
    "added_short_word": measure_added_short_word,
    "speed": measure_speed_gain,
}
