"""Draws a side view of the mouth for a phone, with a front view of the lips.

A wave and a note at the larynx mean voicing. A long arrow is continuous airflow, and rays are a released stop.
A dashed line is the tongue's position at the end of a diphthong.
"""

import functools
import math
from collections.abc import Sequence

from saywell.curriculum.lessons import load_curriculum
from saywell.rendering.images import vocal_tract
from saywell.rendering.images.canvas import (
    ACCENT_COLOR,
    BACKGROUND_COLOR,
    STATE_COLORS,
    STATE_TINTS,
    TEXT_COLOR,
    WIDTH,
    Canvas,
    Point,
    measure_text,
)
from saywell.rendering.images.vocal_tract import Articulation, LipShape, load_articulations, smooth_curve

_TISSUE_COLOR, _OUTLINE_COLOR, _TONGUE_COLOR, _CAVITY_COLOR = "#e6e1dc", "#6b625b", "#e5808a", "#4a2328"
#: Pixels per unit of the vocal tract's coordinates.
_SCALE = 4.5
_TRACT_TOP, _HEIGHT = 84, 690
_TITLE_FONT_SIZE = 42
#: The center of the front view, in tract units.
_LIPS_Y = 118
#: The half-width of the lips' opening and its half-height with the jaw closed and open, in tract units.
_LIP_OPENINGS: dict[LipShape, tuple[float, float, float]] = {
    "neutral": (10, 1.5, 8), "spread": (15, 2, 6.5), "flared": (6, 3, 7.5), "rounded": (2.5, 2.5, 2.5),
    "closed": (11, 0.1, 0.1), "labiodental": (10, 2, 2),
}  # fmt: skip


@functools.lru_cache(maxsize=128)
def render_mouth_image(sound: str, heard: str | None = None) -> bytes:
    """Render the ARPAbet phone `sound` and, if `heard` is another phone, that phone beside it."""
    canvas = Canvas(_HEIGHT)
    if heard and heard != sound:
        _Panel(canvas, WIDTH / 4).draw(sound, is_target=True)
        _Panel(canvas, 3 * WIDTH / 4).draw(heard, is_target=False)
    else:
        _Panel(canvas, WIDTH / 2).draw(sound, is_target=True)
    return canvas.encode_png()


class _Panel:
    """Draws one phone. Points are in the vocal tract's coordinates."""

    def __init__(self, canvas: Canvas, center_x: float) -> None:
        self._canvas, self._center_x = canvas, center_x

    def draw(self, phone: str, *, is_target: bool) -> None:
        articulation = load_articulations()[phone]
        self._draw_title(phone, is_target=is_target)
        self._draw_shape(vocal_tract.build_jaw_outline(articulation), _TISSUE_COLOR)
        self._draw_shape(vocal_tract.build_tongue_outline(articulation), _TONGUE_COLOR)
        self._draw_shape(vocal_tract.build_palate_outline(articulation), _TISSUE_COLOR)
        self._draw_shape(vocal_tract.build_head_outline(), _TISSUE_COLOR)
        self._draw_shape(vocal_tract.build_lower_teeth(articulation), BACKGROUND_COLOR)
        self._draw_shape(vocal_tract.UPPER_TEETH, BACKGROUND_COLOR)
        self._draw_lines([smooth_curve(vocal_tract.CLOSED_EYE, closed=False)], _OUTLINE_COLOR, 4)
        if articulation.voiced:
            self._draw_voicing()
        if articulation.end:
            self._draw_glide(articulation, load_articulations()[articulation.end])
        else:
            self._draw_airflow(articulation)
            self._draw_lips(articulation, 50)

    def _draw_title(self, phone: str, *, is_target: bool) -> None:
        guide, canvas = load_curriculum().sounds[phone], self._canvas
        color, tint = (colors["good" if is_target else "wrong"] for colors in (STATE_COLORS, STATE_TINTS))
        prefix, letters, suffix = guide.marked_example.split("*")
        runs = [
            ("✓ " if is_target else "✗ ", True),
            (prefix, False),
            (letters, True),
            (f"{suffix}  /{guide.ipa}/", False),
        ]
        canvas.draw_box((self._center_x - 50 * _SCALE, 14, self._center_x + 50 * _SCALE, 84), tint, 14)
        x = self._center_x - sum(measure_text(text, _TITLE_FONT_SIZE, bold) for text, bold in runs) / 2
        for text, bold in runs:
            x = canvas.draw_text((x, 48), text, _TITLE_FONT_SIZE, color if bold else TEXT_COLOR, bold=bold)

    def _draw_voicing(self) -> None:
        x, y = vocal_tract.LARYNX
        self._draw_lines([[(x - 5 + step / 3, y + 2.5 * math.sin(step * math.pi / 5)) for step in range(31)]])
        self._canvas.draw_text(self._map_points([(x + 13, y - 1)])[0], "♪", 52, ACCENT_COLOR, align=0.5)

    def _draw_airflow(self, articulation: Articulation) -> None:
        y = 55.5 + (0 if articulation.lips in ("closed", "rounded") else 0.4 * articulation.jaw_drop)
        if articulation.airflow == "nasal":
            self._draw_arrow(smooth_curve(vocal_tract.NASAL_AIRFLOW, closed=False))
        elif articulation.airflow == "stop":
            self._draw_lines([[(6, y + 2.5 * slope), (0, y + 6 * slope)] for slope in (-1, 0, 1)])
        else:
            self._draw_arrow([(12, y), (-1, y)])

    def _draw_glide(self, start: Articulation, end: Articulation) -> None:
        surface = smooth_curve(vocal_tract.build_tongue_surface(end)[1:-1], closed=False)
        self._draw_lines([surface[index : index + 4] for index in range(0, len(surface), 7)], TEXT_COLOR, 3)
        self._draw_arrow([(x, y - 15) for x, y in (start.body_center, end.body_center)], TEXT_COLOR)
        self._draw_lips(start, 24)
        self._draw_arrow([(44, _LIPS_Y), (53, _LIPS_Y)], TEXT_COLOR)
        self._draw_lips(end, 76)

    def _draw_lips(self, articulation: Articulation, center_x: float) -> None:
        """Draw the front view, below the side view."""
        half_width, closed_height, open_height = _LIP_OPENINGS[articulation.lips]
        half_height = closed_height + (open_height - closed_height) * articulation.jaw

        def build_ellipse(x_radius: float, y_radius: float, y_offset: float = 0) -> list[Point]:
            angles = (step * math.tau / 48 for step in range(48))
            return [
                (center_x + x_radius * math.cos(a), _LIPS_Y + y_offset + y_radius * math.sin(a))
                for a in angles
            ]

        opening = build_ellipse(half_width, half_height)
        self._draw_shape(build_ellipse(half_width + 4, half_height + 4), _TONGUE_COLOR)
        self._draw_shape(opening, _CAVITY_COLOR)
        if articulation.lips == "labiodental":
            for left in range(-6, 6, 3):
                corners = ((left, -2), (left + 3, -2), (left + 3, 3.5), (left, 3.5))
                self._draw_shape([(center_x + x, _LIPS_Y + y) for x, y in corners], BACKGROUND_COLOR)
        elif articulation.lips not in ("closed", "rounded"):
            top = _LIPS_Y - half_height
            if articulation.jaw < 0.1:  # The lower teeth are visible too.
                self._draw_shape(opening, BACKGROUND_COLOR)
            self._draw_shape([point for point in opening if point[1] <= top + 2.2], BACKGROUND_COLOR)
        if articulation.tip == "interdental":
            self._draw_shape(build_ellipse(6.5, 3, 1.2), "#f3a9b0")

    def _draw_shape(self, outline: Sequence[Point], color: str) -> None:
        self._canvas.draw_polygon(self._map_points(outline), color, _OUTLINE_COLOR)

    def _draw_lines(
        self, polylines: Sequence[Sequence[Point]], color: str = ACCENT_COLOR, line_width: float = 5
    ) -> None:
        self._canvas.draw_polylines([self._map_points(polyline) for polyline in polylines], color, line_width)

    def _draw_arrow(self, path: Sequence[Point], color: str = ACCENT_COLOR) -> None:
        self._canvas.draw_arrow(self._map_points(path), color, 5)

    def _map_points(self, points: Sequence[Point]) -> list[Point]:
        return [(self._center_x + (x - 50) * _SCALE, _TRACT_TOP + y * _SCALE) for x, y in points]
