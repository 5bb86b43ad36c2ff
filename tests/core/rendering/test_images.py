import io
import math
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import numpy as np
import pytest
from PIL import Image

from saywell.rendering import images
from saywell.rendering.images import canvas
from saywell.rendering.images.vowels import load_vowel_spaces, locate_vowel
from saywell.text.phones import IPA, PHONES
from tests.support.assessments import build_assessment, build_intonation, make_phone_error, make_substitution


def decode_png(png):
    return Image.open(io.BytesIO(png))


def contains_color(png, hex_color):
    return bool((np.asarray(decode_png(png)) == tuple(bytes.fromhex(hex_color[1:]))).all(axis=2).any())


@pytest.mark.parametrize(
    "text",
    ["ship", "The ship is very good today. " * 117, "ship " * 2000, "777,777,777,777 ships", "a" * 150],
    ids=["word", "passage", "longest", "number", "long word"],
)
def test_sentence_image_fits_telegram_limits_and_keeps_its_margins(engine, text):
    assessment = build_assessment(
        engine, text, {(0, 0): make_substitution("S")}, intonation=build_intonation(9)
    )
    image = decode_png(images.render_sentence_image(assessment))
    assert sum(image.size) < 5000
    assert np.asarray(image)[:, [*range(12), *range(-12, 0)]].min() == 255


def test_pitch_plot_is_rendered_only_with_a_contour(engine):
    without_pitch = build_assessment(engine, "I think so")
    with_pitch = build_assessment(engine, "I think so", intonation=build_intonation(1))
    base_height = decode_png(images.render_sentence_image(without_pitch)).height
    assert decode_png(images.render_sentence_image(with_pitch)).height > base_height
    assert images.render_pitch_image(without_pitch) is None
    assert contains_color(images.render_pitch_image(with_pitch), canvas.ACCENT_COLOR)


def test_font_has_a_glyph_for_every_symbol():
    def render_glyph(character):
        return canvas._render_text_mask(character, 24, False).tobytes()

    missing_glyph = render_glyph("你")
    assert missing_glyph not in map(render_glyph, "".join(IPA.values()) + "əɚ→∅←↑↓…“”")


def test_concurrent_rendering_is_deterministic(engine):
    errors = {(1, 0): make_substitution("S")}
    assessment = build_assessment(engine, "I think so", errors, intonation=build_intonation(1))
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(images.render_sentence_image, [assessment] * 16))) == 1


@pytest.mark.parametrize("group", ["men", "women", "children"])
def test_vowel_chart_uses_the_closest_speaker_group(engine, group):
    expected_space = load_vowel_spaces()[group]
    formants = tuple(map(math.exp, expected_space["IY"]))
    assessment = build_assessment(engine, "ship", {(0, 1): make_substitution("IY", formants=formants)})
    space, _ = locate_vowel(assessment.words[0].phones[1])
    assert space == expected_space
    assert contains_color(images.render_vowel_chart(assessment, 0, 1), canvas.STATE_COLORS["wrong"])


def test_vowel_chart_ignores_formants_that_contradict_the_verdict(engine):
    mismeasured = build_assessment(engine, "ship", {(0, 1): make_substitution("IY", formants=(900, 1200))})
    space, point = locate_vowel(mismeasured.words[0].phones[1])
    assert point == space["IY"]
    contradictory = make_phone_error("distorted", diagnosis="too_high", formants=(800, 2300))
    assert images.render_vowel_chart(build_assessment(engine, "ship", {(0, 1): contradictory}), 0, 1) is None


def test_reference_f1_increases_with_vowel_openness():
    for space in load_vowel_spaces().values():
        assert space["IY"][0] < space["IH"][0] < space["EH"][0] < space["AE"][0] < space["AA"][0]


def test_only_flagged_vowels_have_a_chart(engine):
    assessment = build_assessment(engine, "think", {(0, 0): make_substitution("S")})
    assert not any(images.has_vowel_chart(assessment, 0, phone_index) for phone_index in range(4))


@pytest.mark.parametrize("day_count", [0, 1, 400])
def test_progress_chart_has_a_trend_line_only_with_scores(day_count):
    scores = [(date(2026, 1, 1) + timedelta(index), index % 101) for index in range(day_count)]
    mastery = {phone: index * 100 / 38 for index, phone in enumerate(PHONES)}
    assert contains_color(images.render_progress_chart(scores, mastery), canvas.ACCENT_COLOR) == bool(
        day_count
    )
