"""A schematic midsagittal model of the vocal tract: from articulatory parameters to outlines.

Coordinates run from 0 to 100, with the origin at the top left. The face looks left.
"""

import functools
import math
import tomllib
from collections.abc import Sequence
from importlib import resources
from typing import Literal

import numpy as np

from saywell.rendering.images.canvas import Point
from saywell.results import Record

LipShape = Literal["neutral", "spread", "flared", "rounded", "closed", "labiodental"]
TipPosition = Literal[
    "down", "interdental", "alveolar", "near_alveolar", "postalveolar", "near_postalveolar", "retracted"
]

_MAX_JAW_DROP = 11
_TONGUE_BODY_RADIUS = 17
#: The control points of a raised tongue tip: its underside, its apex and the blade.
_TIP_POINTS: dict[TipPosition, list[Point]] = {
    "interdental": [(31, 61), (20, 60.5), (15, 58), (21, 55.5), (33, 55)],
    "alveolar": [(36, 59), (29, 50), (29, 42.5), (35, 45), (41, 53)],
    "near_alveolar": [(35, 59), (28.5, 53), (29.5, 47.5), (36, 47), (42, 51)],
    "postalveolar": [(38, 58), (31, 50), (31, 41), (39, 37.5)],
    "near_postalveolar": [(38, 59), (32, 54), (33, 47), (40, 41.5)],
    "retracted": [(43, 62), (38, 52), (39, 41), (44, 43), (48, 53)],
}
_LIP_PROTRUSIONS: dict[LipShape, float] = {"spread": -1.5, "flared": 3, "rounded": 6}

#: The nose, the roof of the nasal cavity and the rear wall of the pharynx. A repeated point is a corner.
_HEAD_POINTS: list[Point] = [
    (21, 4), (21, 4), (19, 11), (12, 21), (4, 30), (7, 34), (12, 33), (17, 26), (28, 19), (48, 16), (68, 19),
    (82, 28), (83, 45), (83, 70), (83, 100), (83, 100), (98, 100), (98, 100), (98, 4), (98, 4),
]  # fmt: skip
UPPER_TEETH: list[Point] = [(22.5, 44), (27.5, 45), (25, 55), (22.5, 55)]
CLOSED_EYE: list[Point] = [(24, 10), (28.5, 14), (33, 10)]
LARYNX: Point = (77, 93)
#: The path of nasal airflow, from the pharynx to outside the nostril.
NASAL_AIRFLOW: list[Point] = [(80, 60), (80, 40), (72, 27), (48, 22), (27, 25), (16, 32), (9, 41)]


class Articulation(Record):
    #: The tongue body's position: 0 is low or front, and 1 is high or back. Above 1, it nears or touches the palate.
    height: float = 0.4
    backness: float = 0.5
    tip: TipPosition = "down"
    #: The jaw's opening, 0-1.
    jaw: float = 0.2
    lips: LipShape = "neutral"
    #: `nasal` lowers the velum.
    airflow: Literal["continuous", "stop", "nasal"] = "continuous"
    voiced: bool = True
    #: For a diphthong, the phone towards which it glides.
    end: str | None = None

    @property
    def jaw_drop(self) -> float:
        return _MAX_JAW_DROP * self.jaw

    @property
    def body_center(self) -> Point:
        return 47 + 15 * self.backness, 73 - 15 * self.height


@functools.cache
def load_articulations() -> dict[str, Articulation]:
    """Return the parameters by ARPAbet phone. Callers must not mutate the result."""
    phones = tomllib.loads(resources.read_text("saywell.rendering", "data/articulations.toml"))
    return {phone: Articulation(**fields) for phone, fields in phones.items()}


def smooth_curve(points: Sequence[Point], *, closed: bool = True) -> list[Point]:
    """Round the corners of a polygon or polyline with Chaikin's algorithm."""
    curve = np.array(points, float)
    for _ in range(3):
        curve = curve if closed else np.concatenate([curve[:1], curve, curve[-1:]])
        following = np.roll(curve, -1, axis=0)
        curve = np.stack([0.75 * curve + 0.25 * following, 0.25 * curve + 0.75 * following], 1).reshape(-1, 2)
        curve = curve if closed else curve[:-2]
    return [(x, y) for x, y in curve.tolist()]


def build_head_outline() -> list[Point]:
    return smooth_curve(_HEAD_POINTS)


def build_palate_outline(articulation: Articulation) -> list[Point]:
    """Return the upper lip, the alveolar ridge, the hard palate and the velum."""
    if articulation.airflow == "nasal":
        velum = [(72, 35), (77, 46), (76, 58), (72, 47), (66, 39)]
    else:
        velum = [(76, 32), (86, 35), (83, 44), (80, 52), (76, 42), (66, 38)]
    protrusion = _LIP_PROTRUSIONS.get(articulation.lips, 0)
    lip_y = {"closed": 57, "rounded": 55, "labiodental": 50}.get(articulation.lips, 52)
    lip = [(22, 44), (22, lip_y - 1), (15 - protrusion, lip_y + 0.5), (10 - protrusion, lip_y - 3), (15, 43)]
    roof = [(55, 36), (44, 36), (36, 39), (32, 45), (26, 46)]
    return smooth_curve([(16, 37), (22, 31), (35, 29), (55, 29), (65, 30), *velum, *roof, *lip])


def build_jaw_outline(articulation: Articulation) -> list[Point]:
    """Return the lower lip, the chin and the front of the neck."""
    drop, protrusion = articulation.jaw_drop, _LIP_PROTRUSIONS.get(articulation.lips, 0)
    lip: list[tuple[float, float]]
    if articulation.lips == "labiodental":
        lip = [(17, 65), (15, 58), (21, 53.5), (27, 54.5), (25, 64)]
    else:
        lip_y = {"closed": 54.5, "rounded": 58, "flared": 58.5 + 0.7 * drop}.get(articulation.lips, 58 + drop)
        lip = [
            (18, 68 + drop),
            (11 - protrusion, lip_y + 4.5),
            (15 - protrusion, lip_y - 0.5),
            (23.5, lip_y + 0.5),
            (24, 66 + drop),
        ]
    floor = [(32, 65 + drop), (42, 70 + drop), (60, 80), (72, 84), (71, 100), (71, 100), (56, 100), (56, 100)]
    chin = [(53, 93 + drop / 4), (38, 87 + drop), (20, 87 + drop), (16, 78 + drop)]
    return smooth_curve([*lip, *floor, *chin])


def build_lower_teeth(articulation: Articulation) -> list[Point]:
    drop, retraction = articulation.jaw_drop, 2 * (articulation.lips == "labiodental")
    return [(x + retraction, y + drop) for x, y in ((25, 56), (27.5, 56), (30, 67), (25, 67))]


def build_tongue_surface(articulation: Articulation) -> list[Point]:
    """Return the control points from the underside of the tip, over the circular body, to the root."""
    (center_x, center_y), drop = articulation.body_center, articulation.jaw_drop
    if articulation.tip == "down":
        tip_x = 28 + 5 * articulation.backness
        tip, angles = [(tip_x + 1, 65 + drop), (tip_x, 57.5 + drop)], range(140, -21, -40)
    else:
        tip, angles = _TIP_POINTS[articulation.tip], range(100, -21, -40)
    body = [
        (center_x + _TONGUE_BODY_RADIUS * math.cos(angle), center_y - _TONGUE_BODY_RADIUS * math.sin(angle))
        for angle in map(math.radians, angles)
    ]
    return [*tip, *body, (69 + 5 * articulation.backness, 86)]


def build_tongue_outline(articulation: Articulation) -> list[Point]:
    drop = articulation.jaw_drop
    base = [(58, 87), (42, 79 + 0.7 * drop), (35, 69 + drop)]
    return smooth_curve([*build_tongue_surface(articulation), *base])
