"""Inference for one Piper model: eSpeak symbols to audio samples."""

import json
import re
from pathlib import Path

import av
import numpy as np

from saywell.audio import SAMPLE_RATE, Samples
from saywell_plugins.models.onnx_runtime import create_session
from saywell_plugins.synthesis.phonemes import Dialect
from saywell_plugins.synthesis.vits_graph import split_graph

#: A sentence of one to three words, separated by commas.
_ISOLATED_WORDS = re.compile(r"(\S+, ){0,2}\S+\.")
#: The voices were trained on sentences and mispronounce isolated words ("bag" as "back"). Such a word is
#: synthesized inside the carrier phrase "the word is, ..., he said" and then extracted.
_CARRIER_PREFIX, _CARRIER_SUFFIX = "ðə wˈɜːd ɪz, ", " hiː sˈɛd."
#: The length of the linear fade at each end of an extracted word.
_FADE_SAMPLES = 160
#: The vocoder's memory grows with its input, so it runs on blocks of about 3 s. The context on each side
#: exceeds its receptive field, so the blocks join exactly.
VOCODER_BLOCK_FRAMES, _VOCODER_CONTEXT_FRAMES = 256, 16


class PiperModel:
    def __init__(self, config_path: Path, model_path: Path) -> None:
        self._config = json.loads(config_path.read_bytes())
        self._encoder, self._vocoder = map(create_session, split_graph(model_path))
        self.dialect: Dialect = "mixed" if model_path.name.startswith("en_US") else "british"
        if self._config["espeak"]["voice"] == "en-us":
            self.dialect = "american"

    def synthesize_sentence(self, sentence: str, *, speed: float, noise: float) -> list[Samples]:
        """Synthesize the eSpeak symbols `sentence` as one segment or, for isolated words, one segment each."""
        if not _ISOLATED_WORDS.fullmatch(sentence):
            return [self._run_inference(sentence, speed, noise)[0]]
        segments = []
        for word in sentence[:-1].split(", "):
            samples, offsets = self._run_inference(f"{_CARRIER_PREFIX}{word},{_CARRIER_SUFFIX}", speed, noise)
            segment = samples[offsets[len(_CARRIER_PREFIX)] : offsets[len(_CARRIER_PREFIX) + len(word) + 2]]
            ramp = np.arange(len(segment), dtype=np.float32)
            segments.append(segment * np.minimum(np.minimum(ramp, ramp[::-1]) / _FADE_SAMPLES, 1))
        return segments

    def _run_inference(self, phonemes: str, speed: float, noise: float) -> tuple[Samples, np.ndarray]:
        """Return samples at `SAMPLE_RATE`, and each symbol's start offset in them. Index 0 is the BOS token."""
        id_map, defaults = self._config["phoneme_id_map"], self._config["inference"]
        # Piper's input format: BOS (^), a pad token (_) after every symbol, EOS ($).
        token_ids = [token_id for symbol in f"^{phonemes}" for token_id in id_map[symbol] + id_map["_"]]
        token_ids += id_map["$"]
        scales = [
            defaults["noise_scale"] * noise,
            defaults["length_scale"] / speed,
            defaults["noise_w"] * noise,
        ]
        inputs = {
            "input": np.array([token_ids], np.int64),
            "input_lengths": np.array([len(token_ids)], np.int64),
            "scales": np.array(scales, np.float32),
        }
        if self._config["num_speakers"] > 1:
            inputs["sid"] = np.zeros(1, np.int64)
        durations, latent, *conditioning = self._encoder.run(None, inputs)
        waveform = self._run_vocoder(latent, conditioning)
        frame = av.AudioFrame.from_ndarray(waveform.reshape(1, -1), "flt", "mono")
        frame.sample_rate = self._config["audio"]["sample_rate"]
        resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
        frames = resampler.resample(frame) + resampler.resample(None)
        samples = np.concatenate([block.to_ndarray()[0] for block in frames], dtype=np.float32)
        token_boundaries = np.cumsum([0, *durations.ravel()])
        return samples, (token_boundaries[::2] * len(samples) / token_boundaries[-1]).astype(int)

    def _run_vocoder(self, latent: np.ndarray, conditioning: list[np.ndarray]) -> np.ndarray:
        """Convert `latent`, of shape (1, channels, frames), to samples at the model's own rate."""
        input_names, blocks = [value.name for value in self._vocoder.get_inputs()], []
        for start in range(0, latent.shape[2], VOCODER_BLOCK_FRAMES):
            left_context = min(start, _VOCODER_CONTEXT_FRAMES)
            window = latent[
                :, :, start - left_context : start + VOCODER_BLOCK_FRAMES + _VOCODER_CONTEXT_FRAMES
            ]
            (waveform,) = self._vocoder.run(
                None, dict(zip(input_names, (window, *conditioning), strict=True))
            )
            samples_by_frame = waveform.reshape(window.shape[2], -1)
            blocks.append(samples_by_frame[left_context : left_context + VOCODER_BLOCK_FRAMES])
        return np.concatenate(blocks).ravel()
