"""Evaluation trials. Each assesses one utterance, with its audio or text perturbed, and yields observations."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from saywell.audio import SAMPLE_RATE, Samples, encode_audio
from saywell.corpus import augmentation
from saywell.corpus.utterance import Utterance
from saywell.engine import Engine
from saywell.evaluation.metrics import Observation, get_reliability_metric
from saywell.results import PHONE_INSERTION_KINDS, Assessment
from saywell.text.overrides import with_override
from saywell.text.phones import CONFUSIONS, PHONES, VOWELS, strip_stress
from saywell.text.script import Script, Word

type Observations = Iterator[Observation]

_PASSAGE_WORD_COUNT = 70


@dataclass(frozen=True)
class Trial:
    engine: Engine
    utterance: Utterance
    #: The corpus that contains `utterance`, as a source of other texts and recordings.
    corpus: Sequence[Utterance]
    rng: np.random.Generator
    #: If set, white noise is added at this signal-to-noise ratio, in decibels.
    snr: float | None = None

    def measure_agreement_with_given_phones(self) -> Observations:
        audio = self._prepare_audio()
        start_cpu_time = time.thread_time()
        assessment = self.engine.assess(audio, self.utterance.given_text)
        if assessment.duration:
            yield self.create_observation("cpu", time.thread_time() - start_cpu_time, assessment.duration)
        yield from self._compare_with_labels("given", assessment)

    def measure_agreement_with_plain_text(self) -> Observations:
        return self._compare_with_labels("text", self.run_assessment())

    def measure_native_speech(self) -> Observations:
        return self._observe_native_result(self.run_assessment(), "native_overall", "false_flags")

    def measure_other_microphone(self) -> Observations:
        assessment = self.run_assessment(
            samples=augmentation.simulate_microphone(self.load_samples(), self.rng)
        )
        return self._observe_native_result(assessment, "microphone_overall", "microphone_flags")

    def measure_noisy_room(self) -> Observations:
        assessment = self.run_assessment(
            samples=augmentation.simulate_noisy_room(self.load_samples(), self.rng)
        )
        return self._observe_native_result(assessment, "room_overall", "room_flags")

    def measure_british_speech(self) -> Observations:
        # Each GRID sentence names a letter, which a real text would capitalise.
        text = " ".join(word.upper() if len(word) == 1 else word for word in self.utterance.text.split())
        return self._observe_native_result(self.run_assessment(text), "british_overall", "british_flags")

    def measure_long_passage(self) -> Observations:
        """Concatenate this utterance and the speaker's following ones, up to `_PASSAGE_WORD_COUNT` words."""
        parts: list[Utterance] = []
        for utterance in self.corpus[self.corpus.index(self.utterance) :]:
            if utterance.speaker != self.utterance.speaker:
                return
            parts.append(utterance)
            text = ". ".join(part.text for part in parts)
            if len(text.split()) >= _PASSAGE_WORD_COUNT:
                samples = np.concatenate([self.engine.load_recording(part.path).samples for part in parts])
                assessment = self.run_assessment(text, samples)
                yield from self._observe_native_result(assessment, "passage_overall", None)
                return

    def measure_confusable_substitution(self) -> Observations:
        """In the text, replace a stressed vowel or word-initial consonant with its most common confusion."""
        script, words = self.find_content_words()
        candidates = [
            (word_index, phone_index)
            for word_index, word in words
            for phone_index, phone in enumerate(word.pronunciations[0].phones)
            if phone.endswith("1") or (phone_index == 0 and strip_stress(phone) not in VOWELS)
        ]
        if not candidates:
            return
        word_index, phone_index = candidates[self.rng.integers(len(candidates))]
        phones = list(script.words[word_index].pronunciations[0].phones)
        spoken_phone = strip_stress(phones[phone_index])
        phones[phone_index] = phones[phone_index].replace(spoken_phone, CONFUSIONS[spoken_phone][0])
        assessment = self.run_assessment(with_override(script.text, script.words[word_index], phones))
        result = assessment.words[word_index].phones[phone_index] if assessment.words else None
        yield self.create_observation("planted_flagged", bool(result and result.error))
        if result and result.error:
            yield self.create_observation("planted_named", result.heard == spoken_phone)

    def measure_distant_substitutions(self) -> Observations:
        """In the text, replace two phones of a word with non-confusable ones: vowels only with vowels."""
        script, words = self.find_content_words()
        words = [(word_index, word) for word_index, word in words if len(word.pronunciations[0].phones) > 2]
        if not words:
            return
        word_index, word = words[self.rng.integers(len(words))]
        phones = list(word.pronunciations[0].phones)
        unreduced_indices = [index for index, phone in enumerate(phones) if not phone.endswith("0")]
        phone_indices = self.rng.permutation(unreduced_indices)[:2]
        for index in phone_indices:
            spoken_phone = strip_stress(phones[index])
            distant_phones = [
                phone
                for phone in PHONES
                if (phone in VOWELS) == (spoken_phone in VOWELS)
                and phone not in (spoken_phone, *CONFUSIONS[spoken_phone])
                and spoken_phone not in CONFUSIONS[phone]
            ]
            phones[index] = phones[index].replace(spoken_phone, self.rng.choice(distant_phones))
        if results := self.run_assessment(with_override(script.text, word, phones)).words:
            for index in phone_indices:
                yield self.create_observation(
                    "garbled_flagged", bool(results[word_index].phones[index].error)
                )

    def measure_word_substitution(self) -> Observations:
        """In the text, replace a word with one from another sentence that has a different first phone."""
        script, words = self.find_content_words()
        _, replacements = self.find_content_words(" ".join(self._draw_other_sentence()))
        if not words or not replacements:
            return
        word_index, word = words[self.rng.integers(len(words))]
        _, replacement = replacements[self.rng.integers(len(replacements))]
        phones = replacement.pronunciations[0].phones
        if strip_stress(phones[0]) == strip_stress(word.pronunciations[0].phones[0]):
            return
        if results := self.run_assessment(with_override(script.text, word, phones)).words:
            yield self.create_observation("other_word_marked", bool(results[word_index].error))

    def measure_non_speech_rejection(self) -> Observations:
        """Assess silence, white noise, a steady tone and a pulsed tone."""
        times = np.arange(int(self.rng.uniform(1, 6) * SAMPLE_RATE)) / SAMPLE_RATE
        tone = np.sin(2 * np.pi * self.rng.uniform(100, 2000) * times)
        noise = self.rng.uniform(-1, 1, len(times))
        for signal in (0 * times, noise * 10 ** self.rng.uniform(-3, 0), tone, tone * (times % 0.5 < 0.3)):
            assessment = self.run_assessment(samples=np.asarray(0.5 * signal, np.float32))
            yield self.create_observation("non_speech_rejected", assessment.status == "rejected")

    def measure_wrong_text_rejection(self) -> Observations:
        assessment = self.run_assessment(" ".join(self._draw_other_sentence()))
        yield self.create_observation("wrong_text_rejected", assessment.status == "rejected")

    def measure_omission_detection(self) -> Observations:
        """Insert one to five unspoken words into the text: at the end, or at a random index."""
        words = self.utterance.text.split()
        unspoken_words = [word for word in self._draw_other_sentence() if word not in words]
        unspoken_words = unspoken_words[: self.rng.integers(1, 6)]
        start = len(words) if self.rng.random() < 0.5 else int(self.rng.integers(len(words)))
        results = self.run_assessment(" ".join(words[:start] + unspoken_words + words[start:])).words
        for word_index in range(start, start + len(unspoken_words)):
            is_detected = bool(results) and results[word_index].error == "omitted"
            yield self.create_observation("unread_marked", is_detected)

    def measure_insertion_detection(self) -> Observations:
        """Delete three consecutive words from the text, and expect an insertion within one word of the gap."""
        words = self.utterance.text.split()
        if len(words) < 7:
            return
        start = int(self.rng.integers(len(words) - 2))
        assessment = self.run_assessment(" ".join(words[:start] + words[start + 3 :]))
        # An insertion after the last word has the index None.
        accepted_indices = [start - 1, start, start + 1, None if start >= len(words) - 4 else start]
        is_detected = any(
            insertion.kind not in PHONE_INSERTION_KINDS and insertion.word in accepted_indices
            for insertion in assessment.insertions
        )
        yield self.create_observation("added_reported", is_detected)

    def measure_score_stability(self) -> Observations:
        samples, silence = self.load_samples(), np.zeros(4 * SAMPLE_RATE, np.float32)
        baseline = self.run_assessment().scores
        for metric_name, perturbed_samples in (
            ("codec_drift", augmentation.apply_codec(samples, "mp3", "libmp3lame", 22_050, 32_000)),
            ("voice_note_drift", augmentation.apply_codec(samples, "ogg", "libopus", SAMPLE_RATE, 24_000)),
            ("quiet_drift", samples / np.float32(10)),
            ("silence_drift", np.concatenate([silence, samples, silence])),
        ):
            scores = self.run_assessment(samples=perturbed_samples).scores
            if baseline:
                drift = abs(baseline.overall - (scores.overall if scores else 0))
                yield self.create_observation(metric_name, drift)

    def create_observation(self, metric_name: str, *values: float) -> Observation:
        return Observation(metric_name, self.utterance.speaker, values)

    def load_samples(self) -> Samples:
        return self.engine.load_recording(self.utterance.path).samples

    def _prepare_audio(self, samples: Samples | None = None) -> bytes:
        """Return `samples`, or else the utterance's recording, as a file, with noise added if `snr` is set."""
        if self.snr is not None:
            clean_samples = self.load_samples() if samples is None else samples
            samples = augmentation.add_white_noise(clean_samples, self.snr, self.rng)
        if samples is None:
            return self.utterance.path.read_bytes()
        return encode_audio(samples / max(np.abs(samples).max(), 1), container="wav", codec="pcm_s16le")

    def run_assessment(self, text: str | None = None, samples: Samples | None = None) -> Assessment:
        return self.engine.assess(self._prepare_audio(samples), text or self.utterance.text)

    def find_content_words(self, text: str | None = None) -> tuple[Script, list[tuple[int, Word]]]:
        """Return the script, and (index, word) for each in-vocabulary word that has no weak form."""
        script = self.engine.parse_text(text or self.utterance.text)
        return script, [
            (word_index, word)
            for word_index, word in enumerate(script.words)
            if not word.guessed and not any(pronunciation.weak for pronunciation in word.pronunciations)
        ]

    def _draw_other_sentence(self) -> list[str]:
        """Return the words of a random utterance with a different text."""
        candidates = [utterance for utterance in self.corpus if utterance.text != self.utterance.text]
        return candidates[self.rng.integers(len(candidates))].text.split()

    def _observe_native_result(
        self, assessment: Assessment, overall_metric: str, flag_metric: str | None
    ) -> Observations:
        yield self.create_observation("native_rejected", assessment.status == "rejected")
        yield self.create_observation(overall_metric, assessment.scores.overall if assessment.scores else 0)
        if flag_metric:
            for word in assessment.words:
                yield from (self.create_observation(flag_metric, bool(phone.error)) for phone in word.phones)

    def _compare_with_labels(self, metric_prefix: str, assessment: Assessment) -> Observations:
        """Pair predicted and labelled scores. A rejected utterance counts only towards the rejection rate."""
        yield self.create_observation("learner_rejected", assessment.status == "rejected")
        labels, scores = self.utterance, assessment.scores
        if not scores:
            return
        for level, prediction, label in (
            ("total", scores.overall, labels.overall),
            ("fluency", scores.fluency, labels.fluency),
            ("prosody", scores.prosody, labels.prosody),
        ):
            if label is not None:
                yield self.create_observation(f"{metric_prefix}_{level}", prediction, label)
        clear_error_flags = []
        for word, word_labels in zip(assessment.words, labels.words, strict=False):
            yield self.create_observation(f"{metric_prefix}_word", word.score, word_labels.accuracy)
            yield self.create_observation(f"{metric_prefix}_stress", word.stress, word_labels.stress)
            for phone_index, label in word_labels.paired([phone.phone for phone in word.phones]):
                phone = word.phones[phone_index]
                yield self.create_observation(f"{metric_prefix}_phone", phone.score, label)
                if label < 25:
                    yield self.create_observation(f"{metric_prefix}_recall", bool(phone.error))
                if label < 75:
                    clear_error_flags.append(bool(phone.error))
                if phone.error:
                    yield self.create_observation(f"{metric_prefix}_precision", label < 75)
                    yield self.create_observation(f"{metric_prefix}_marked_down", label < 100)
                if phone.confidence is not None:
                    yield self.create_observation(get_reliability_metric(phone.confidence), label < 100)
        if clear_error_flags and labels.overall is not None and labels.overall <= 70:
            yield self.create_observation(f"{metric_prefix}_weak_reading_flagged", any(clear_error_flags))


#: Each key seeds its trials' random generator, so renaming one changes the published figures.
TRIAL_TYPES: dict[str, Callable[[Trial], Observations]] = {
    "agreement_given": Trial.measure_agreement_with_given_phones,
    "agreement_text": Trial.measure_agreement_with_plain_text,
    "native": Trial.measure_native_speech,
    "microphone": Trial.measure_other_microphone,
    "room": Trial.measure_noisy_room,
    "british": Trial.measure_british_speech,
    "passage": Trial.measure_long_passage,
    "planted": Trial.measure_confusable_substitution,
    "garbled": Trial.measure_distant_substitutions,
    "other_word": Trial.measure_word_substitution,
    "non_speech": Trial.measure_non_speech_rejection,
    "wrong_text": Trial.measure_wrong_text_rejection,
    "unread": Trial.measure_omission_detection,
    "added": Trial.measure_insertion_detection,
    "stability": Trial.measure_score_stability,
}
