"""Downloads Whisper checkpoints, and caches the ONNX models that are converted from them."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from onnxruntime import InferenceSession

from saywell.errors import SaywellError, one_line
from saywell.settings import get_cache_directory
from saywell.utils.files import atomic_write
from saywell_plugins.models.onnx_runtime import create_session

#: Increment when `whisper_onnx` changes a graph, to invalidate cached models.
_CONVERSION_VERSION = 1

type Part = Literal["encoder", "audio_projection", "decoder"]


@dataclass(frozen=True)
class Checkpoint:
    model_id: str
    revision: str
    #: A directory to read the files from, instead of downloading them.
    directory: Path | None
    #: What to do about a failed download, other than checking the connection.
    download_hint: str

    def fetch_file(self, filename: str, *, force_download: bool = False) -> Path:
        if self.directory:
            return self.directory / filename
        from huggingface_hub import hf_hub_download

        try:
            return Path(
                hf_hub_download(
                    self.model_id, filename, revision=self.revision, force_download=force_download
                )
            )
        except Exception as error:
            raise SaywellError(
                f"could not download {self.model_id}. Check the connection, or {self.download_hint}. "
                f"({one_line(error.__cause__ or error)})"
            ) from error

    def load_session(self, part: Part, *arguments: object) -> InferenceSession:
        """Load the model of `part`. If it is not cached, `whisper_onnx.convert_PART(path, *arguments)` builds it."""
        suffix = "" if part == "encoder" else f"-{part}"
        stem = f"{Path(self.model_id).name}-{self.revision[:10]}-{_CONVERSION_VERSION}{suffix}"
        model_path = get_cache_directory() / f"{stem}.onnx"
        initial_mtime = _get_mtime(model_path)
        try:
            return create_session(model_path)
        except Exception:  # The file is missing or corrupt; ONNX Runtime's exceptions share no base class.
            from filelock import FileLock

        model_path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(model_path.with_suffix(".lock")):
            # A changed mtime means that another process converted the model while this one was blocked.
            if _get_mtime(model_path) == initial_mtime:
                label = part.replace("_", " ")
                print(f"Preparing the speech {label} {self.model_id}. This happens once.", file=sys.stderr)
                model = self._convert_part(part, *arguments)
                with atomic_write(model_path, temporary_path=model_path.with_suffix(".partial")) as file:
                    file.write(model)
        return create_session(model_path)

    def _convert_part(self, part: Part, *arguments: object) -> bytes:
        from safetensors import SafetensorError

        from saywell_plugins.models import whisper_onnx

        convert = getattr(whisper_onnx, f"convert_{part}")
        try:
            return bytes(convert(self.fetch_file("model.safetensors"), *arguments))
        except SafetensorError:  # The cached download is truncated.
            return bytes(convert(self.fetch_file("model.safetensors", force_download=True), *arguments))


def _get_mtime(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None
