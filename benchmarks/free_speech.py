"""Free speech beside faster-whisper: `python -m benchmarks.free_speech DATA_DIRECTORY [--rounds N]`.

It needs the `benchmark` dependency group, and LibriSpeech in DATA_DIRECTORY. Both programs get the same file,
the same checkpoint in int8 and one thread, in turns. Saywell transcribes and assesses; faster-whisper only
transcribes, without its retries at higher temperatures.
"""

import os
import shutil
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import click
import numpy as np
from ctranslate2.specs import WhisperSpec
from faster_whisper import WhisperModel
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from saywell import Engine, Settings
from saywell.audio import SAMPLE_RATE, decode_audio, encode_audio
from saywell.corpus.librispeech import read_librispeech
from saywell_plugins.models.whisper_files import Checkpoint

_NOTE_SECONDS = (3, 8, 30, 90)
_LAYER_COUNT, _HEAD_COUNT = 6, 8


def convert_for_ctranslate2(checkpoint: Checkpoint, output_directory: Path) -> None:
    """Write the checkpoint as a CTranslate2 model. That library's own converter needs PyTorch."""
    weights = load_file(checkpoint.fetch_file("model.safetensors"))

    def set_linear(spec: Any, *names: str) -> None:
        """Fuse the named layers into one. A key projection has no bias."""
        matrices = [weights[f"{name}.weight"] for name in names]
        spec.weight = np.concatenate(matrices)
        spec.bias = np.concatenate([weights.get(f"{name}.bias", 0 * matrices[0][:, 0]) for name in names])

    def set_layer_norm(spec: Any, name: str) -> None:
        spec.gamma, spec.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def set_attention(spec: Any, name: str, *fused_projections: str) -> None:
        set_layer_norm(spec.layer_norm, f"{name}_layer_norm")
        for linear, parts in zip(spec.linear[:-1], fused_projections, strict=True):
            set_linear(linear, *(f"{name}.{part}_proj" for part in parts))
        set_linear(spec.linear[-1], f"{name}.out_proj")

    model = WhisperSpec(_LAYER_COUNT, _HEAD_COUNT, _LAYER_COUNT, _HEAD_COUNT)
    for stack, prefix in ((model.encoder, "model.encoder"), (model.decoder, "model.decoder")):
        stack.position_encodings.encodings = weights[f"{prefix}.embed_positions.weight"]
        set_layer_norm(stack.layer_norm, f"{prefix}.layer_norm")
        for index, layer in enumerate(stack.layer):
            name = f"{prefix}.layers.{index}"
            set_attention(layer.self_attention, f"{name}.self_attn", "qkv")
            if stack is model.decoder:
                set_attention(layer.attention, f"{name}.encoder_attn", "q", "kv")
            set_layer_norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
            set_linear(layer.ffn.linear_0, f"{name}.fc1")
            set_linear(layer.ffn.linear_1, f"{name}.fc2")
    for name in ("conv1", "conv2"):
        set_linear(getattr(model.encoder, name), f"model.encoder.{name}")
    embeddings = weights["model.decoder.embed_tokens.weight"]
    model.decoder.embeddings.weight = model.decoder.projection.weight = embeddings
    tokenizer_path = checkpoint.fetch_file("tokenizer.json")
    tokenizer = Tokenizer.from_file(str(tokenizer_path))
    model.register_vocabulary(
        [tokenizer.id_to_token(index) or f"<|{index}|>" for index in range(len(embeddings))]
    )
    model.config.suppress_ids, model.config.lang_ids, model.config.alignment_heads = [], [], []
    model.config.suppress_ids_begin = [tokenizer.token_to_id(token) for token in ("Ġ", "<|endoftext|>")]
    model.validate()
    model.optimize("int8")
    model.save(str(output_directory))
    shutil.copy(tokenizer_path, output_directory)


def build_note(engine: Engine, data_directory: Path, seconds: float, round_index: int = 0) -> bytes:
    """Return a voice note of consecutive utterances by one native speaker, who changes with `round_index`."""
    utterances = read_librispeech(data_directory / "librispeech", "test")
    speakers = sorted({utterance.speaker for utterance in utterances})
    samples = np.zeros(0, np.float32)
    for utterance in utterances:
        if (
            utterance.speaker == speakers[round_index % len(speakers)]
            and len(samples) < seconds * SAMPLE_RATE
        ):
            samples = np.concatenate([samples, engine.load_recording(utterance.path).samples])
    return encode_audio(samples[: round(seconds * SAMPLE_RATE)])


def transcribe_with_faster_whisper(model: WhisperModel, audio: bytes, *, beam_size: int) -> str:
    # Its own file decoder does not work with the current PyAV.
    segments, _ = model.transcribe(
        decode_audio(audio).samples, language="en", beam_size=beam_size, temperature=0
    )
    return "".join(segment.text for segment in segments)


@click.command()
@click.argument("data_directory", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--rounds", "round_count", type=click.IntRange(1), default=4, help="Notes of each duration.")
def main(data_directory: Path, round_count: int) -> None:
    engine = Engine(Settings())
    with tempfile.TemporaryDirectory() as model_directory:
        convert_for_ctranslate2(engine.registry.get_component("whisper").checkpoint, Path(model_directory))
        model = WhisperModel(model_directory, device="cpu", compute_type="int8", cpu_threads=1)
    transcribers: dict[str, Callable[[bytes], str | None]] = {
        "Saywell": lambda audio: engine.assess(audio).text,
        "faster-whisper": partial(transcribe_with_faster_whisper, model, beam_size=5),
        "faster-whisper, greedy": partial(transcribe_with_faster_whisper, model, beam_size=1),
    }
    warm_up_note = build_note(engine, data_directory, _NOTE_SECONDS[0])
    for name, transcribe in transcribers.items():
        click.echo(f"{name}: {transcribe(warm_up_note)}", err=True)
    click.echo(f"| Note | {' | '.join(transcribers)} |\n|{'---|' * (len(transcribers) + 1)}")
    for seconds in _NOTE_SECONDS:
        cpu_seconds = dict.fromkeys(transcribers, 0.0)
        for round_index in range(round_count):
            note = build_note(engine, data_directory, seconds, round_index)
            for name, transcribe in transcribers.items():
                start = time.process_time()
                if not transcribe(note):
                    raise click.ClickException(f"{name} gave no transcript for a note of {seconds} s.")
                cpu_seconds[name] += (time.process_time() - start) / round_count
        click.echo(f"| {seconds} s | {' | '.join(f'{value:.2f}' for value in cpu_seconds.values())} |")


if __name__ == "__main__":
    main()
