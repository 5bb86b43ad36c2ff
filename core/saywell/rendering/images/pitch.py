"""Plots the learner's pitch contour against the reference contour."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from saywell.i18n.messages import format_text
from saywell.rendering.images.canvas import (
    ACCENT_COLOR,
    GRID_COLOR,
    MARGIN,
    MUTED_COLOR,
    PANEL_COLOR,
    WIDTH,
    Canvas,
    Point,
    measure_text,
)
from saywell.results import Assessment

PLOT_HEIGHT = 290
#: Only the start of a longer recording is plotted, to keep the contour legible.
_MAX_SECONDS = 10
_REFERENCE_COLOR, _UNVOICED_COLOR = "#b4bdc9", "#7f9de0"


def has_pitch(assessment: Assessment) -> bool:
    intonation = assessment.intonation
    return bool(intonation and sum(value is not None for value in intonation.learner) >= 2)


def render_pitch_image(assessment: Assessment) -> bytes | None:
    """Return the pitch plot on its own, or None if there is no contour."""
    if not has_pitch(assessment):
        return None
    canvas = Canvas(PLOT_HEIGHT + 10)
    draw_pitch(canvas, assessment, 16)
    return canvas.encode_png()


def draw_pitch(canvas: Canvas, assessment: Assessment, top: float) -> None:
    """Draw the plot in the `PLOT_HEIGHT` pixels below `top`. Requires `has_pitch(assessment)`."""
    intonation = assessment.intonation
    assert intonation
    left, right = MARGIN + 16, WIDTH - MARGIN - 16
    plot_top, plot_bottom = top + 64, top + PLOT_HEIGHT - 76
    words = [word for word in assessment.words if word.error != "omitted"]
    start = words[0].start
    words = [word for word in words if word.end <= start + _MAX_SECONDS] or words[:1]
    end = max(words[-1].end, start + 0.1)
    frames = [frame for frame, time in enumerate(intonation.times) if start <= time <= end]
    semitones = [
        value
        for frame in frames
        for value in (intonation.learner[frame], intonation.reference[frame])
        if value is not None
    ]
    # The axis spans at least ±4 semitones, so that a monotone contour looks flat.
    axis_min, axis_max = max(min([-4, *semitones]), -12), min(max([4, *semitones]), 12)

    def map_time_to_x(time: float) -> float:
        return left + (right - left) * (time - start) / (end - start)

    def build_voiced_polylines(contour: Sequence[float | None]) -> list[list[Point]]:
        def map_frame_to_point(frame: int) -> Point:
            fraction = ((contour[frame] or 0) - axis_min) / (axis_max - axis_min)
            y = plot_bottom - (plot_bottom - plot_top) * min(max(fraction, 0), 1)
            return map_time_to_x(intonation.times[frame]), y

        polylines = (
            list(map(map_frame_to_point, run))
            for is_unvoiced, run in groupby(frames, lambda frame: contour[frame] is None)
            if not is_unvoiced
        )
        return [polyline for polyline in polylines if len(polyline) > 1]

    _draw_title_and_legend(canvas, top)
    canvas.draw_box((MARGIN, plot_top - 16, WIDTH - MARGIN, plot_bottom + 16), PANEL_COLOR)
    min_label_x = 0.0
    for word in words:
        if word is not words[0]:
            boundary_x = map_time_to_x(word.start)
            canvas.draw_box((boundary_x, plot_top - 16, boundary_x + 1, plot_bottom + 16), GRID_COLOR)
        center_x, half_width = map_time_to_x((word.start + word.end) / 2), measure_text(word.text, 24) / 2
        if min_label_x <= center_x - half_width and center_x + half_width < WIDTH:
            min_label_x = (
                canvas.draw_text((center_x, plot_bottom + 38), word.text, 24, MUTED_COLOR, align=0.5) + 6
            )
    canvas.draw_polylines(build_voiced_polylines(intonation.reference), _REFERENCE_COLOR, 10)
    learner_polylines = build_voiced_polylines(intonation.learner)
    # Thin lines across the unvoiced gaps make the contour easier to follow.
    connectors = [[previous[-1], following[0]] for previous, following in pairwise(learner_polylines)]
    canvas.draw_polylines(connectors, _UNVOICED_COLOR, 2)
    canvas.draw_polylines(learner_polylines, ACCENT_COLOR, 4)


def _draw_title_and_legend(canvas: Canvas, top: float) -> None:
    canvas.draw_text((MARGIN, top + 20), format_text("pictures.pitch.title"), 26, bold=True)
    x: float = WIDTH - MARGIN
    for name, color, line_width in (("reference", _REFERENCE_COLOR, 10), ("learner", ACCENT_COLOR, 4)):
        label = format_text(f"pictures.pitch.{name}")
        x = canvas.draw_text((x, top + 20), label, 25, MUTED_COLOR, align=1) - measure_text(label, 25) - 14
        canvas.draw_polylines([[(x - 34, top + 21), (x, top + 21)]], color, line_width)
        x -= 62
