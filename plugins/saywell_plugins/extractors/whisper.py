"""`whisper`: hidden states of a frozen, pretrained speech encoder."""

from functools import cached_property
from typing import override

from onnxruntime import InferenceSession
from pydantic import DirectoryPath

from saywell.components import Extractor, Options
from saywell.reading import Recording
from saywell_plugins.models.whisper import (
    LAYERS,
    MODEL_ID,
    REVISION,
    EncoderStates,
    encode_recording,
    load_encoder,
)
from saywell_plugins.models.whisper_files import Checkpoint


class WhisperOptions(Options):
    #: Directory that contains the model's `model.safetensors`, for machines that cannot download it.
    #: Free speech also needs its `tokenizer.json`.
    folder: DirectoryPath | None = None


class WhisperExtractor(Extractor):
    options_type = WhisperOptions
    options: WhisperOptions

    @override
    def extract(self, recording: Recording) -> EncoderStates:
        return encode_recording(self.session, recording.samples)

    @cached_property
    def session(self) -> InferenceSession:
        return load_encoder(self.checkpoint, LAYERS)

    @property
    def checkpoint(self) -> Checkpoint:
        download_hint = "set components.whisper.folder, or use --preset classic"
        return Checkpoint(MODEL_ID, REVISION, self.options.folder, download_hint)
