"""Face detection and 68-point landmark fitting with dlib.

Throughout this package, a point is the complex number x + iy, with y increasing downwards.
"""

import math
import threading
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image

#: Landmarks are fitted on an upright square crop, with the eyes at a fixed distance and midpoint, all in pixels.
#: This normalises head roll and distance, and gives sub-pixel precision on a small face.
_CROP_SIZE, _CROP_EYE_DISTANCE, _CROP_EYE_MIDPOINT = 184, 64, 92 + 52j
#: The bounding box that dlib's detector would return in that crop.
_CROP_FACE_BOX = 12, 7, 172, 167
#: A subsample of the crop from eyes to chin, and the minimum range of grey levels to which it is stretched.
_FACE_REGION, _MIN_CONTRAST = np.s_[40:150:3, 50:134:3], 110
#: Regions of the crop, located from the eye positions alone.
_MOUTH_REGION, _EYE_REGION = np.s_[108:140, 72:112], np.s_[38:66, 44:140]
#: Detection first runs on a frame downscaled to this area. The detector needs a face 80 pixels wide.
_FAST_DETECTION_PIXELS = 360 * 360
#: Each landmark's index after a horizontal flip: jaw, brows, nose, eyes, outer lips, inner lips.
_MIRRORED_INDICES = np.r_[
    16:-1:-1, 26:16:-1, 27:31, 35:30:-1, 45:41:-1, 47, 46, 39:35:-1, 41, 40,
    54:47:-1, 59:54:-1, 64:59:-1, 67:64:-1,
]  # fmt: skip
#: The contrast gain applied to the mirrored crop.
_MIRRORED_CONTRAST_GAIN = 0.6


@dataclass(frozen=True)
class FacePose:
    """A face's position, scale and roll in a frame, in pixels."""

    eye_midpoint: complex
    #: The vector from the eye on the left of the image to the other eye.
    eye_axis: complex

    @classmethod
    def from_landmarks(cls, landmarks: np.ndarray) -> FacePose:
        left_eye, right_eye = landmarks[36:42].mean(), landmarks[42:48].mean()
        return cls((left_eye + right_eye) / 2, right_eye - left_eye)

    def normalise_points(self, points: np.ndarray) -> np.ndarray:
        """Map pixels to face coordinates, in which the eyes are at -0.5 and 0.5 on the x axis."""
        return np.asarray((points - self.eye_midpoint) / self.eye_axis)

    def is_near(self, other: FacePose) -> bool:
        distance = abs(self.eye_midpoint - other.eye_midpoint) + abs(self.eye_axis - other.eye_axis)
        return distance < abs(self.eye_axis) / 3


@dataclass(frozen=True)
class Face:
    pose: FacePose
    #: (68,), in face coordinates.
    landmarks: np.ndarray
    #: The 95th percentile of the face's grey levels, 0-255.
    highlight_level: float
    #: The image gradient at the mouth divided by that at the eyes. The model fits lips to a mask too.
    mouth_texture: float


class FaceLandmarker:
    """The constructor raises `ImportError` without the `lips` extra."""

    def __init__(self) -> None:
        import dlib

        # Importing the models' package would need pkg_resources, which setuptools no longer ships.
        spec = find_spec("face_recognition_models")
        if not spec or not spec.origin:
            raise ModuleNotFoundError("face_recognition_models")
        model_path = Path(spec.origin).parent / "models" / "shape_predictor_68_face_landmarks.dat"
        self._shape_predictor = dlib.shape_predictor(str(model_path))
        self._detector = dlib.get_frontal_face_detector()
        self._crop_face_box = dlib.rectangle(*_CROP_FACE_BOX)
        self._detector_lock = (
            threading.Lock()
        )  # The detector is not thread-safe: it stores the current image.

    def detect_faces(self, frame: Image.Image) -> list[FacePose]:
        """Return the pose of each face that is more than half as wide as the widest."""
        fast_scale = math.sqrt(_FAST_DETECTION_PIXELS / (frame.width * frame.height))
        for scale in (fast_scale, 1) if fast_scale < 0.9 else (1,):
            image = np.asarray(
                frame.resize((math.ceil(frame.width * scale), math.ceil(frame.height * scale)))
            )
            with self._detector_lock:
                boxes = self._detector(image, 0)
            if boxes:
                max_width = max(box.width() for box in boxes)
                return [
                    FacePose.from_landmarks(self._predict_landmarks(image, box) / scale)
                    for box in boxes
                    if box.width() > max_width / 2
                ]
        return []

    def fit_landmarks(self, frame: Image.Image, previous_pose: FacePose, *, use_mirror: bool = False) -> Face:
        """Fit the face near `previous_pose`. `use_mirror` averages in a mirrored fit: more robust, twice the time."""
        pixel_step = previous_pose.eye_axis / _CROP_EYE_DISTANCE
        origin = previous_pose.eye_midpoint - _CROP_EYE_MIDPOINT * pixel_step
        matrix = pixel_step.real, -pixel_step.imag, origin.real, pixel_step.imag, pixel_step.real, origin.imag
        raw_crop = np.asarray(
            frame.transform(
                (_CROP_SIZE, _CROP_SIZE), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR
            )
        )
        levels = np.sort(raw_crop[_FACE_REGION], axis=None)
        shadow_level, highlight_level = float(levels[len(levels) // 50]), float(levels[-len(levels) // 20])
        # The landmark model compares pixel differences with fixed thresholds, so low contrast degrades it.
        gain = np.float32(max(_MIN_CONTRAST / (highlight_level - shadow_level + 1), 1))
        crop = np.clip(raw_crop * gain - shadow_level * (gain - 1), 0, 255).astype(np.uint8)
        points = self._predict_landmarks(crop, self._crop_face_box)
        if use_mirror:
            # Mirroring decorrelates the model's errors, and lower contrast reduces its response to hair and teeth.
            mirrored_crop = (crop[:, ::-1] * _MIRRORED_CONTRAST_GAIN).astype(np.uint8)
            mirrored_points = self._predict_landmarks(mirrored_crop, self._crop_face_box)
            points = (points + _CROP_SIZE - 1 - mirrored_points[_MIRRORED_INDICES].conj()) / 2
        return Face(
            pose=FacePose.from_landmarks(points * pixel_step + origin),
            landmarks=FacePose.from_landmarks(points).normalise_points(points),
            highlight_level=highlight_level,
            mouth_texture=_compute_texture(crop[_MOUTH_REGION]) / (_compute_texture(crop[_EYE_REGION]) + 0.1),
        )

    def _predict_landmarks(self, image: np.ndarray, box: object) -> np.ndarray:
        return np.array([complex(point.x, point.y) for point in self._shape_predictor(image, box).parts()])


def _compute_texture(patch: np.ndarray) -> float:
    """Return the median absolute vertical gradient. The median ignores the edge of an occluding object."""
    rows = patch.reshape(len(patch), -1, 8).mean(axis=2)
    gradients = np.sort(np.abs(rows[2:] - rows[:-2]), axis=None)
    return float(gradients[len(gradients) // 2])
