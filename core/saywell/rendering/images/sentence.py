"""Renders an assessed text, colored by word and phone. Each color also has a line style, for accessibility."""

from collections.abc import Sequence
from typing import NamedTuple

from saywell.feedback.word_states import DisplayState, classify_word
from saywell.i18n.messages import format_text
from saywell.rendering.images.canvas import (
    ACCENT_COLOR,
    BACKGROUND_COLOR,
    GRID_COLOR,
    MARGIN,
    MUTED_COLOR,
    STATE_COLORS,
    STATE_TINTS,
    TEXT_COLOR,
    WIDTH,
    Canvas,
    measure_text,
    truncate_text,
)
from saywell.rendering.images.pitch import PLOT_HEIGHT, draw_pitch, has_pitch
from saywell.rendering.markup import (
    MAX_DETAILED_WORDS,
    AnnotatedWord,
    annotate_words,
    classify_phone,
    format_phone_label,
)
from saywell.results import Assessment, Scores

#: In a long text, only this many of the lowest-scoring words are displayed with their phones.
_WORST_WORD_COUNT = 6
_MAX_DISPLAYED_WORDS = 800
_HEADER_HEIGHT, _LEGEND_HEIGHT = 150, 64
_BADGE_FONT_SIZE = 24
_CONTENT_WIDTH = WIDTH - 2 * MARGIN


class _Badge(NamedTuple):
    """A label under a word: a phone, or a stress or insertion error."""

    label: str
    state: DisplayState

    @property
    def width(self) -> int:
        return round(max(measure_text(self.label, _BADGE_FONT_SIZE, self.state == "wrong") + 14, 30))


class _WordLayout(NamedTuple):
    label: str
    state: DisplayState
    badges: Sequence[_Badge]
    line_index: int
    x_offset: float
    width: float


class _TextBlock:
    """Word-wrapped text with an optional title. A titled block lists words without their punctuation."""

    def __init__(
        self, words: Sequence[AnnotatedWord], font_size: int, *, show_phones: bool, title: str = ""
    ) -> None:
        self._font_size, self._title = font_size, title
        self._line_height = 1.3 * font_size + 70 if show_phones else 1.7 * font_size
        self._layouts: list[_WordLayout] = []
        x_offset, line_index = 0.0, 0
        for word in words:
            text = word.word.text if title else f"{word.prefix}{word.word.text}{word.suffix}"
            bold = word.state == "wrong"
            label = truncate_text(" ".join(text.split()), font_size, _CONTENT_WIDTH, bold)
            badges = _build_badges(word) if show_phones else []
            width = max(measure_text(label, font_size, bold), _measure_badges(badges))
            if x_offset and x_offset + width > _CONTENT_WIDTH:
                x_offset, line_index = 0, line_index + 1
            self._layouts.append(_WordLayout(label, word.state, badges, line_index, x_offset, width))
            x_offset += width + (26 if show_phones else 0.4 * font_size)
        self.height = (line_index + 1) * self._line_height + (64 if title else 0)

    def draw(self, canvas: Canvas, top: float) -> None:
        if self._title:
            canvas.draw_text((MARGIN, top + 36), self._title, 24, bold=True)
            top += 64
        for layout in self._layouts:
            center_x = MARGIN + layout.x_offset + layout.width / 2
            y = top + layout.line_index * self._line_height + 0.65 * self._font_size
            _draw_word(canvas, center_x, y, layout.label, layout.state, self._font_size)
            _draw_badges(canvas, center_x, y + 0.65 * self._font_size + 30, layout.badges)


def render_sentence_image(assessment: Assessment) -> bytes:
    """Render the scores, the annotated text and, if there is a contour, the pitch plot."""
    if not assessment.scores:
        raise ValueError(f"assessment.scores is required, but the status is {assessment.status!r}")
    blocks = _lay_out_blocks(annotate_words(assessment))
    pitch_height = PLOT_HEIGHT if has_pitch(assessment) else 0
    canvas = Canvas(
        _HEADER_HEIGHT + sum(block.height for block in blocks) + _LEGEND_HEIGHT + pitch_height + 10
    )
    _draw_scores(canvas, assessment.scores)
    top: float = _HEADER_HEIGHT
    for block in blocks:
        block.draw(canvas, top)
        top += block.height
    _draw_legend(canvas, top)
    if pitch_height:
        draw_pitch(canvas, assessment, top + _LEGEND_HEIGHT)
    return canvas.encode_png()


def _lay_out_blocks(words: Sequence[AnnotatedWord]) -> list[_TextBlock]:
    if len(words) <= MAX_DETAILED_WORDS:
        return [_TextBlock(words, 72 if len(words) <= 2 else 44, show_phones=True)]
    blocks = [_TextBlock(words[:_MAX_DISPLAYED_WORDS], 28 if len(words) <= 120 else 20, show_phones=False)]
    if hidden_count := len(words[_MAX_DISPLAYED_WORDS:]):
        title = format_text("pictures.sentence.more", count=hidden_count)
        blocks.append(_TextBlock([], 0, show_phones=False, title=title))
    wrong_words = sorted((word for word in words if word.state == "wrong"), key=lambda word: word.word.score)
    if wrong_words:
        title = format_text("pictures.sentence.worst")
        blocks.append(_TextBlock(wrong_words[:_WORST_WORD_COUNT], 36, show_phones=True, title=title))
    return blocks


def _build_badges(annotated: AnnotatedWord) -> list[_Badge]:
    word = annotated.word
    badges = [_Badge(format_phone_label(word, phone), classify_phone(word, phone)) for phone in word.phones]
    if word.stress_error:
        badges.append(_Badge(format_text("pictures.sentence.stress"), "wrong"))
    if annotated.state != classify_word(word):
        badges.append(_Badge(format_text("pictures.sentence.added_sound"), "wrong"))
    if _measure_badges(badges) > _CONTENT_WIDTH:  # A long number, for example: keep only the errors.
        return [*[badge for badge in badges if badge.state == "wrong"][:5], _Badge("…", "guessed")]
    return badges


def _measure_badges(badges: Sequence[_Badge]) -> int:
    return sum(badge.width for badge in badges)


def _draw_badges(canvas: Canvas, center_x: float, y: float, badges: Sequence[_Badge]) -> None:
    left = center_x - _measure_badges(badges) / 2
    for badge in badges:
        right, is_wrong = left + badge.width, badge.state == "wrong"
        fill_color = (STATE_COLORS if is_wrong else STATE_TINTS)[badge.state]
        text_color = BACKGROUND_COLOR if is_wrong else STATE_COLORS[badge.state]
        canvas.draw_box((left + 1, y - 20, right - 1, y + 20), fill_color, 8)
        canvas.draw_text(
            ((left + right) / 2, y), badge.label, _BADGE_FONT_SIZE, text_color, bold=is_wrong, align=0.5
        )
        left = right


def _draw_word(
    canvas: Canvas, center_x: float, y: float, label: str, state: DisplayState, font_size: int
) -> None:
    color = STATE_COLORS[state]
    right = canvas.draw_text((center_x, y), label, font_size, color, bold=state == "wrong", align=0.5)
    left, underline_y, thickness = 2 * center_x - right, y + 0.62 * font_size, max(2, font_size // 14)
    if state == "wrong":
        canvas.draw_box((left, underline_y, right, underline_y + thickness), color)
    elif state == "unread":
        canvas.draw_box((left, y + 1, right, y + 1 + thickness), color)
    elif state == "fair":
        for x in range(int(left), int(right), 3 * thickness):
            canvas.draw_box((x, underline_y, x + thickness, underline_y + thickness), color)


def _draw_legend(canvas: Canvas, top: float) -> None:
    x: float = MARGIN
    for state in ("good", "fair", "wrong", "unread"):
        label = format_text(f"pictures.sentence.{state}")
        width = measure_text(label, 20, state == "wrong")
        _draw_word(canvas, x + width / 2, top + 20, label, state, 20)
        x += width + 28


def _draw_scores(canvas: Canvas, scores: Scores) -> None:
    canvas.draw_text((MARGIN + 64, 56), str(scores.overall), 60, bold=True, align=0.5)
    canvas.draw_text((MARGIN + 64, 100), format_text("pictures.sentence.overall"), 18, MUTED_COLOR, align=0.5)
    for column, name in enumerate(("accuracy", "fluency", "prosody", "completeness")):
        left, score = MARGIN + 180 + 176 * column, getattr(scores, name)
        canvas.draw_text((left, 42), format_text(f"pictures.sentence.{name}"), 19, MUTED_COLOR)
        canvas.draw_text((left, 72), str(score), 26, TEXT_COLOR, bold=True)
        canvas.draw_box((left, 95, left + 156, 103), GRID_COLOR, 4)
        if score:
            canvas.draw_box((left, 95, left + max(8, 1.56 * score), 103), ACCENT_COLOR, 4)
    canvas.draw_box((MARGIN, 128, WIDTH - MARGIN, 129), GRID_COLOR)
