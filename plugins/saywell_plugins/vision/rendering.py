"""Draws the learner's lips beside the target shape, from landmarks only: no video pixels are used."""

import numpy as np

from saywell.i18n import messages
from saywell.rendering.images.canvas import MARGIN, PANEL_COLOR, STATE_COLORS, TEXT_COLOR, WIDTH, Canvas
from saywell_plugins.vision.articulation import LipFault, LipGesture
from saywell_plugins.vision.lip_geometry import compute_aperture, compute_height, compute_width

#: (outer width, inner width, aperture) of each target shape, as fractions of the resting mouth's width.
_TARGET_PROPORTIONS: dict[LipGesture, tuple[float, float, float]] = {
    "rounding": (0.62, 0.24, 0.16),
    "closure": (1.0, 0.9, 0.0),
    "opening": (0.98, 0.8, 0.34),
}
#: In pixels.
_IMAGE_HEIGHT, _MOUTH_WIDTH = 400, 290
_LIP_COLOR = "#d9868c"


def render_lip_fault(fault: LipFault, ipa: str) -> bytes:
    """Return a PNG with two panels: the observed lips, and the target for the phone whose IPA symbol is `ipa`."""
    canvas, panel_width = Canvas(_IMAGE_HEIGHT), (WIDTH - MARGIN) / 2
    scale = _MOUTH_WIDTH / max(
        float(compute_width(fault.rest_points)), float(compute_width(fault.points)), 0.6
    )
    panels = (
        ("yours", fault.points, STATE_COLORS["wrong"]),
        ("target", _build_target_shape(fault), STATE_COLORS["good"]),
    )
    for index, (name, points, color) in enumerate(panels):
        left = MARGIN / 3 + index * (panel_width + MARGIN / 3)
        centre_x = left + panel_width / 2
        canvas.draw_box((left, 16, left + panel_width, _IMAGE_HEIGHT - 16), PANEL_COLOR, 18)
        title = messages.format_text(f"lips.picture.{name}", ipa=ipa)
        canvas.draw_text((centre_x, 58), title, 32, color, bold=True, align=0.5)
        pixels = (points - points[:12].mean()) * scale + complex(centre_x, 230)
        outer, inner = _interpolate_contour(pixels[:12]), _interpolate_contour(pixels[12:])
        # The lips are filled with contours interpolated from the outer one to the inner one.
        contours = [outer + (inner - outer) * fraction for fraction in np.linspace(0, 1, 14)]
        canvas.draw_polylines(
            [list(zip(contour.real, contour.imag, strict=True)) for contour in contours], _LIP_COLOR, 8
        )
        canvas.draw_polylines([list(zip(inner.real, inner.imag, strict=True))], TEXT_COLOR, 4)
    return canvas.encode_png()


def sample_ellipse(point_count: int, width: float, height: float) -> np.ndarray:
    """Return (point_count,) points in the order of the lip landmarks: clockwise from the left corner."""
    angles = np.linspace(0, 2 * np.pi, point_count, endpoint=False)
    return np.asarray(-(width * np.cos(angles) + 1j * height * np.sin(angles)) / 2)


def _build_target_shape(fault: LipFault) -> np.ndarray:
    """Return (20,) points of a schematic mouth with the speaker's width and lip thickness."""
    rest = fault.rest_points
    outer_width, inner_width, aperture = np.array(_TARGET_PROPORTIONS[fault.gesture]) * float(
        compute_width(rest)
    )
    thickness = max(float(compute_height(rest) - compute_aperture(rest)), 0.2)
    outer = sample_ellipse(12, outer_width, thickness + aperture)
    outer[3] += 0.1j * thickness  # The notch at the centre of the upper lip.
    return np.concatenate([outer, sample_ellipse(8, inner_width, aperture)])


def _interpolate_contour(points: np.ndarray) -> np.ndarray:
    """Return (49,) points of a smooth closed curve, by Fourier interpolation of `points`."""
    frequencies = np.fft.fftfreq(len(points), 1 / len(points))
    coefficients = np.fft.fft(points) / len(points) * (np.abs(frequencies) < len(points) / 2)
    return np.asarray(np.exp(1j * np.linspace(0, 2 * np.pi, 49)[:, None] * frequencies) @ coefficients)
