"""Packaged weights: one directory per trainable component."""

from pathlib import Path

WEIGHTS_DIRECTORY = Path(__file__).parent
