"""Builds int8 ONNX graphs of Whisper's encoder and decoder directly from its safetensors file, without PyTorch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

_HEAD_WIDTH = 64
# 7-bit range: CPUs without VNNI sum pairs of products in 16 bits, which 8-bit weights would overflow.
_MAX_QUANTISED_WEIGHT = 63


class _GraphBuilder:
    """Accumulates ONNX nodes. Each `add_*` method takes input tensor names and returns its output's name."""

    def __init__(self, checkpoint: Any, prefix: str) -> None:
        self.checkpoint = checkpoint
        self.prefix = prefix
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def load_weight(self, name: str) -> np.ndarray:
        return np.asarray(self.checkpoint.get_tensor(f"{self.prefix}.{name}"), np.float32)

    def add_node(
        self, op_type: str, *inputs: str | np.ndarray | list[int], domain: str = "", **attributes: Any
    ) -> str:
        """Append one operator. Arrays and integer lists among `inputs` become initialisers."""
        input_names = []
        for value in inputs:
            if not isinstance(value, str):
                array = np.array(value, np.int64) if isinstance(value, list) else value
                value = f"constant{len(self.constants)}"
                self.constants.append(numpy_helper.from_array(array, value))
            input_names.append(value)
        output_name = f"{op_type}{len(self.nodes)}"
        self.nodes.append(helper.make_node(op_type, input_names, [output_name], domain=domain, **attributes))
        return output_name

    def add_contrib_node(self, op_type: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        """Append one of ONNX Runtime's fused operators."""
        return self.add_node(op_type, *inputs, domain="com.microsoft", **attributes)

    def add_quantised_matmul(self, x: str, weight: np.ndarray, bias: np.ndarray) -> str:
        """Append `x @ weight.T + bias`, with `weight` quantised per output channel."""
        scale = np.abs(weight).max(axis=1).clip(1e-8) / _MAX_QUANTISED_WEIGHT
        quantised = np.round(weight / scale[:, None]).astype(np.int8).T.copy()
        zero_point = np.zeros(len(scale), np.int8)
        return self.add_contrib_node("DynamicQuantizeMatMul", x, quantised, scale, zero_point, bias)

    def add_linear(self, x: str, name: str) -> str:
        weight = self.load_weight(f"{name}.weight")
        has_bias = not name.endswith("k_proj")
        bias = self.load_weight(f"{name}.bias") if has_bias else np.zeros(len(weight), np.float32)
        return self.add_quantised_matmul(x, weight, bias)

    def add_layer_norm(self, x: str, name: str) -> str:
        weight, bias = self.load_weight(f"{name}.weight"), self.load_weight(f"{name}.bias")
        return self.add_node("LayerNormalization", x, weight, bias)

    def add_convolution(self, x: str, name: str, *, stride: int) -> str:
        """Append a 3-tap temporal convolution and GELU, as a matrix product in order to use the int8 kernels."""
        padded = self.add_node("Pad", x, [0, 1, 0, 0, 1, 0])
        taps = [self.add_node("Slice", padded, [tap], [tap - 2 or 2**31], [1], [stride]) for tap in range(3)]
        stacked = self.add_node("Concat", *taps, axis=2)
        weight, bias = self.load_weight(f"{name}.weight"), self.load_weight(f"{name}.bias")
        flat_weight = weight.transpose(0, 2, 1).reshape(len(weight), -1)
        return self.add_gelu(self.add_quantised_matmul(stacked, flat_weight, bias))

    def add_gelu(self, x: str) -> str:
        return self.add_contrib_node("FastGelu", x)

    def add_transformer_block(self, x: str, name: str, width: int) -> str:
        normalised = self.add_layer_norm(x, f"{name}.self_attn_layer_norm")
        projections = [self.add_linear(normalised, f"{name}.self_attn.{part}_proj") for part in "qkv"]
        attended = self.add_contrib_node("MultiHeadAttention", *projections, num_heads=width // _HEAD_WIDTH)
        x = self.add_node("Add", x, self.add_linear(attended, f"{name}.self_attn.out_proj"))
        return self.add_feed_forward(x, name)

    def add_feed_forward(self, x: str, name: str) -> str:
        normalised = self.add_layer_norm(x, f"{name}.final_layer_norm")
        hidden = self.add_gelu(self.add_linear(normalised, f"{name}.fc1"))
        return self.add_node("Add", x, self.add_linear(hidden, f"{name}.fc2"))

    def add_decoder_block(self, x: str, layer: int, width: int) -> str:
        """Append a block that reads `past_*` and `audio_*` inputs, and writes `present_*` outputs."""
        name, head_count = f"layers.{layer}", width // _HEAD_WIDTH
        normalised = self.add_layer_norm(x, f"{name}.self_attn_layer_norm")
        projections = [self.add_linear(normalised, f"{name}.self_attn.{part}_proj") for part in "qkv"]
        past = f"past_k{layer}", f"past_v{layer}"
        attended = self.add_contrib_node(
            "MultiHeadAttention", *projections, "", "", "", *past, num_heads=head_count, unidirectional=1
        )
        self.nodes[-1].output.extend([f"present_k{layer}", f"present_v{layer}"])
        x = self.add_node("Add", x, self.add_linear(attended, f"{name}.self_attn.out_proj"))
        normalised = self.add_layer_norm(x, f"{name}.encoder_attn_layer_norm")
        query = self.add_linear(normalised, f"{name}.encoder_attn.q_proj")
        audio = f"audio_k{layer}", f"audio_v{layer}"
        attended = self.add_contrib_node(
            "MultiHeadAttention", query, *audio, "", "", "audio_bias", num_heads=head_count
        )
        x = self.add_node("Add", x, self.add_linear(attended, f"{name}.encoder_attn.out_proj"))
        return self.add_feed_forward(x, name)

    def serialise(self, name: str, inputs: Sequence[Any], outputs: Sequence[Any]) -> bytes:
        graph = helper.make_graph(self.nodes, name, inputs, outputs, self.constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString())


def _declare_floats(name: str, shape: Sequence[int | str]) -> Any:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)


def _declare_caches(prefix: str, layer_count: int, width: int) -> list[Any]:
    """Declare the keys and values of each layer, as (1, heads, length, head width)."""
    shape: list[int | str] = [1, width // _HEAD_WIDTH, f"{prefix}_length", _HEAD_WIDTH]
    return [
        _declare_floats(f"{prefix}_{part}{layer}", shape) for layer in range(layer_count) for part in "kv"
    ]


def _count_decoder_layers(checkpoint: Any) -> int:
    return sum(name.endswith("encoder_attn.k_proj.weight") for name in checkpoint.keys())  # noqa: SIM118


def convert_encoder(checkpoint_path: Path, layers: Sequence[int]) -> bytes:
    """Return a serialised ONNX model from `mel` (1, 2 * frames, bands) to states (1, frames, width * len(layers)).

    The states are the layer-normalised outputs of `layers` (1-based), concatenated. The positional embedding
    is truncated to the input length, so inputs need no padding to 30 seconds.
    """
    with safe_open(checkpoint_path, "numpy") as checkpoint:
        builder = _GraphBuilder(checkpoint, "model.encoder")
        positions = builder.load_weight("embed_positions.weight")
        width = positions.shape[1]
        x = builder.add_convolution("mel", "conv1", stride=1)
        x = builder.add_convolution(x, "conv2", stride=2)
        frame_count = builder.add_node("Shape", x, start=1, end=2)
        x = builder.add_node("Add", x, builder.add_node("Slice", positions, [0], frame_count, [0]))
        layer_outputs = []
        for layer_number in range(1, max(layers) + 1):
            x = builder.add_transformer_block(x, f"layers.{layer_number - 1}", width)
            if layer_number in layers:
                layer_outputs.append(builder.add_node("LayerNormalization", x, np.ones(width, np.float32)))
    states = builder.add_node("Concat", *layer_outputs, axis=2)
    return builder.serialise(
        "whisper-encoder",
        [_declare_floats("mel", [1, "steps", "bands"])],
        [_declare_floats(states, [1, "frames", width * len(layers)])],
    )


def convert_audio_projection(checkpoint_path: Path) -> bytes:
    """Return a serialised ONNX model from the last layer's `states` to the decoder's `audio_*` inputs."""
    with safe_open(checkpoint_path, "numpy") as checkpoint:
        builder, layer_count = _GraphBuilder(checkpoint, "model"), _count_decoder_layers(checkpoint)
        width = len(builder.load_weight("encoder.layer_norm.bias"))
        x = builder.add_layer_norm("states", "encoder.layer_norm")
        for layer in range(layer_count):
            for part in "kv":
                projected = builder.add_linear(x, f"decoder.layers.{layer}.encoder_attn.{part}_proj")
                heads = builder.add_node("Reshape", projected, [1, -1, width // _HEAD_WIDTH, _HEAD_WIDTH])
                builder.add_node("Transpose", heads, perm=[0, 2, 1, 3])
                builder.nodes[-1].output[0] = f"audio_{part}{layer}"
    inputs = [_declare_floats("states", [1, "frames", width])]
    return builder.serialise("whisper-audio-projection", inputs, _declare_caches("audio", layer_count, width))


def convert_decoder(checkpoint_path: Path) -> bytes:
    """Return a serialised ONNX model of one decoding step.

    Its inputs are `tokens` (1, new tokens), `audio_bias`, which is added to the cross-attention logits, and each
    layer's `past_*` and `audio_*` keys and values. Its outputs are the logits after the last token
    (1, 1, vocabulary), then the `present_*` that are the next step's past.
    """
    with safe_open(checkpoint_path, "numpy") as checkpoint:
        builder, layer_count = _GraphBuilder(checkpoint, "model.decoder"), _count_decoder_layers(checkpoint)
        embeddings = builder.load_weight("embed_tokens.weight")
        vocabulary_size, width = embeddings.shape
        scale = np.abs(embeddings).max(axis=1, keepdims=True).clip(1e-8) / 127
        quantised = builder.add_node("Gather", np.round(embeddings / scale).astype(np.int8), "tokens")
        x = builder.add_node("Cast", quantised, to=TensorProto.FLOAT)
        x = builder.add_node("Mul", x, builder.add_node("Gather", scale, "tokens"))
        start = builder.add_node("Shape", "past_k0", start=2, end=3)
        stop = builder.add_node("Add", start, builder.add_node("Shape", "tokens", start=1))
        positions = builder.add_node("Slice", builder.load_weight("embed_positions.weight"), start, stop, [0])
        x = builder.add_node("Add", x, positions)
        for layer in range(layer_count):
            x = builder.add_decoder_block(x, layer, width)
        x = builder.add_layer_norm(builder.add_node("Slice", x, [-1], [2**31], [1]), "layer_norm")
        logits = builder.add_quantised_matmul(x, embeddings, np.zeros(vocabulary_size, np.float32))
    tokens = helper.make_tensor_value_info("tokens", TensorProto.INT64, [1, "tokens"])
    return builder.serialise(
        "whisper-decoder",
        [
            tokens,
            _declare_floats("audio_bias", [1, 1, "tokens", "audio_length"]),
            *_declare_caches("past", layer_count, width),
            *_declare_caches("audio", layer_count, width),
        ],
        [_declare_floats(logits, [1, 1, vocabulary_size]), *_declare_caches("present", layer_count, width)],
    )
