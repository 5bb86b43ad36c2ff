"""Tracks one speaker's lips through a video."""

import logging
import math
import threading
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Literal

import numpy as np
from PIL import Image

from saywell_plugins.vision.face_landmarks import Face, FaceLandmarker, FacePose
from saywell_plugins.vision.frames import FrameTooLargeError, read_frames
from saywell_plugins.vision.lip_geometry import LipTrack, compute_aperture, has_movement

logger = logging.getLogger(__name__)

FailureReason = Literal[
    "no_face", "two_faces", "covered", "dark", "still", "missing_extra", "unreadable", "too_large"
]

#: Between full-frame detections, landmarks are fitted from the previous pose, which is much cheaper.
_DETECTION_INTERVAL_SECONDS = 0.6
#: Cameras often start with blank frames, so within the first 30 frames a failed detection is retried sooner.
_STARTUP_DETECTION_INTERVAL_SECONDS, _STARTUP_FRAME_COUNT = 0.15, 30
#: A grey level. Darkness is measured on the scene's highlights, because skin may be dark in good light.
_MIN_SCENE_HIGHLIGHT_LEVEL = 42
#: A grey level. A face is too dark only if its highlights are at the sensor's noise floor, as in strong backlight.
_MIN_FACE_HIGHLIGHT_LEVEL = 16
#: The minimum `Face.mouth_texture` of an unoccluded mouth.
_MIN_MOUTH_TEXTURE = 0.3
#: The nose tip's maximum horizontal offset, in interocular distances. Beyond it, head yaw distorts the lips.
_MAX_NOSE_OFFSET = 0.3

_landmarker_lock = threading.Lock()


def track_video(video: bytes) -> LipTrack | FailureReason:
    """Return the lip track of an encoded video, or the reason why there is none. Never raises for a bad video."""
    try:
        with _landmarker_lock:
            landmarker = _load_landmarker()
        track = _track_frames(read_frames(video), landmarker)
        return "still" if isinstance(track, LipTrack) and not has_movement(track) else track
    except ImportError:
        return "missing_extra"
    except FrameTooLargeError:
        return "too_large"
    except Exception as error:  # The audio can still be assessed after any failure in the video stream.
        logger.warning("Lip tracking failed: %s", error)
        return "unreadable"


@cache
def _load_landmarker() -> FaceLandmarker:
    """One instance per process, because the model takes 100 MB. Call it with `_landmarker_lock` held."""
    return FaceLandmarker()


def _track_frames(
    frames: Iterable[tuple[float, Image.Image]], landmarker: FaceLandmarker
) -> LipTrack | FailureReason:
    """Return the most frequent failure reason unless the lips are visible in at least half of the frames."""
    results: list[tuple[float, Face | FailureReason]] = []
    state: FacePose | FailureReason = "no_face"
    detection_time, detection_index, use_mirror = -math.inf, 0, False
    for time, frame in frames:
        is_starting = not isinstance(state, FacePose) and len(results) <= _STARTUP_FRAME_COUNT
        interval = _STARTUP_DETECTION_INTERVAL_SECONDS if is_starting else _DETECTION_INTERVAL_SECONDS
        if time - detection_time >= interval:
            detection = _detect_single_face(frame, landmarker)
            if not isinstance(state, FacePose):
                state = detection
            elif not (isinstance(detection, FacePose) and detection.is_near(state)):
                # Tracking was lost at an unknown time since the last detection, so discard all frames since then.
                reason = "no_face" if isinstance(detection, FacePose) else detection
                results[detection_index:] = [
                    (frame_time, reason) for frame_time, _ in results[detection_index:]
                ]
                state = detection
            detection_time, detection_index = time, len(results)
        if isinstance(state, FacePose):
            face = landmarker.fit_landmarks(frame, state, use_mirror=use_mirror)
            # A negative aperture means that the model has fitted the upper lip to a moustache.
            use_mirror = use_mirror or bool(compute_aperture(face.landmarks[48:]) < 0)
            results.append((time, (_check_face(face) or face) if face.pose.is_near(state) else "no_face"))
            state = face.pose
        else:
            results.append((time, state))
    visible = [(time, face.landmarks[48:]) for time, face in results if isinstance(face, Face)]
    if len(visible) < max(len(results) / 2, 2):
        reason_counts = Counter(reason for _, reason in results if not isinstance(reason, Face))
        return reason_counts.most_common(1)[0][0] if reason_counts else "unreadable"
    times, points = map(np.array, zip(*visible, strict=True))
    return LipTrack(times, (points - points.mean(axis=1, keepdims=True)).astype(np.complex64))


def _detect_single_face(frame: Image.Image, landmarker: FaceLandmarker) -> FacePose | FailureReason:
    # The border is excluded, because the corners of a round Telegram video note are white.
    top, left = frame.height // 6, frame.width // 6
    interior = np.asarray(frame)[top : -top or None, left : -left or None]
    if np.percentile(interior, 99) < _MIN_SCENE_HIGHLIGHT_LEVEL:
        return "dark"
    poses = landmarker.detect_faces(frame)
    return poses[0] if len(poses) == 1 else "two_faces" if poses else "no_face"


def _check_face(face: Face) -> FailureReason | None:
    """Return the reason why the face's lip landmarks are unreliable, if there is one."""
    if face.highlight_level < _MIN_FACE_HIGHLIGHT_LEVEL:
        return "dark"
    if abs(face.landmarks[30].real) > _MAX_NOSE_OFFSET:
        return "no_face"
    return "covered" if face.mouth_texture < _MIN_MOUTH_TEXTURE else None
