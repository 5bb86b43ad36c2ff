"""Text-to-speech with Piper voices, run directly on ONNX Runtime."""

import threading
from pathlib import Path
from typing import Annotated, override

import numpy as np
from pydantic import DirectoryPath, Field

from saywell.audio import SAMPLE_RATE, Samples
from saywell.components import Options, Voice
from saywell.errors import SaywellError, one_line
from saywell.text.script import Accent, Script
from saywell_plugins.synthesis.phonemes import phonemize_script
from saywell_plugins.synthesis.piper_model import PiperModel

REPOSITORY = "rhasspy/piper-voices"
REVISION = "787e2bde51f316fdd6727dbe37b765f37c766413"

_PADDING_SECONDS = 0.2
_PAUSE_SECONDS = 0.3
_PEAK_AMPLITUDE = 0.8

VoiceName = Annotated[str, Field(pattern=r"^en_[A-Z]{2}-\w+-\w+$")]


class PiperOptions(Options):
    us: VoiceName = "en_US-john-medium"
    uk: VoiceName = "en_GB-cori-high"
    #: Further voices for listening practice. Each is downloaded and loaded on first use.
    listening: tuple[VoiceName, ...] = ("en_US-john-medium", "en_US-ljspeech-medium")
    #: A directory with `NAME.onnx` and `NAME.onnx.json` for each voice. If set, nothing is downloaded.
    folder: DirectoryPath | None = None
    #: Multiplies the voice's default noise scales. At 0, synthesis is deterministic.
    noise: float = Field(0, ge=0, le=2)


class PiperVoice(Voice):
    options_type = PiperOptions
    options: PiperOptions

    def __init__(self, options: PiperOptions) -> None:
        super().__init__(options)
        self._models: dict[str, PiperModel] = {}
        # One lock per voice, so that downloading one does not block synthesis with the other.
        self._load_locks = {name: threading.Lock() for name in (options.us, options.uk, *options.listening)}

    @override
    def speak(self, script: Script, *, accent: Accent = "us", speed: float = 1.0) -> Samples:
        return self.speak_as(script, self.options.uk if accent == "uk" else self.options.us, speed=speed)

    def list_speakers(self, accent: Accent) -> list[str]:
        """Return the configured voices of `accent`, without any listening voice that `folder` lacks."""
        options = self.options
        accents_by_name = {options.us: "us", options.uk: "uk"}
        for name in options.listening:
            if not options.folder or (options.folder / f"{name}.onnx").is_file():
                accents_by_name.setdefault(name, "uk" if name.startswith("en_GB") else "us")
        return [name for name, voice_accent in accents_by_name.items() if accent in ("any", voice_accent)]

    def speak_as(self, script: Script, speaker: str, *, speed: float = 1.0) -> Samples:
        if not 0.25 <= speed <= 4:
            raise SaywellError(f"speed must be between 0.25 and 4, not {speed}")
        model = self._load_model(speaker)
        padding = np.zeros(int(_PADDING_SECONDS * SAMPLE_RATE), np.float32)
        pause = np.zeros(int(_PAUSE_SECONDS / speed * SAMPLE_RATE), np.float32)
        segments = [padding]
        for phonemes in phonemize_script(script, model.dialect):
            for segment in model.synthesize_sentence(phonemes, speed=speed, noise=self.options.noise):
                segments += [segment, pause]
        samples = np.concatenate([*segments[:-1], padding])
        samples *= _PEAK_AMPLITUDE / max(float(np.abs(samples).max()), 1e-3)
        return samples

    def _load_model(self, name: str) -> PiperModel:
        with self._load_locks[name]:
            if name not in self._models:
                self._models[name] = self._read_model(name)
            return self._models[name]

    def _read_model(self, name: str, *, force_download: bool = False) -> PiperModel:
        """Load the voice `name`. Cached files that do not load, such as truncated ones, are downloaded again."""
        paths = [self._fetch_file(name, suffix, force_download) for suffix in (".onnx.json", ".onnx")]
        try:
            return PiperModel(*paths)
        except Exception as error:  # The JSON, protobuf and ONNX Runtime errors share no base class.
            if self.options.folder or force_download:
                raise SaywellError(
                    f"the voice {name} in {paths[1].parent} is damaged or incomplete"
                ) from error
        return self._read_model(name, force_download=True)

    def _fetch_file(self, name: str, suffix: str, force_download: bool) -> Path:
        """Return the local path of a file of the voice `name`, downloading it if necessary."""
        if self.options.folder:
            if not (path := self.options.folder / f"{name}{suffix}").is_file():
                raise SaywellError(f"{path.name} is not in {path.parent}")
            return path
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        remote_path = f"en/{name.replace('-', '/')}/{name}{suffix}"
        cached = try_to_load_from_cache(REPOSITORY, remote_path, revision=REVISION)
        if isinstance(cached, str) and not force_download:
            return Path(cached)
        try:
            return Path(
                hf_hub_download(REPOSITORY, remote_path, revision=REVISION, force_download=force_download)
            )
        except Exception as error:
            raise SaywellError(
                f"could not download the voice {name} ({one_line(error)[:160]}). "
                "Check the connection, or set components.piper.folder."
            ) from error
