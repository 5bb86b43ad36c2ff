"""Greedy decoding of Whisper's text decoder, on the states of an unpadded encoder."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from onnxruntime import InferenceSession
from tokenizers import Tokenizer

from saywell_plugins.dsp.logmel import MEL_BAND_COUNT
from saywell_plugins.models.whisper import HOP_SECONDS, encode_mel
from saywell_plugins.models.whisper_files import Checkpoint

#: Whisper was trained on 30 s of frames, and loops unless it can attend to silence after the speech. The states
#: of silence are therefore appended: `_EXACT_PADDING_FRAMES` after the speech and at the end of the window,
#: and every `_PADDING_STRIDE`th between them, with an attention bias that stands in for the others.
_WINDOW_FRAMES = 1500
_EXACT_PADDING_FRAMES = 25
_PADDING_STRIDE = 16
_PADDING_BIAS = np.log(3 * _PADDING_STRIDE)
#: The encoder's input for digital silence.
_SILENCE_MEL = -0.5

#: About twice the rate of fast speech, which has 5 tokens a second.
_MAX_TOKENS_PER_SECOND = 9
#: The same tokens may occur this many times in a row.
_MAX_CONSECUTIVE_COPIES = 3
_ALTERNATIVE_COUNT = 5
#: `predict_likelier_words` returns words with at least this probability, and this multiple of the decoded word's.
_MIN_PRIOR = 0.002
_MIN_PRIOR_RATIO = 50
#: Whisper describes what it cannot transcribe between these: "(dog barks)", "[MUSIC]".
_ANNOTATION_CHARACTERS = "([*♪"
_SPEECH_ANNOTATION_WORDS = ("speaking", "speaks", "speak", "foreign")
_PUNCTUATION = ".,?!'-$%:"


class DecodedToken(NamedTuple):
    id: int
    #: With a leading space if it starts a word.
    text: str
    #: For a token that starts a word, this is conditional on a word starting here.
    probability: float
    #: Other tokens that could start the word, with their probabilities, the most likely first.
    alternatives: list[tuple[str, float]]


class ProjectedAudio(NamedTuple):
    """One chunk, with its padding, as the decoder attends to it."""

    #: The cross-attention keys and values of each layer.
    caches: list[np.ndarray]
    #: (padded frames,), added to the attention logits.
    bias: np.ndarray
    duration_seconds: float


class WhisperDecoder:
    def __init__(self, checkpoint: Checkpoint, encoder: InferenceSession) -> None:
        """Load the decoder. The last columns of `encoder`'s output must be the states of its last layer."""
        self._projection = checkpoint.load_session("audio_projection")
        self._step = checkpoint.load_session("decoder")
        self._input_names = [model_input.name for model_input in self._step.get_inputs()]
        self._width = self._projection.get_inputs()[0].shape[-1]
        self._encoder = encoder

        self._tokenizer = Tokenizer.from_buffer(checkpoint.fetch_file("tokenizer.json").read_bytes())
        task = () if checkpoint.model_id.endswith(".en") else ("<|en|>", "<|transcribe|>")
        special_tokens = (
            "<|endoftext|>",
            "<|startofprev|>",
            "<|startoftranscript|>",
            *task,
            "<|notimestamps|>",
        )
        special_ids = self._tokenizer.encode("".join(special_tokens), add_special_tokens=False).ids
        self._end_id, self._prompt_id, *self._start_ids = map(int, special_ids)
        # Text tokens precede the end token, whose text is empty.
        texts = [self._tokenizer.decode([token_id]) for token_id in range(self._end_id + 1)]
        self._texts = texts
        self._starts_word = np.array([text[:1] == " " and _is_transcript_text(text) for text in texts])
        self._is_allowed = np.array([*map(_is_transcript_text, texts[:-1]), True])
        self._is_annotation = np.array([text.lstrip()[:1] in _ANNOTATION_CHARACTERS for text in texts])
        self._describes_speech = np.array(
            [text.strip().lower() in _SPEECH_ANNOTATION_WORDS for text in texts]
        )

    def encode_text(self, text: str) -> list[int]:
        """Return the ids of `text` as it would continue a transcript, without special tokens."""
        token_ids = self._tokenizer.encode(f" {text}", add_special_tokens=False).ids
        return [token_id for token_id in token_ids if token_id < self._end_id]

    def project_unpadded_states(self, states: np.ndarray) -> ProjectedAudio:
        """Pad and project `states` (frames, columns), which must have been encoded together.

        This works for `whisper-base.en`, whose attention sinks are at the end of the window.
        """
        sparse_start = len(states) + _EXACT_PADDING_FRAMES
        sparse_stop = _WINDOW_FRAMES - _EXACT_PADDING_FRAMES
        exact_padding = self._silence_states[np.r_[len(states) : sparse_start, sparse_stop:_WINDOW_FRAMES]]
        sparse_padding = self._silence_states[sparse_start:sparse_stop:_PADDING_STRIDE]
        padded_states = np.concatenate([states[:, -self._width :], exact_padding, sparse_padding])
        bias = np.zeros(len(padded_states), np.float32)
        bias[-len(sparse_padding) :] = _PADDING_BIAS
        return ProjectedAudio(self._project_states(padded_states), bias, len(states) * HOP_SECONDS)

    def project_padded_mel(self, mel: np.ndarray) -> ProjectedAudio:
        """Encode `mel` (frames, 160) in a whole window, as in Whisper's training, and project it."""
        caches = self._project_states(self._encode_window(mel))
        return ProjectedAudio(caches, np.zeros(_WINDOW_FRAMES, np.float32), len(mel) * HOP_SECONDS)

    def estimate_annotation_probability(self, audio: ProjectedAudio) -> float:
        """Return the probability that Whisper, with no prompt, would write an annotation or nothing, not words."""
        weights = self._run_step(audio, self._start_ids)[0][: self._end_id + 1]
        return float(weights[self._is_annotation].sum() / weights.sum())

    def estimate_speech_probability(self, audio: ProjectedAudio) -> float:
        """Return the probability that an annotation would describe speech, as "(speaking Spanish)" does."""
        weights = self._run_step(audio, [*self._start_ids, *self.encode_text("(")])[0][: self._end_id + 1]
        return float(weights[self._describes_speech].sum() / weights.sum())

    def estimate_english_probability(self, audio: ProjectedAudio) -> float:
        """Return the probability of the English language token. Only a multilingual model predicts one."""
        weights = self._run_step(audio, self._start_ids[:1])[0]
        return float(weights[self._start_ids[1]] / weights.sum())

    def decode_tokens(self, audio: ProjectedAudio, prompt_ids: Sequence[int]) -> list[DecodedToken]:
        """Transcribe `audio` as the continuation of the text `prompt_ids`. The first token starts a word."""
        input_ids, past = [self._prompt_id, *prompt_ids, *self._start_ids], None
        tokens: list[DecodedToken] = []
        for _ in range(round(audio.duration_seconds * _MAX_TOKENS_PER_SECOND) + 4):
            weights, past = self._run_step(audio, input_ids, past)
            weights = weights[: self._end_id + 1] * (self._is_allowed if tokens else self._starts_word)
            weights[find_looping_ids([token.id for token in tokens])] = 0
            token = self._select_token(weights)
            if token.id == self._end_id:
                break
            tokens.append(token)
            input_ids = [token.id]
        return tokens

    def predict_likelier_words(self, words: Sequence[Sequence[DecodedToken]]) -> Iterator[list[str]]:
        """Yield, for each word, the words that its preceding text makes `_MIN_PRIOR_RATIO` times as likely.

        With silence to attend to, the decoder is a language model.
        """
        input_ids, past = self._start_ids, None
        for tokens in words:
            weights, past = self._run_step(self._silence, input_ids, past)
            weights = weights[: self._end_id + 1] * self._starts_word
            min_weight = max(_MIN_PRIOR_RATIO * weights[tokens[0].id], _MIN_PRIOR * weights.sum())
            yield [self._texts[token_id].strip() for token_id in np.flatnonzero(weights > min_weight)]
            input_ids = [token.id for token in tokens]

    @cached_property
    def _silence(self) -> ProjectedAudio:
        return self.project_unpadded_states(self._silence_states[:1])

    @cached_property
    def _silence_states(self) -> np.ndarray:
        return self._encode_window(np.empty((0, 2 * MEL_BAND_COUNT), np.float32))

    def _encode_window(self, mel: np.ndarray) -> np.ndarray:
        padded_mel = np.pad(mel, ((0, _WINDOW_FRAMES - len(mel)), (0, 0)), constant_values=_SILENCE_MEL)
        return encode_mel(self._encoder, padded_mel)[:, -self._width :]

    def _project_states(self, states: np.ndarray) -> list[np.ndarray]:
        return list(self._projection.run(None, {"states": states[None]}))

    def _run_step(
        self, audio: ProjectedAudio, input_ids: Sequence[int], past: list[np.ndarray] | None = None
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        """Return the unnormalised probabilities of the token after `input_ids`, and the next step's `past`."""
        past = past or [cache[:, :, :0] for cache in audio.caches]
        inputs = np.array([input_ids]), np.tile(audio.bias, (1, 1, len(input_ids), 1)), *past, *audio.caches
        logits, *present = self._step.run(None, dict(zip(self._input_names, inputs, strict=True)))
        # The floor prevents subnormal numbers, and leaves some probability to the tokens that are allowed.
        return np.exp(np.maximum(logits[0, 0] - logits.max(), -60)), present

    def _select_token(self, weights: np.ndarray) -> DecodedToken:
        """Return the most likely token under the unnormalised distribution `weights`."""
        token_id = int(weights.argmax())
        if not self._starts_word[token_id]:
            return DecodedToken(token_id, self._texts[token_id], float(weights[token_id] / weights.sum()), [])
        # Whether punctuation comes first says nothing about which word was spoken.
        probabilities = weights * self._starts_word
        probabilities /= probabilities.sum()
        candidates = np.flatnonzero(probabilities > 0.005)
        ranked = sorted(candidates[candidates != token_id], key=lambda other: -probabilities[other])
        alternatives = [(self._texts[other], float(probabilities[other])) for other in ranked]
        return DecodedToken(
            token_id, self._texts[token_id], float(probabilities[token_id]), alternatives[:_ALTERNATIVE_COUNT]
        )


def _is_transcript_text(text: str) -> bool:
    """Return whether a token is English letters, digits and plain punctuation, with no annotation or markup."""
    body = text.removeprefix(" ")
    if ".." in body or "--" in body:  # After trailing off, Whisper tends to drop the rest of the chunk.
        return False
    return bool(body) and body.isascii() and all(char.isalnum() or char in _PUNCTUATION for char in body)


def find_looping_ids(token_ids: list[int]) -> list[int]:
    """Return the ids that would begin one more copy of a sequence that has `_MAX_CONSECUTIVE_COPIES` at the end."""
    return [
        token_ids[-period]
        for period in range(1, len(token_ids) // _MAX_CONSECUTIVE_COPIES + 1)
        if token_ids[-period * _MAX_CONSECUTIVE_COPIES :] == token_ids[-period:] * _MAX_CONSECUTIVE_COPIES
    ]
