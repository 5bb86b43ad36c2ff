"""`whisper-decoder`: transcribes with Whisper. The default model reuses the states of the `whisper` extractor."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import batched, pairwise
from statistics import fmean
from typing import TYPE_CHECKING, Literal, override

from pydantic import DirectoryPath

from saywell.components import Options, RecognizedWord, Recognizer
from saywell.errors import build_other_language_rejection
from saywell.reading import Recording
from saywell_plugins.models.whisper import EncoderStates, load_encoder
from saywell_plugins.models.whisper_files import Checkpoint

if TYPE_CHECKING:
    from saywell_plugins.models.whisper_decoder import DecodedToken, ProjectedAudio, WhisperDecoder

_SMALL_REVISION = "973afd24965f72e36ca33b3055d56a652f456b4d"
_SMALL_LAYER_COUNT = 12
#: The unpadded states of a single word are too unlike Whisper's training data, so it is encoded again, padded.
_MIN_UNPADDED_FRAMES = 65
#: Two chunks of at most 12 s fit in Whisper's window of 30 s.
_CHUNKS_PER_WINDOW = 2
_MAX_QUESTION_TOKENS = 48
#: Whisper continues in the style of its prompt, so after this it writes fillers and repetitions down.
_VERBATIM_PROMPT = "Um, well, uh, I, I mean, yes."

#: Above this annotation probability, speech is not English. It is under 0.04 for 98% of learners.
_MAX_ANNOTATION_PROBABILITY = 0.1
#: The lower limit that applies if `_FOREIGN_SPLIT_FRACTION` of the words are not single tokens.
_MAX_SPLIT_ANNOTATION_PROBABILITY = 0.025
_FOREIGN_SPLIT_FRACTION = 0.35
#: The multilingual model identifies the language too. The limit is low, because an accent lowers the probability.
_MIN_ENGLISH_PROBABILITY = 0.1
#: A chunk is noise or music if an annotation is at least this likely, and would not describe speech.
_NON_SPEECH_ANNOTATION_PROBABILITY = 0.08
_MIN_SPEECH_PROBABILITY = 0.03


class WhisperRecognizerOptions(Options):
    #: `whisper-small` runs its own encoder on padded audio, and is much slower.
    model: Literal["whisper-base.en", "whisper-small"] = "whisper-base.en"
    #: Directory with `model.safetensors` and `tokenizer.json` of `whisper-small`, instead of a download.
    #: The default model is read from `components.whisper.folder`.
    folder: DirectoryPath | None = None


class WhisperRecognizer(Recognizer):
    options_type = WhisperRecognizerOptions
    options: WhisperRecognizerOptions
    needs = ("whisper",)

    @override
    def transcribe(self, recording: Recording, *, question: str | None = None) -> list[RecognizedWord]:
        encoded, decoder = recording.feature("whisper"), self._decoder
        question_ids = decoder.encode_text(question)[-_MAX_QUESTION_TOKENS:] if question else []
        prompt_ids = [*question_ids, *decoder.encode_text(_VERBATIM_PROMPT)]
        words: list[list[DecodedToken]] = []
        likelier_words: list[list[str]] = []
        annotation_probabilities, english_probabilities = [], []
        for audio in self._project_chunks(encoded):
            probability = decoder.estimate_annotation_probability(audio)
            is_non_speech = (
                probability > _NON_SPEECH_ANNOTATION_PROBABILITY
                and decoder.estimate_speech_probability(audio) < _MIN_SPEECH_PROBABILITY
            )
            if not is_non_speech:
                annotation_probabilities.append(probability)
                if self.options.model == "whisper-small":
                    english_probabilities.append(decoder.estimate_english_probability(audio))
                chunk_words = _group_by_word(decoder.decode_tokens(audio, prompt_ids))
                words += chunk_words
                likelier_words += decoder.predict_likelier_words(chunk_words)
        if fmean(english_probabilities or [1]) < _MIN_ENGLISH_PROBABILITY or (
            words and _is_other_language(words, fmean(annotation_probabilities))
        ):
            raise build_other_language_rejection()
        return list(map(_build_word, words, likelier_words, strict=True))

    def _project_chunks(self, encoded: EncoderStates) -> Iterator[ProjectedAudio]:
        assert encoded.mel is not None
        if self.options.model == "whisper-small" or len(encoded.states) < _MIN_UNPADDED_FRAMES:
            for chunks in batched(encoded.chunks, _CHUNKS_PER_WINDOW, strict=False):
                yield self._decoder.project_padded_mel(encoded.mel[chunks[0].start : chunks[-1].stop])
        else:
            for rows in encoded.chunks:
                yield self._decoder.project_unpadded_states(encoded.states[rows])

    @cached_property
    def _decoder(self) -> WhisperDecoder:
        from saywell_plugins.models.whisper_decoder import WhisperDecoder

        if self.options.model == "whisper-small":
            download_hint = "set components.whisper-decoder.folder"
            checkpoint = Checkpoint(
                "openai/whisper-small", _SMALL_REVISION, self.options.folder, download_hint
            )
            return WhisperDecoder(checkpoint, load_encoder(checkpoint, [_SMALL_LAYER_COUNT]))
        extractor = self.peer("whisper")
        return WhisperDecoder(extractor.checkpoint, extractor.session)


def _group_by_word(tokens: list[DecodedToken]) -> list[list[DecodedToken]]:
    starts = [index for index, token in enumerate(tokens) if token.text.startswith(" ")]
    return [tokens[start:stop] for start, stop in pairwise([*starts, len(tokens)])]


def _is_other_language(words: Sequence[Sequence[DecodedToken]], annotation_probability: float) -> bool:
    """An English model either labels another language or spells it phonetically, in several tokens a word."""
    split_fraction = fmean(any(token.text.isalpha() for token in tokens[1:]) for tokens in words)
    if split_fraction >= _FOREIGN_SPLIT_FRACTION:
        return annotation_probability > _MAX_SPLIT_ANNOTATION_PROBABILITY
    return annotation_probability > _MAX_ANNOTATION_PROBABILITY


def _build_word(tokens: Sequence[DecodedToken], likelier_words: Sequence[str]) -> RecognizedWord:
    """Join the tokens of one word. Those of punctuation do not affect its confidence."""
    return RecognizedWord(
        text="".join(token.text for token in tokens).strip(),
        confidence=math.prod(token.probability for token in tokens if any(map(str.isalnum, token.text))),
        alternatives={text.strip(): probability for text, probability in tokens[0].alternatives},
        likelier_in_context=tuple(likelier_words),
    )
