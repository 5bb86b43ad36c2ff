"""Splits a Piper (VITS) graph into its text encoder and its vocoder, so that the vocoder can run in blocks."""

from pathlib import Path

import onnx

_VOCODER_FIRST_WEIGHT = "dec.conv_pre.weight"


def split_graph(model_path: Path) -> tuple[bytes, bytes]:
    """Return the serialized encoder and vocoder.

    The encoder's outputs are each token's duration in frames, then the vocoder's inputs: the latent frames, of
    shape (1, channels, frames), and any speaker conditioning.
    """
    model = onnx.load(model_path)
    graph = model.graph
    first_node = next(node for node in graph.node if _VOCODER_FIRST_WEIGHT in node.input)
    latent_name = first_node.input[0]
    duration_name = next(node.output[0] for node in graph.node if node.op_type == "Ceil")
    speaker_names = [node.input[0] for node in graph.node if "dec.cond.weight" in node.input]
    boundary_names = [latent_name, *speaker_names]
    vocoder_inputs = [
        onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in boundary_names
    ]
    return (
        _extract_model(model, list(graph.input), [duration_name, *boundary_names]),
        _extract_model(model, vocoder_inputs, [graph.output[0].name]),
    )


def _extract_model(
    model: onnx.ModelProto, inputs: list[onnx.ValueInfoProto], output_names: list[str]
) -> bytes:
    """Return the part of `model` that computes `output_names`. `onnx.utils.Extractor` would need shape inference."""
    required_names, input_names = set(output_names), {value.name for value in inputs}
    nodes = []
    for node in reversed(model.graph.node):
        if any(name in required_names and name not in input_names for name in node.output):
            nodes.append(node)
            required_names.update(node.input)
    part = onnx.ModelProto(ir_version=model.ir_version, opset_import=model.opset_import)
    part.graph.name = model.graph.name
    part.graph.node.extend(reversed(nodes))
    part.graph.input.extend(inputs)
    part.graph.output.extend(onnx.ValueInfoProto(name=name) for name in output_names)
    part.graph.initializer.extend(
        tensor for tensor in model.graph.initializer if tensor.name in required_names
    )
    serialized: bytes = part.SerializeToString()
    return serialized
