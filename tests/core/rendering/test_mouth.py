import io

import pytest
from matplotlib.path import Path
from PIL import Image

from saywell.rendering.images import render_mouth_image, vocal_tract
from saywell.text.phones import PHONES, VOICELESS


def test_every_phone_has_distinct_parameters_and_the_right_voicing():
    articulations = vocal_tract.load_articulations()
    assert len({articulations[phone] for phone in PHONES}) == len(PHONES)
    assert {phone for phone in PHONES if not articulations[phone].voiced} == VOICELESS | {"HH"}


@pytest.mark.parametrize(
    ("build_outline", "expected_phones"),
    [
        (vocal_tract.build_tongue_outline, {"T", "D", "N", "L", "CH", "JH", "K", "G", "NG"}),
        (vocal_tract.build_jaw_outline, {"P", "B", "M"}),
    ],
)
def test_articulator_touches_the_roof_of_the_mouth_only_in_closures(build_outline, expected_phones):
    assert expected_phones == {
        phone
        for phone, articulation in vocal_tract.load_articulations().items()
        if Path(vocal_tract.build_palate_outline(articulation))
        .contains_points(build_outline(articulation))
        .any()
    }


def test_heard_phone_is_drawn_to_the_right_of_the_target():
    first, second = (Image.open(io.BytesIO(render_mouth_image("TH", heard))) for heard in ("S", "T"))
    left, right = (0, 100, 470, 690), (490, 100, 960, 690)
    assert first.crop(left).tobytes() == second.crop(left).tobytes()
    assert first.crop(right).tobytes() != second.crop(right).tobytes()
    assert render_mouth_image("TH", "TH") == render_mouth_image("TH")
