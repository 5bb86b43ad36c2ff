"""Charts a mispronounced vowel and its target in formant space."""

import functools
import math
import tomllib
from importlib import resources

from saywell.curriculum.lessons import load_curriculum
from saywell.i18n.messages import format_text
from saywell.rendering.images.canvas import (
    BACKGROUND_COLOR,
    MARGIN,
    MUTED_COLOR,
    PANEL_COLOR,
    STATE_COLORS,
    TEXT_COLOR,
    WIDTH,
    Canvas,
    Point,
    truncate_text,
)
from saywell.results import Assessment, PhoneResult
from saywell.text.phones import IPA

#: (ln F1, ln F2) of each monophthong for one speaker group, with formants in Hz.
type VowelSpace = dict[str, Point]

_PLOT_TOP, _PLOT_BOTTOM = 96, 680
#: A vowel closer to its target than this, in log-formant space, would not be visibly displaced.
_MIN_TARGET_DISTANCE = 0.08


@functools.cache
def load_vowel_spaces() -> dict[str, VowelSpace]:
    """Return the vowel spaces of `men`, `women` and `children`. Callers must not mutate the result."""
    groups = tomllib.loads(resources.read_text("saywell.rendering", "data/vowels.toml"))
    return {
        group: {vowel: (math.log(f1), math.log(f2)) for vowel, (f1, f2) in formants.items()}
        for group, formants in groups.items()
    }


def has_vowel_chart(assessment: Assessment, word_index: int, phone_index: int) -> bool:
    return locate_vowel(assessment.words[word_index].phones[phone_index]) is not None


def locate_vowel(phone: PhoneResult) -> tuple[VowelSpace, Point] | None:
    """Return the vowel space of the closest speaker group, and the position of `phone` in it.

    Formant estimates are unreliable. If they contradict `phone.heard` or `phone.diagnosis`, the mean
    position of the heard vowel is used instead, or None is returned if no vowel was recognized.
    """
    spaces = load_vowel_spaces()
    default_space = spaces["women"]
    if phone.error not in ("substituted", "distorted") or phone.phone not in default_space:
        return None
    heard = phone.heard if phone.heard in default_space else None
    if phone.formants and min(phone.formants) > 0:
        point = (math.log(phone.formants[0]), math.log(phone.formants[1]))
        space = min(spaces.values(), key=lambda space: math.dist(point, space[heard or phone.phone]))
        target = space[phone.phone]
        distance = math.dist(point, target)
        # A higher tongue position lowers F1.
        contradictions = {"too_high": point[0] >= target[0], "too_low": point[0] <= target[0]}
        is_plausible = math.dist(point, space[heard]) < min(distance, 0.25) if heard else distance < 0.8
        if distance > _MIN_TARGET_DISTANCE and is_plausible and not contradictions.get(phone.diagnosis or ""):
            return space, point
    return (default_space, default_space[heard]) if heard else None


def render_vowel_chart(assessment: Assessment, word_index: int, phone_index: int) -> bytes | None:
    """Return the chart, or None unless the phone is a monophthong that `locate_vowel` can position."""
    word = assessment.words[word_index]
    phone = word.phones[phone_index]
    if not (location := locate_vowel(phone)):
        return None
    space, learner_formants = location
    f1_values, f2_values = zip(*space.values(), learner_formants, strict=True)

    def map_formants_to_point(formants: Point) -> Point:
        backness = (max(f2_values) - formants[1]) / (max(f2_values) - min(f2_values))
        openness = (formants[0] - min(f1_values)) / (max(f1_values) - min(f1_values))
        x = MARGIN + 80 + backness * (WIDTH - 2 * MARGIN - 160)
        return x, _PLOT_TOP + 100 + openness * (_PLOT_BOTTOM - _PLOT_TOP - 210)

    canvas = Canvas(_PLOT_BOTTOM + 64)
    _draw_axes(canvas, format_text("pictures.vowel.title", word=word.text))
    learner, target = map_formants_to_point(learner_formants), map_formants_to_point(space[phone.phone])
    for vowel, formants in space.items():
        x, y = map_formants_to_point(formants)
        if min(math.dist((x, y), learner), math.dist((x, y), target)) > 85:
            canvas.draw_text((x, y - 12), IPA[vowel], 34, MUTED_COLOR, align=0.5)
            canvas.draw_text((x, y + 20), load_curriculum().sounds[vowel].example, 23, MUTED_COLOR, align=0.5)
    _draw_arrow(canvas, learner, target)
    _draw_markers(canvas, phone, learner, target)
    return canvas.encode_png()


def _draw_axes(canvas: Canvas, title: str) -> None:
    canvas.draw_text((MARGIN, 52), truncate_text(title, 38, WIDTH - 2 * MARGIN, True), 38, bold=True)
    canvas.draw_box((MARGIN, _PLOT_TOP, WIDTH - MARGIN, _PLOT_BOTTOM), PANEL_COLOR)
    for name, position, align in (
        ("closed", (WIDTH / 2, _PLOT_TOP + 26), 0.5),
        ("open", (WIDTH / 2, _PLOT_BOTTOM - 26), 0.5),
        ("front", (MARGIN, _PLOT_BOTTOM + 28), 0),
        ("back", (WIDTH - MARGIN, _PLOT_BOTTOM + 28), 1),
    ):
        canvas.draw_text(position, format_text(f"pictures.vowel.{name}"), 28, MUTED_COLOR, align=align)


def _draw_markers(canvas: Canvas, phone: PhoneResult, learner: Point, target: Point) -> None:
    (learner_x, learner_y), (target_x, target_y) = learner, target
    canvas.draw_box(
        (learner_x - 21, learner_y - 21, learner_x + 21, learner_y + 21), STATE_COLORS["wrong"], 6
    )
    canvas.draw_text(learner, phone.heard_ipa or "?", 22, BACKGROUND_COLOR, bold=True, align=0.5)
    canvas.draw_dot(target, 27, STATE_COLORS["good"])
    canvas.draw_text(target, phone.ipa, 26, BACKGROUND_COLOR, bold=True, align=0.5)
    direction = 1 if learner_y > target_y else -1
    for name, position, color in (
        ("learner", (learner_x, learner_y + 44 * direction), STATE_COLORS["wrong"]),
        ("target", (target_x, target_y - 50 * direction), STATE_COLORS["good"]),
    ):
        canvas.draw_text(position, format_text(f"pictures.vowel.{name}"), 30, color, bold=True, align=0.5)


def _draw_arrow(canvas: Canvas, start: Point, end: Point) -> None:
    """Draw an arrow that stops at the edge of the marker at `end`."""
    fraction = 33 / max(math.dist(start, end), 33)
    tip = (end[0] + fraction * (start[0] - end[0]), end[1] + fraction * (start[1] - end[1]))
    canvas.draw_arrow([start, tip], TEXT_COLOR, 4)
