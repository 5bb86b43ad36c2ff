"""Renders results as PNG bytes. All functions are thread-safe."""

from saywell.rendering.images.lips import get_lips_image
from saywell.rendering.images.mouth import render_mouth_image
from saywell.rendering.images.pitch import has_pitch, render_pitch_image
from saywell.rendering.images.progress import render_progress_chart
from saywell.rendering.images.sentence import render_sentence_image
from saywell.rendering.images.vowels import has_vowel_chart, render_vowel_chart

__all__ = [
    "get_lips_image",
    "has_pitch",
    "has_vowel_chart",
    "render_mouth_image",
    "render_pitch_image",
    "render_progress_chart",
    "render_sentence_image",
    "render_vowel_chart",
]
