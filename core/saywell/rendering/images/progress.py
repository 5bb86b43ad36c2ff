"""Charts a learner's daily scores and their mastery of each phone."""

import math
from collections.abc import Mapping, Sequence
from datetime import date

from saywell.curriculum.lessons import load_curriculum
from saywell.i18n.messages import format_text, load_catalog
from saywell.rendering.images.canvas import (
    ACCENT_COLOR,
    GRID_COLOR,
    MARGIN,
    MUTED_COLOR,
    STATE_COLORS,
    STATE_TINTS,
    WIDTH,
    Canvas,
)
from saywell.rendering.markup import classify_mastery

_MAX_DAYS = 90
_TREND_HEIGHT = 380
_COLUMN_COUNT, _ROW_HEIGHT = 4, 62


def render_progress_chart(days: Sequence[tuple[date, float]], mastery: Mapping[str, float]) -> bytes:
    """Plot `days`, pairs of a date and a mean score, above a tile for each phone in `mastery` (0-100)."""
    row_count = math.ceil(len(mastery) / _COLUMN_COUNT)
    canvas = Canvas(_TREND_HEIGHT + (80 + row_count * _ROW_HEIGHT if row_count else 0))
    _draw_trend(canvas, sorted(days)[-_MAX_DAYS:])
    if mastery:
        _draw_mastery_tiles(canvas, mastery)
    return canvas.encode_png()


def _draw_mastery_tiles(canvas: Canvas, mastery: Mapping[str, float]) -> None:
    canvas.draw_text((MARGIN, _TREND_HEIGHT + 20), format_text("pictures.progress.sounds"), 26, bold=True)
    column_width = (WIDTH - 2 * MARGIN + 10) // _COLUMN_COUNT
    for index, (phone, score) in enumerate(sorted(mastery.items(), key=lambda item: item[1])):
        row, column = divmod(index, _COLUMN_COUNT)
        left, top = MARGIN + column * column_width, _TREND_HEIGHT + 54 + row * _ROW_HEIGHT
        right, state, guide = (
            left + column_width - 10,
            classify_mastery(score),
            load_curriculum().sounds[phone],
        )
        canvas.draw_box((left, top, right, top + _ROW_HEIGHT - 10), STATE_TINTS[state], 8)
        bar_right = left + 10 + (right - left - 20) * score / 100
        canvas.draw_box((left + 10, top + 42, bar_right, top + 46), STATE_COLORS[state])
        ipa_right = canvas.draw_text((left + 10, top + 21), guide.ipa, 24, STATE_COLORS[state], bold=True)
        canvas.draw_text((ipa_right + 10, top + 22), guide.example, 18, MUTED_COLOR)
        canvas.draw_text((right - 10, top + 21), str(round(score)), 22, align=1)


def _draw_trend(canvas: Canvas, days: Sequence[tuple[date, float]]) -> None:
    left, right, top, bottom = MARGIN + 90, WIDTH - MARGIN - 36, 120, _TREND_HEIGHT - 70
    canvas.draw_text((MARGIN, 48), format_text("pictures.progress.scores"), 26, bold=True)
    if not days:
        placeholder = format_text("pictures.progress.empty")
        canvas.draw_text((WIDTH / 2, _TREND_HEIGHT / 2), placeholder, 24, MUTED_COLOR, align=0.5)
        return
    axis_min = 50 if min(score for _, score in days) >= 55 else 0
    first_day, span_days = days[0][0], (days[-1][0] - days[0][0]).days

    def map_day_to_x(day: date) -> float:
        return left + (right - left) * ((day - first_day).days / span_days if span_days else 0.5)

    def map_score_to_y(score: float) -> float:
        return bottom - (bottom - top) * (score - axis_min) / (100 - axis_min)

    for tick in range(axis_min, 101, 25):
        y = map_score_to_y(tick)
        canvas.draw_box((MARGIN + 54, y, WIDTH - MARGIN, y + 1), GRID_COLOR)
        canvas.draw_text((MARGIN + 42, y), str(tick), 24, MUTED_COLOR, align=1)
    points = [(map_day_to_x(day), map_score_to_y(score)) for day, score in days]
    canvas.draw_polylines([points], ACCENT_COLOR, 4)
    max_label_x = math.inf
    for (day, _), (x, y) in reversed(list(zip(days, points, strict=True))):
        canvas.draw_dot((x, y), 7 if len(days) <= 31 else 4, ACCENT_COLOR)
        if x <= max_label_x:
            month = load_catalog("pictures")["progress"]["months"][day.month - 1]
            label = format_text("pictures.progress.day", day=day.day, month=month)
            canvas.draw_text((x, bottom + 28), label, 24, MUTED_COLOR, align=0.5)
            max_label_x = x - 130
    (last_x, last_y), last_score = points[-1], days[-1][1]
    canvas.draw_text((last_x, last_y - 32), str(round(last_score)), 28, ACCENT_COLOR, bold=True, align=0.5)
