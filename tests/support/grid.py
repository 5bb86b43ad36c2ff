"""Fixtures for the GRID video corpus."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from saywell.audio import decode_audio
from tests.support.video import decode_frames


@dataclass
class DecodedClip:
    path: Path
    text: str
    #: (frames, height, width) greyscale, at 25 fps.
    frames: np.ndarray
    samples: np.ndarray


@pytest.fixture(scope="session")
def grid_directory(data):
    pytest.importorskip("dlib", reason="needs the lips extra")
    return data / "grid"


@pytest.fixture(scope="session")
def grid_clip(grid_directory):
    """A sentence that is held out from all the recognisers."""
    path = grid_directory / "s1" / "lrbr7a.mp4"
    return DecodedClip(
        path, "lay red by r seven again", decode_frames(path), decode_audio(path.read_bytes()).samples
    )
