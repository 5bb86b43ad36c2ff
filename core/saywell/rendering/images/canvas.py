"""Drawing primitives on Pillow. Coordinates are pixels from the top left.

Matplotlib is several times slower and is not thread-safe.
"""

import functools
import math
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import av
from PIL import Image, ImageDraw, ImageFont

from saywell.feedback.word_states import DisplayState

#: (x, y)
type Point = tuple[float, float]
#: (left, top, right, bottom)
type Box = tuple[float, float, float, float]

WIDTH = 960
MARGIN = 48
BACKGROUND_COLOR = "#ffffff"
TEXT_COLOR = "#1c2430"
MUTED_COLOR = "#5b6675"
GRID_COLOR = "#dde2e8"
PANEL_COLOR = "#f4f6f8"
ACCENT_COLOR = "#2456c9"
STATE_COLORS: dict[DisplayState, str] = {
    "good": "#13734b", "fair": "#925a00", "wrong": "#c0262d", "unread": "#6b7480", "guessed": MUTED_COLOR,
}  # fmt: skip
STATE_TINTS: dict[DisplayState, str] = {
    "good": "#e3f4ea", "fair": "#fdf0d3", "wrong": "#fde5e4", "unread": PANEL_COLOR, "guessed": PANEL_COLOR,
}  # fmt: skip
#: Pillow antialiases only text, so shapes are drawn at this scale and then downsampled.
_SUPERSAMPLING = 3


@functools.cache
def _load_font(font_size: int, bold: bool) -> ImageFont.FreeTypeFont:
    # DejaVu Sans covers every IPA symbol. `find_spec` locates matplotlib's copy without importing matplotlib.
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    path = Path(spec.origin).parent / "mpl-data/fonts/ttf" / f"DejaVuSans{'-Bold' if bold else ''}.ttf"
    return ImageFont.truetype(path, font_size, layout_engine=ImageFont.Layout.BASIC)


@functools.lru_cache(maxsize=4096)
def measure_text(text: str, font_size: int, bold: bool = False) -> float:
    """Return the width of `text` in pixels."""
    return _load_font(font_size, bold).getlength(text)


def truncate_text(text: str, font_size: int, max_width: float, bold: bool = False) -> str:
    """Shorten `text` with an ellipsis until it fits in `max_width` pixels."""
    text = text[:80]
    while len(text) > 1 and measure_text(text, font_size, bold) > max_width:
        text = text[:-2] + "…"
    return text


@functools.lru_cache(maxsize=1024)
def _render_text_mask(text: str, font_size: int, bold: bool) -> Image.Image:
    mask = Image.new("L", (int(measure_text(text, font_size, bold)) + 8, 2 * font_size))
    ImageDraw.Draw(mask).text((4, font_size), text, fill=255, font=_load_font(font_size, bold), anchor="lm")
    return mask


@functools.lru_cache(maxsize=128)
def _render_rounded_mask(width: int, height: int, radius: int) -> Image.Image:
    mask = Image.new("L", (width * _SUPERSAMPLING, height * _SUPERSAMPLING))
    bounds = (0, 0, mask.width - 1, mask.height - 1)
    ImageDraw.Draw(mask).rounded_rectangle(bounds, radius * _SUPERSAMPLING, fill=255)
    return mask.reduce(_SUPERSAMPLING)


class Canvas:
    """An RGB image that is `WIDTH` pixels wide."""

    def __init__(self, height: float) -> None:
        self._image = Image.new("RGB", (WIDTH, int(height)), BACKGROUND_COLOR)

    def draw_text(
        self,
        position: Point,
        text: str,
        font_size: int,
        color: str = TEXT_COLOR,
        *,
        bold: bool = False,
        align: float = 0,
    ) -> float:
        """Draw `text` centered vertically on `position`, and return the x of its right edge.

        `align` is the fraction of the text that lies left of `position`: 0 aligns left, 1 aligns right.
        """
        width = measure_text(text, font_size, bold)
        left = position[0] - align * width
        corner = (round(left) - 4, round(position[1]) - font_size)
        self._image.paste(color, corner, _render_text_mask(text, font_size, bold))
        return left + width

    def draw_box(self, box: Box, color: str, radius: int = 0) -> None:
        left, top, right, bottom = map(round, box)
        if radius:
            mask = _render_rounded_mask(max(right - left, 1), bottom - top, radius)
            self._image.paste(color, (left, top), mask)
        else:
            self._image.paste(color, (left, top, right, bottom))

    def draw_dot(self, center: Point, radius: int, color: str) -> None:
        x, y = map(round, center)
        self.draw_box((x - radius, y - radius, x + radius, y + radius), color, radius)

    def draw_polylines(self, polylines: Sequence[Sequence[Point]], color: str, line_width: float) -> None:
        if not (points := [point for polyline in polylines for point in polyline]):
            return
        xs, ys = zip(*points, strict=True)
        left, top = int(min(xs) - line_width), int(min(ys) - line_width)
        width, height = int(max(xs) + line_width - left + 2), int(max(ys) + line_width - top + 2)
        mask = Image.new("L", (width * _SUPERSAMPLING, height * _SUPERSAMPLING))
        draw = ImageDraw.Draw(mask)
        for polyline in polylines:
            scaled_points = [((x - left) * _SUPERSAMPLING, (y - top) * _SUPERSAMPLING) for x, y in polyline]
            draw.line(scaled_points, fill=255, width=round(line_width * _SUPERSAMPLING))
            for point in scaled_points:
                draw.circle(point, line_width * _SUPERSAMPLING / 2 - 0.5, fill=255)
        self._image.paste(color, (left, top), mask.reduce(_SUPERSAMPLING))

    def draw_arrow(self, path: Sequence[Point], color: str, line_width: float) -> None:
        """Draw a polyline with an arrowhead at its last point."""
        x, y = tip = path[-1]
        tail_x, tail_y = next((point for point in reversed(path) if math.dist(point, tip) > 1), path[0])
        angle = math.atan2(tail_y - y, tail_x - x)
        left, right = (
            (x + 15 * math.cos(angle + turn), y + 15 * math.sin(angle + turn)) for turn in (0.55, -0.55)
        )
        self.draw_polylines([path, [left, tip, right]], color, line_width)

    def draw_polygon(self, points: Sequence[Point], fill_color: str, outline_color: str) -> None:
        # The antialiased outline covers the aliased edge of the fill.
        ImageDraw.Draw(self._image).polygon(list(points), fill_color)
        self.draw_polylines([[*points, points[0]]], outline_color, 2.5)

    def encode_png(self) -> bytes:
        # Pillow's encoder tries every filter on every row, which is slower than drawing and saves no space.
        codec = av.CodecContext.create("png", "w")
        codec.width, codec.height = self._image.size
        codec.pix_fmt, codec.thread_count = "rgb24", 1
        codec.options = {"pred": "none", "compression_level": "1"}
        return b"".join(map(bytes, codec.encode(av.VideoFrame.from_image(self._image))))
