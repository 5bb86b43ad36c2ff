"""ONNX Runtime session factory."""

from pathlib import Path

import numpy as np
import onnxruntime

#: Frames per call in `run_in_blocks`.
_BLOCK_FRAMES = 2000


def create_session(model: Path | bytes) -> onnxruntime.InferenceSession:
    """Load `model` into a single-threaded CPU session, so that one assessment uses one core."""
    options = onnxruntime.SessionOptions()
    # Assessments run concurrently, so per-session thread pools would only contend with each other.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # Input lengths vary, so cached memory patterns would accumulate without being reused.
    options.enable_mem_pattern = False
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    session._model_bytes = None  # Frees a copy of the model that is only needed to switch providers.
    return session


def run_in_blocks(
    session: onnxruntime.InferenceSession, frames: np.ndarray, *, context_frames: int
) -> np.ndarray:
    """Run a convolutional model on `frames` (frames, width) in overlapping blocks, to bound memory.

    The model maps (1, frames, width) to (..., 1, frames, outputs), and sees `context_frames` on each side of a
    frame. Returns (..., frames, outputs).
    """
    blocks = []
    for start in range(0, len(frames), _BLOCK_FRAMES):
        left_context = min(start, context_frames)
        block = frames[None, start - left_context : start + _BLOCK_FRAMES + context_frames]
        outputs = session.run(None, {session.get_inputs()[0].name: np.asarray(block, np.float32)})[0]
        blocks.append(outputs[..., 0, left_context : left_context + _BLOCK_FRAMES, :])
    return np.concatenate(blocks, axis=-2)
