"""Simulates other skin tones, facial hair and lighting on frames of GRID's training speaker."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter


def track_landmarks(frames, landmarker):
    """Return (frames, 68) complex landmarks, in pixels."""
    pose, landmarks = landmarker.detect_faces(Image.fromarray(frames[0]))[0], []
    for frame in frames:
        face = landmarker.fit_landmarks(Image.fromarray(frame), pose)
        pose = face.pose
        landmarks.append(face.landmarks * pose.eye_axis + pose.eye_midpoint)
    return np.array(landmarks)


def _draw_polygon_mask(frame, points, blur_radius):
    mask = Image.new("L", frame.shape[::-1])
    ImageDraw.Draw(mask).polygon([(point.real, point.imag) for point in points], 255)
    return np.asarray(mask.filter(ImageFilter.GaussianBlur(blur_radius))) / 255


def alter_appearance(frames, landmarks, *, skin_gain=1.0, hair=None, light_gain=1.0):
    """`skin_gain` scales the face except the eyes and teeth, and `light_gain` the whole frame.

    `hair` is None, "moustache" or "beard".
    """
    rng, altered = np.random.default_rng(0), []
    for frame, points in zip(frames, landmarks, strict=True):
        up = (points[27] - points[8]) / 100
        head = _draw_polygon_mask(frame, np.r_[points[:17], points[26:16:-1] + 35 * up], 2)
        outer_mouth = _draw_polygon_mask(frame, points[48:60], 1)
        inner_mouth = _draw_polygon_mask(frame, points[60:], 0.5)
        eyes = _draw_polygon_mask(frame, points[36:42], 0.5) + _draw_polygon_mask(frame, points[42:48], 0.5)
        highlights = np.clip(frame / np.median(frame[head > 0.9]) * 4 - 3, 0, 1)
        gain = 1 + head * (1 - (eyes + inner_mouth) * highlights) * (skin_gain - 1)
        if hair:
            outline = {
                "moustache": np.r_[
                    points[48] - 5 + 4j, points[31:36] - 2 * up, points[54] + 5 + 4j, points[54:47:-1]
                ],
                "beard": np.r_[points[2:15], points[35:30:-1] - 2 * up],
            }[hair]
            gain *= 1 - 0.6 * _draw_polygon_mask(frame, outline, 1) * (1 - outer_mouth)
        altered.append(frame * gain * light_gain + rng.normal(0, 1, frame.shape))
    return np.clip(altered, 0, 255).round().astype(np.uint8)
