"""The assessment pipeline: decode, recognise free speech, align, classify, score, and apply the marking rules."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, get_args

import numpy as np

from saywell.audio import SAMPLE_RATE, AudioSource, Samples, decode_audio, read_audio_bytes
from saywell.components import Aligner, Classifier, Component, Extractor, Lexicon, Recognizer, Scorer, Voice
from saywell.engine import free_speech, validation
from saywell.engine.dependencies import check_dependency, get_declared_needs
from saywell.engine.marking import build_assessment
from saywell.engine.optional_words import restore_optional_words
from saywell.engine.registry import Registry, create_unknown_name_error, wrap_plugin_errors
from saywell.engine.transcripts import Doubts, Transcript, build_transcript
from saywell.errors import Rejection, SaywellError
from saywell.reading import Rating, Reading, Recording, Verdict
from saywell.results import Assessment, Mode
from saywell.settings import PipelineSettings, Settings, load_settings
from saywell.settings.detection import Strictness, normalise_language
from saywell.text.parse import parse_text
from saywell.text.script import Accent, Pronunciation, Script, remove_optional_words
from saywell.utils.blas import limit_blas_threads


class Engine:
    """Assesses readings of a known text, and free speech. Thread-safe; each call uses one core."""

    def __init__(
        self, settings: Settings | None = None, *, preset: str | None = None, plugins: Iterable[object] = ()
    ) -> None:
        """Resolve the pipeline's component names. Models load on first use.

        Args:
            settings: Defaults to `load_settings()`.
            preset: Overrides both `settings.preset` and `settings.pipeline`.
            plugins: Modules or objects with `@hookimpl` functions, in addition to the installed plugins.
        """
        self.settings = settings or load_settings()
        self.registry = Registry(self.settings.components, plugins)
        presets, preset_name = self.registry.presets, preset or self.settings.preset
        if preset_name not in presets:
            raise create_unknown_name_error("preset", preset_name, presets)
        overrides = {} if preset else self.settings.pipeline.model_dump(exclude_unset=True)
        with wrap_plugin_errors(preset_name):
            self.pipeline = PipelineSettings(**{**presets["default"], **presets[preset_name], **overrides})
        for hook, names in self.get_selected_names().items():
            for name in names:
                self.registry.get_entry(name, hook)

    @limit_blas_threads()
    def assess(
        self,
        audio: AudioSource,
        text: str | None = None,
        *,
        question: str | None = None,
        transcript: str | None = None,
        accent: Accent | None = None,
        reference: AudioSource | None = None,
        strictness: Strictness | None = None,
        first_language: str | None = None,
        contrasts: Sequence[str] = (),
    ) -> Assessment:
        """Assess `audio` (bytes, a path or a binary file) as a reading of `text` or, if None, as free speech.

        Input that cannot be scored gives a rejected result; an invalid option, or a broken configuration or
        plugin, raises `SaywellError`. `accent`, `strictness` and `first_language` default to the settings.

        Args:
            question: What the speaker of free speech was asked, as context for the recogniser.
            transcript: The corrected transcript of free speech, which replaces the recogniser's.
            reference: A model recording of the same text, to compare intonation with.
            first_language: A language code. It changes only the prior probability of each error.
            contrasts: The other words of a minimal-pair drill, if `text` holds only one of them.
        """
        if text is not None and (question is not None or transcript is not None):
            raise SaywellError("A question or a transcript is for free speech. Leave out the text.")
        if text is None and reference is not None:
            raise SaywellError("A reference recording needs the text that it is a reading of.")
        strictness = strictness or self.settings.strictness
        if strictness not in get_args(Strictness):
            raise create_unknown_name_error("strictness", strictness, get_args(Strictness))
        try:
            first_language = (
                normalise_language(first_language) if first_language else self.settings.first_language
            )
        except ValueError as error:
            raise SaywellError(f"Bad first language {first_language!r}: {error}.") from error
        mode: Mode = "free" if text is None else "read"
        try:
            if text is None:
                reading, doubts = self.align_free_speech(
                    self.load_recording(audio), question=question, corrected_text=transcript, accent=accent
                )
            else:
                script = self.parse_text(text, accent=accent)
                reading = self.align_recording(self.load_recording(audio), script)
            reading.strictness, reading.first_language = strictness, first_language
            reading.contrasts = tuple(
                word for contrast in contrasts for word in self.parse_text(contrast, accent=accent).words
            )
            if reference is not None:
                reading.reference = self._align_reference(reference, reading.script)
            if text is not None:
                return self.assess_reading(reading)
            self._classify_and_score(reading)
            recognizer_names = [self.pipeline.recognizer] if transcript is None else []
            return free_speech.build_free_assessment(
                reading, doubts, models=self._get_used_versions(reading, *recognizer_names)
            )
        except Rejection as rejection:
            return Assessment.rejected(rejection, mode)

    def speak(self, text: str, *, accent: Accent | None = None, speed: float = 1.0) -> Samples:
        """Synthesise `text`, with its pronunciation overrides, as mono samples at `SAMPLE_RATE`."""
        accent = "uk" if (accent or self.settings.accent) == "uk" else "us"
        script = remove_optional_words(self.parse_text(text, accent=accent))
        voice: Voice = self.registry.get_component(self.pipeline.voice, Voice)
        with wrap_plugin_errors(self.pipeline.voice):
            return validation.validate_speech(voice.speak(script, accent=accent, speed=speed))

    def parse_text(self, text: str, *, accent: Accent | None = None) -> Script:
        """Split `text` into words with their accepted pronunciations. Raises `Rejection`."""
        return parse_text(text, self._look_up_pronunciations, accent=accent or self.settings.accent)

    def load_recording(self, audio: AudioSource) -> Recording:
        """Read and decode a media file. Raises `Rejection`."""
        data = read_audio_bytes(audio)
        decoded = decode_audio(data)
        return self.create_recording(decoded.samples, video=data if decoded.has_video else None)

    def create_recording(self, samples: Samples, *, video: bytes | None = None) -> Recording:
        """Wrap mono `samples` at `SAMPLE_RATE` in a recording whose features this engine extracts."""
        return Recording(samples, self._extract_features, video=video, check_access=check_dependency)

    def align_recording(self, recording: Recording, script: Script) -> Reading:
        """Run the aligner: the first stage of an assessment. Raises `Rejection`."""
        aligner: Aligner = self.registry.get_component(self.pipeline.aligner, Aligner)
        aligner_script = script if aligner.aligns_optional_words else remove_optional_words(script)
        with self.registry.enter_component(self.pipeline.aligner):
            alignment = aligner.align(recording, aligner_script)
            validation.validate_alignment(alignment, recording, aligner_script)
        if not aligner.aligns_optional_words:
            alignment = restore_optional_words(alignment, script)
        if not alignment.spoken:
            raise Rejection(
                "wrong_text", "I could not hear any of the words. Read the text as it is written."
            )
        return Reading(recording, script, alignment)

    def assess_reading(self, reading: Reading) -> Assessment:
        """Run the classifiers and scorers, which update `reading`, and apply the marking rules."""
        self._classify_and_score(reading)
        return build_assessment(reading, models=self._get_used_versions(reading))

    def load_models(self) -> None:
        """Download and load the aligner's models, so that a broken configuration fails early."""
        with suppress(Rejection):
            silence = self.create_recording(np.zeros(SAMPLE_RATE, np.float32))
            self.align_recording(silence, self.parse_text("ready"))

    def get_selected_names(self) -> dict[str, tuple[str, ...]]:
        """Return the pipeline's component names by hook. Extractors are absent: they run on demand."""
        pipeline = self.pipeline
        return {
            "recognizers": (pipeline.recognizer,),
            "aligners": (pipeline.aligner,),
            "classifiers": pipeline.classifiers,
            "scorers": pipeline.scorers,
            "lexicons": pipeline.lexicons,
            "voices": (pipeline.voice,),
            "policies": (pipeline.policy,) if pipeline.policy else (),
        }

    def get_active_components(self) -> dict[str, Component]:
        """Return the pipeline's components and, transitively, their `needs`, by name."""
        components: dict[str, Component] = {}
        queue = [name for names in self.get_selected_names().values() for name in names]
        for name in queue:
            if name not in components:
                components[name] = self.registry.get_component(name)
                queue += get_declared_needs(components[name])
        return components

    def align_free_speech(
        self,
        recording: Recording,
        *,
        question: str | None = None,
        corrected_text: str | None = None,
        accent: Accent | None = None,
    ) -> tuple[Reading, Doubts]:
        """Align the corrected transcript or, if it is None, the recogniser's. Raises `Rejection`."""
        if corrected_text is not None:
            reading = self.align_recording(recording, self.parse_text(corrected_text, accent=accent))
            return free_speech.remove_disfluencies(reading, {}, keep_omitted=True)
        transcript = self._transcribe_recording(recording, question)
        with free_speech.reject_unintelligible_speech():
            reading = self.align_recording(recording, self.parse_text(transcript.text, accent=accent))
        doubts = transcript.find_doubts(reading.script)
        return free_speech.remove_disfluencies(reading, doubts, keep_omitted=False)

    def _transcribe_recording(self, recording: Recording, question: str | None) -> Transcript:
        recognizer: Recognizer = self.registry.get_component(self.pipeline.recognizer, Recognizer)
        with self.registry.enter_component(self.pipeline.recognizer):
            words = validation.validate_recognized_words(recognizer.transcribe(recording, question=question))
        return build_transcript(words, question or "", self._look_up_pronunciations)

    def _classify_and_score(self, reading: Reading) -> None:
        pipeline = self.pipeline
        for name in pipeline.classifiers:
            classifier: Classifier = self.registry.get_component(name, Classifier)
            with self.registry.enter_component(name):
                verdicts = validation.validate_verdicts(classifier.classify(reading), reading)
            reading.verdicts = [
                _merge_set_fields(old, new) for old, new in zip(reading.verdicts, verdicts, strict=True)
            ]
        for name in pipeline.scorers:
            scorer: Scorer = self.registry.get_component(name, Scorer)
            with self.registry.enter_component(name):
                rating = validation.validate_rating(scorer.score(reading), reading)
            extras = {**(reading.rating.extras or {}), **(rating.extras or {})}
            merged_rating = _merge_set_fields(reading.rating, rating)
            reading.rating = merged_rating.model_copy(update={"extras": extras or None})

    def _get_used_versions(self, reading: Reading, *other_names: str) -> dict[str, str]:
        pipeline = self.pipeline
        names = (
            *reading.recording.features,
            *other_names,
            pipeline.aligner,
            *pipeline.classifiers,
            *pipeline.scorers,
        )
        return {name: self.registry.get_version(name) for name in names}

    def _align_reference(self, audio: AudioSource, script: Script) -> Reading | None:
        try:
            return self.align_recording(self.load_recording(audio), script)
        except Rejection:
            # An unusable reference must not reject the learner; `intonation.source` reports the fallback.
            return None

    def _extract_features(self, name: str, recording: Recording) -> Any:
        extractor: Extractor = self.registry.get_component(name, Extractor)
        with self.registry.enter_component(name):
            return validation.validate_features(extractor.extract(recording))

    def _look_up_pronunciations(self, word: str, *, guess: bool) -> Sequence[Pronunciation]:
        """Return the first non-empty result of the lexicons whose `guesses` attribute equals `guess`."""
        for name in self.pipeline.lexicons:
            lexicon: Lexicon = self.registry.get_component(name, Lexicon)
            if lexicon.guesses == guess:
                with wrap_plugin_errors(name):
                    if pronunciations := validation.validate_pronunciations(lexicon.pronounce(word)):
                        return pronunciations
        return ()


def _merge_set_fields[R: (Verdict, Rating)](old: R, new: R) -> R:
    """Return `old` updated with the fields that were explicitly set on `new`."""
    if not new.model_fields_set:
        return old
    return old.model_copy(update={name: getattr(new, name) for name in new.model_fields_set})
