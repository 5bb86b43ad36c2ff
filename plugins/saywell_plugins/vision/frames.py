"""Decodes a video into upright, downscaled greyscale frames, timestamped relative to its audio stream."""

import math
from collections.abc import Iterator

import av
from av.video.reformatter import VideoReformatter
from PIL import Image

from saywell.audio import open_media

#: Frames after this time are not decoded. The audio is still assessed in full.
MAX_VIDEO_SECONDS = 30
#: Slightly above 4K.
MAX_FRAME_PIXELS = 4096 * 2304
#: Decoding also stops at these totals (20 s of 1080p at 30 fps; 30 s at 120 fps), regardless of timestamps.
_MAX_TOTAL_PIXELS, _MAX_FRAME_COUNT = 1920 * 1080 * 30 * 20, 120 * MAX_VIDEO_SECONDS
#: Frames are downscaled to this area, and dropped to give about 30 fps.
_MAX_OUTPUT_PIXELS, _MIN_FRAME_INTERVAL_SECONDS = 854 * 480, 0.027


class FrameTooLargeError(ValueError):
    """The video's frames exceed `MAX_FRAME_PIXELS`."""


def read_frames(video: bytes) -> Iterator[tuple[float, Image.Image]]:
    """Yield (seconds since the first audio sample, frame), in strictly increasing order of time."""
    with open_media(video) as container:
        stream = next(
            stream
            for stream in container.streams.video
            if not stream.disposition & stream.disposition.attached_pic
        )
        width, height = stream.codec_context.width, stream.codec_context.height
        if width * height > MAX_FRAME_PIXELS:
            raise FrameTooLargeError(f"frame size {width}x{height} exceeds {MAX_FRAME_PIXELS} pixels")
        # The resolution may change after the header, so the decoder needs the limit too.
        stream.codec_context.options = {"max_pixels": str(MAX_FRAME_PIXELS)}
        stream.codec_context.thread_count = 1
        audio_stream = container.streams.audio[0]
        audio_start = float((audio_stream.start_time or 0) * (audio_stream.time_base or 0))
        pixel_aspect_ratio = min(max(float(stream.sample_aspect_ratio or 1), 0.5), 2)
        reformatter, previous_time, total_pixels = VideoReformatter(), -math.inf, 0
        for index, frame in enumerate(_decode_packets(container.demux(stream))):
            total_pixels += frame.width * frame.height
            time = -math.inf if frame.time is None else frame.time - audio_start
            if time > MAX_VIDEO_SECONDS or total_pixels > _MAX_TOTAL_PIXELS or index > _MAX_FRAME_COUNT:
                return
            if time >= max(previous_time + _MIN_FRAME_INTERVAL_SECONDS, -0.1):
                previous_time = time
                yield time, _convert_frame(frame, pixel_aspect_ratio, reformatter)


def _decode_packets(packets: Iterator[av.Packet]) -> Iterator[av.VideoFrame]:
    for packet in packets:
        try:
            yield from (frame for frame in packet.decode() if isinstance(frame, av.VideoFrame))
        except av.InvalidDataError:
            continue  # The resulting gap in the timestamps marks that interval as not visible.


def _convert_frame(
    frame: av.VideoFrame, pixel_aspect_ratio: float, reformatter: VideoReformatter
) -> Image.Image:
    """Return a greyscale image with square pixels, at most `_MAX_OUTPUT_PIXELS`, with display rotation applied."""
    scale = min(math.sqrt(_MAX_OUTPUT_PIXELS / (frame.width * pixel_aspect_ratio * frame.height)), 1)
    width, height = math.ceil(frame.width * pixel_aspect_ratio * scale), math.ceil(frame.height * scale)
    greyscale = reformatter.reformat(frame, width, height, "gray", interpolation="AREA", threads=1)
    image = Image.fromarray(greyscale.to_ndarray())
    return image.rotate(frame.rotation, expand=True) if frame.rotation else image
