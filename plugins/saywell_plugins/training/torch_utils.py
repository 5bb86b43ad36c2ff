"""PyTorch training loop, layers and ONNX export shared by all networks."""

import io
import logging
import warnings
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn
from tqdm import trange


def fit_model(
    model: nn.Module,
    compute_loss: Callable[[], Tensor],
    *,
    step_count: int,
    learning_rate: float,
    weight_decay: float,
    description: str,
) -> None:
    """Train `model` with AdamW and a one-cycle schedule, and leave it in evaluation mode.

    `compute_loss` samples a batch and returns its loss. `description` labels the progress bar.
    """
    optimiser = torch.optim.AdamW(model.parameters(), learning_rate, weight_decay=weight_decay, fused=True)
    scheduler = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, learning_rate, total_steps=step_count, pct_start=0.1
    )
    model.train()
    for _ in trange(step_count, desc=description, unit=" steps"):
        optimiser.zero_grad()
        compute_loss().backward()
        nn.utils.clip_grad_norm_(model.parameters(), 2.0, foreach=True)
        optimiser.step()
        scheduler.step()
    model.eval()


def train_folds[T](train_fold: Callable[[int], T], fold_count: int) -> list[T]:
    """Call `train_fold` for each fold index, one thread each: the networks are too small for intra-op parallelism."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    with ThreadPoolExecutor(fold_count) as pool:
        return list(pool.map(train_fold, range(fold_count)))


class Standardise(nn.Module):
    """Standardises columns with the statistics of `sample` (rows, columns), and applies column dropout in training."""

    mean: Tensor
    scale: Tensor

    def __init__(self, sample: Tensor, dropout: float = 0.0) -> None:
        super().__init__()
        self.dropout = dropout
        self.register_buffer("mean", sample.mean(dim=0))
        self.register_buffer("scale", 1 / sample.std(dim=0).clamp(min=0.05))

    def forward(self, values: Tensor) -> Tensor:
        scale = self.scale
        if self.training and self.dropout:
            # One mask per sequence is far cheaper than one per time step.
            scale = nn.functional.dropout(scale.expand(len(values), 1, -1), self.dropout)
        return (values - self.mean) * scale


class Ensemble(nn.Module):
    """Runs every member, and stacks each of their outputs along a new first axis."""

    def __init__(self, members: Sequence[nn.Module]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    def forward(self, *inputs: Tensor) -> Any:
        outputs = [member(*inputs) for member in self.members]
        if isinstance(outputs[0], tuple):
            return tuple(torch.stack(output) for output in zip(*outputs, strict=True))
        return torch.stack(outputs)


def export_onnx(
    model: nn.Module, example_inputs: Mapping[str, Tensor], dynamic_axes: Mapping[str, Sequence[int]]
) -> onnx.ModelProto:
    """Trace `model` on `example_inputs`. `dynamic_axes` lists the variable-length axes of each input."""
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            model.eval(),
            tuple(example_inputs.values()),
            buffer,
            input_names=list(example_inputs),
            dynamic_axes={name: list(axes) for name, axes in dynamic_axes.items()},
            opset_version=17,
            dynamo=False,
        )
    exported = onnx.load_from_string(buffer.getvalue())
    for node in exported.graph.node:
        node.name = node.doc_string = ""
    return exported


def save_float16(model: onnx.ModelProto, path: Path) -> None:
    """Save `model` with its large initialisers in float16. ONNX Runtime casts them to float32 on load."""
    for tensor in model.graph.initializer:
        array = numpy_helper.to_array(tensor)
        if array.dtype == np.float32 and array.size > 2048:
            name = tensor.name
            tensor.CopyFrom(numpy_helper.from_array(array.astype(np.float16), f"{name}.half"))
            model.graph.node.insert(
                0, helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            )
    onnx.save(model, path)


def save_int8(model: onnx.ModelProto, path: Path) -> None:
    """Save `model` with its matrix products quantised to int8."""
    # The quantiser logs preprocessing advice meant for large models.
    logging.getLogger().setLevel(logging.ERROR)
    quantize_dynamic(
        model, path, ["MatMul"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8
    )
