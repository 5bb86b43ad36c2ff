"""The phone recogniser's network. It sees a third of a second, too little to recognise most words."""

from typing import override

import torch
from torch import Tensor, nn
from torch.nn import functional

from saywell_plugins.models.phone_recognizer import CONTEXT_FRAMES, FRAME_COLUMNS
from saywell_plugins.training.torch_utils import Standardise

_WIDTH = 224
_KERNEL_SIZE = 5


class ConvolutionBlock(nn.Module):
    """A depthwise convolution over time and a perceptron, with a residual connection around both."""

    def __init__(self) -> None:
        super().__init__()
        identity = torch.eye(_KERNEL_SIZE)[_KERNEL_SIZE // 2, :, None]
        self.taps = nn.Parameter(identity + 0.2 * torch.randn(_KERNEL_SIZE, _WIDTH))
        self.mlp = nn.Sequential(
            nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, 2 * _WIDTH), nn.GELU(), nn.Linear(2 * _WIDTH, _WIDTH)
        )

    @override
    def forward(self, hidden: Tensor) -> Tensor:
        # As a channels-last 2-D convolution, which PyTorch runs fastest on a CPU.
        image, kernels = hidden[:, None].permute(0, 3, 1, 2), self.taps.T[:, None, None]
        mixed = functional.conv2d(image, kernels, padding=(0, _KERNEL_SIZE // 2), groups=_WIDTH)
        return hidden + self.mlp(mixed.permute(0, 2, 3, 1)[:, 0])


class RecognizerNetwork(nn.Module):
    def __init__(self, sample: Tensor) -> None:
        """`sample` (frames, features) sets the input's standardisation."""
        super().__init__()
        self.projection = nn.Sequential(Standardise(sample, 0.1), nn.Linear(sample.shape[1], _WIDTH))
        self.blocks = nn.Sequential(
            *(ConvolutionBlock() for _ in range(CONTEXT_FRAMES // (_KERNEL_SIZE // 2)))
        )
        self.output = nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, FRAME_COLUMNS.stop))

    @override
    def forward(self, features: Tensor) -> Tensor:
        """Map (batch, frames, features) to the logits of both heads, (batch, frames, 80)."""
        return self.output(self.blocks(self.projection(features)))
