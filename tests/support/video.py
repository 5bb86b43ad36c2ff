"""Encodes test videos in the formats that phones and browsers produce."""

import io
from fractions import Fraction

import av
import numpy as np

from saywell.audio import SAMPLE_RATE

#: (container, video codec, audio codec, container options)
VIDEO_FORMATS = {
    "mp4": ("mp4", "libx264", "aac", {}),
    "safari": ("mp4", "libx264", "aac", {"movflags": "frag_keyframe+empty_moov"}),
    "chrome": ("webm", "libvpx", "libopus", {"live": "1"}),
    "mov": ("mov", "libx264", "pcm_s16le", {}),
    "avi": ("avi", "mpeg4", "libmp3lame", {}),
    "ts": ("mpegts", "libx264", "aac", {}),
}
_FAST_ENCODER_OPTIONS = {
    "libx264": {"preset": "ultrafast", "crf": "20"},
    "libvpx": {"deadline": "realtime", "b": "1M"},
}


def encode_video(frames, samples, *, times=None, kind="mp4", rotation=0, start=0.0):
    """Encode greyscale `frames`, at 25 fps unless `times` gives their seconds, in the format `VIDEO_FORMATS[kind]`.

    Both streams begin at `start` seconds. If `samples` is None, there is no audio stream.
    """
    container, video_codec, audio_codec, container_options = VIDEO_FORMATS[kind]
    times = np.arange(len(frames)) / 25 if times is None else times
    buffer, time_base = io.BytesIO(), Fraction(1, 1000)
    with av.open(buffer, "w", container, container_options=container_options) as output:
        video_stream = output.add_stream(
            video_codec, rate=25, options=_FAST_ENCODER_OPTIONS.get(video_codec, {})
        )
        video_stream.codec_context.height, video_stream.codec_context.width = frames[0].shape
        video_stream.codec_context.time_base, video_stream.codec_context.thread_count = time_base, 1
        if rotation:
            video_stream.set_display_rotation(rotation)
        if samples is not None:
            audio_stream = output.add_stream(audio_codec, rate=SAMPLE_RATE, layout="mono")
            audio_frame = av.AudioFrame.from_ndarray(np.asarray(samples, np.float32)[None], "flt", "mono")
            audio_frame.sample_rate, audio_frame.pts = SAMPLE_RATE, round(start * SAMPLE_RATE)
            audio_frame.time_base = Fraction(1, SAMPLE_RATE)
            output.mux([*audio_stream.encode(audio_frame), *audio_stream.encode(None)])
        for time, pixels in zip(times, frames, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "gray")
            frame.pts, frame.time_base = round((start + time) * 1000), time_base
            output.mux(video_stream.encode(frame))
        output.mux(video_stream.encode(None))
    return buffer.getvalue()


def decode_frames(path):
    """Return (frames, height, width) greyscale pixels."""
    with av.open(path) as container:
        return np.array([frame.to_ndarray(format="gray") for frame in container.decode(video=0)])


def make_blank_frames(count=25, level=150):
    return np.full((count, 96, 128), level, np.uint8)


def has_video_stream(data):
    with av.open(io.BytesIO(data)) as container:
        return bool(container.streams.video)
