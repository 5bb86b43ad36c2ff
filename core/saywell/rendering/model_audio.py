"""Synthesized model pronunciations. Texts are synthesized, cached and streamed one segment at a time."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from saywell.audio import SAMPLE_RATE, Samples, decode_audio, encode_audio
from saywell.components import Voice
from saywell.engine import Engine
from saywell.engine.registry import wrap_plugin_errors
from saywell.engine.validation import validate_speech
from saywell.errors import Rejection
from saywell.feedback.advice import get_drill_text
from saywell.rendering.audio_clips import AudioFormat, encode_for_playback, extract_word_samples
from saywell.rendering.audio_stream import encode_stream
from saywell.rendering.speech_cache import SpeechCache, normalize_text
from saywell.rendering.speech_segments import split_segments, split_sentences
from saywell.results import Assessment
from saywell.settings import get_cache_directory
from saywell.text.phones import get_stress, strip_stress
from saywell.text.script import Accent, Script

SLOW_SPEED = 0.7
#: A longer text may have several segments, so streaming it starts playback sooner.
STREAMING_CHARACTERS = 80
#: Synthesizing a longer text takes several seconds on a cache miss.
LONG_TEXT_CHARACTERS = 600
_COMPARISON_PAUSE_SECONDS = 0.6

#: Bounds the memory of synthesis at any number of listeners. Its FIFO queue alternates between them by segment.
_synthesis_pool = ThreadPoolExecutor(2, "synthesis")


@runtime_checkable
class MultiSpeakerVoice(Protocol):
    """Optional methods of a `Voice` that has several speakers."""

    def list_speakers(self, accent: Accent) -> Sequence[str]: ...

    def speak_as(self, script: Script, speaker: str, *, speed: float = 1.0) -> Samples: ...


class _Segment(NamedTuple):
    script: Script
    accent: Accent
    speed: float
    #: None selects the accent's default speaker.
    speaker: str | None
    cache_path: Path


class ModelAudio:
    """Synthesizes speech and caches it in `cache_directory`, with LRU eviction above `max_bytes`.

    A `voice` argument is one of `list_voices()`. Any other value selects the default voice of `accent`.
    """

    def __init__(
        self, engine: Engine, cache_directory: Path | None = None, max_bytes: int = 400 << 20
    ) -> None:
        self._engine = engine
        self._cache = SpeechCache(cache_directory or get_cache_directory() / "speech", max_bytes)

    def list_voices(self, accent: Accent | None = None) -> list[str]:
        """Return the speakers of `accent`, or of all accents. Empty if the voice plugin offers no choice."""
        voice = self._get_voice()
        return list(voice.list_speakers(accent or "any")) if isinstance(voice, MultiSpeakerVoice) else []

    def stream_text_audio(
        self,
        text: str,
        *,
        accent: Accent | None = None,
        slow: bool = False,
        voice: str | None = None,
        format: AudioFormat = "mp3",
    ) -> Iterator[bytes]:
        """Return encoded speech of `text` in chunks. Later segments are synthesized only when consumed.

        The call itself raises `Rejection` if `text` cannot be pronounced, and `SaywellError` if the voice fails.
        """
        blocks = map(self._get_segment_samples, self._list_segments(text, accent, slow, voice))
        return encode_stream(itertools.chain([next(blocks)], blocks), format)

    def get_text_audio(
        self,
        text: str,
        *,
        accent: Accent | None = None,
        slow: bool = False,
        voice: str | None = None,
        format: AudioFormat = "ogg",
    ) -> bytes:
        """Like `stream_text_audio`, but return the whole file."""
        return b"".join(self.stream_text_audio(text, accent=accent, slow=slow, voice=voice, format=format))

    def get_text_samples(
        self, text: str, *, accent: Accent | None = None, slow: bool = False, voice: str | None = None
    ) -> Samples:
        segments = self._list_segments(text, accent, slow, voice)
        return np.concatenate([self._get_segment_samples(segment) for segment in segments])

    def get_word_audio(
        self,
        assessment: Assessment,
        word_index: int,
        *,
        accent: Accent | None = None,
        slow: bool = False,
        voice: str | None = None,
        format: AudioFormat = "ogg",
    ) -> bytes:
        """Return speech of one word. A heteronym such as "wind" gets the pronunciation that was assessed."""
        text, word = get_drill_text(assessment, word_index), assessment.words[word_index]
        assessed_phones = [(phone.phone, phone.stress) for phone in word.phones]
        pronunciations = self._engine.parse_text(text, accent="any").words[0].pronunciations
        matches = (
            pronunciation
            for pronunciation in pronunciations
            if [(strip_stress(phone), get_stress(phone)) for phone in pronunciation.phones] == assessed_phones
        )
        match = next(matches, None)
        if match and not match.weak and match != pronunciations[0] and match.accent == "any":
            text = f"{word.text}{{{' '.join(match.phones)}}}"
        return self.get_text_audio(text, accent=accent, slow=slow, voice=voice, format=format)

    def build_comparison_audio(
        self,
        recording: bytes,
        assessment: Assessment,
        word_index: int,
        *,
        accent: Accent | None = None,
        format: AudioFormat = "ogg",
    ) -> bytes:
        """Concatenate one word from `recording`, a pause, and the model pronunciation of that word."""
        model_samples = decode_audio(self.get_word_audio(assessment, word_index, accent=accent)).samples
        learner_samples = extract_word_samples(recording, assessment, word_index)
        pause = np.zeros(int(_COMPARISON_PAUSE_SECONDS * SAMPLE_RATE), np.float32)
        return encode_for_playback(np.concatenate([learner_samples, pause, model_samples]), format)

    def list_cached_audio(self, text: str, *, accent: Accent | None = None) -> list[bytes]:
        """Return, for each speed that has any, the cached segments of `text` as one WAV file."""
        files = []
        for slow in (False, True):
            segments = self._list_segments(text, accent, slow, None)
            cached = (self._cache.read_samples(segment.cache_path) for segment in segments)
            if blocks := [samples for samples in cached if samples is not None]:
                files.append(encode_audio(np.concatenate(blocks), container="wav", codec="pcm_s16le"))
        return files

    def delete_cached_audio(self, texts: Iterable[str], *, retained_texts: Iterable[str]) -> None:
        """Delete the speech of the sentences and words of `texts`, except those found in `retained_texts`."""
        fragments = set()
        for text in texts:
            fragments.add(text)
            with contextlib.suppress(Rejection):
                words = self._engine.parse_text(text).words
                fragments.update(word.text for word in words)
                fragments.update(
                    " ".join(word.text for word in sentence) for sentence in split_sentences(words)
                )
        retained = "".join(f" {normalize_text(text)} \n" for text in retained_texts)
        self._cache.delete_sentences(
            fragment for fragment in fragments if f" {normalize_text(fragment)} " not in retained
        )

    def _get_voice(self) -> Voice:
        voice: Voice = self._engine.registry.get_component(self._engine.pipeline.voice, Voice)
        return voice

    def _list_segments(
        self, text: str, accent: Accent | None, slow: bool, speaker: str | None
    ) -> list[_Segment]:
        engine, voice_name = self._engine, self._engine.pipeline.voice
        accent = "uk" if (accent or engine.settings.accent) == "uk" else "us"
        if speaker in self.list_voices():
            accent = "uk" if speaker in self.list_voices("uk") else "us"
        else:
            speaker = None
        speed = SLOW_SPEED if slow else 1.0
        voice_key = (
            voice_name,
            engine.registry.get_version(voice_name),
            engine.settings.components.get(voice_name),
        )
        segments = []
        # The whole text is parsed at once, because a word's pronunciation depends on its context.
        for sentence in split_sentences(engine.parse_text(text, accent=accent).words):
            sentence_text = " ".join(word.text for word in sentence)
            for words in split_segments(sentence):
                # The key contains the phones, so that a lexicon change invalidates the entry.
                phones = [(word.pronunciations[0], word.boundary, word.fixed) for word in words]
                path = self._cache.get_path(sentence_text, (phones, accent, speed, speaker, voice_key))
                segments.append(_Segment(Script(text, tuple(words)), accent, speed, speaker, path))
        return segments

    def _get_segment_samples(self, segment: _Segment) -> Samples:
        return self._cache.get_or_create(
            segment.cache_path, lambda: _synthesis_pool.submit(self._synthesize_segment, segment).result()
        )

    def _synthesize_segment(self, segment: _Segment) -> Samples:
        voice = self._get_voice()
        with wrap_plugin_errors(self._engine.pipeline.voice):
            if segment.speaker and isinstance(voice, MultiSpeakerVoice):
                return validate_speech(voice.speak_as(segment.script, segment.speaker, speed=segment.speed))
            return validate_speech(voice.speak(segment.script, accent=segment.accent, speed=segment.speed))
