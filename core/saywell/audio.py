"""Audio decoding and encoding, with the FFmpeg libraries bundled in PyAV."""

import io
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from saywell.errors import Rejection

SAMPLE_RATE = 16_000
MAX_DURATION_SECONDS = 600
MAX_FILE_BYTES = 50 * 1024 * 1024

#: Mono audio at `SAMPLE_RATE`, shape (samples,), with full scale at 1.
type Samples = NDArray[np.float32]
type AudioSource = bytes | str | os.PathLike[str] | BinaryIO

# FFmpeg also demuxes playlists, through which an upload could reference other files or URLs.
_ALLOWED_FORMATS = "ogg,matroska,webm,mov,mp4,wav,w64,mp3,aac,amr,flac,aiff,caf,asf,avi,au,mpeg,mpegts"
#: MP3 and AAC may estimate the duration from the first frame's bit rate. A streamed WAV has a placeholder.
_FORMATS_WITH_UNRELIABLE_DURATION = ("mp3", "aac", "wav")
_TOO_LONG_MESSAGE = f"The recording is longer than {MAX_DURATION_SECONDS // 60} minutes. Send a shorter one."


@dataclass(frozen=True)
class DecodedAudio:
    samples: Samples
    #: Cover art does not count as video.
    has_video: bool


def read_audio_bytes(source: AudioSource) -> bytes:
    """Return the content of `source`. Raises `Rejection` above `MAX_FILE_BYTES`, without reading the rest."""
    if isinstance(source, str | os.PathLike):
        try:
            with Path(source).open("rb") as file:
                return read_audio_bytes(file)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise Rejection("unreadable", f"I could not open {source}: {cause}.") from error
    data = source if isinstance(source, bytes) else source.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise Rejection("too_long", f"The file is larger than {MAX_FILE_BYTES >> 20} MB. Send a smaller one.")
    return data


def open_media(data: bytes) -> InputContainer:
    """Open untrusted bytes as a media container, detecting the format by content. Raises `Rejection`."""
    try:
        return av.open(io.BytesIO(data), "r", container_options={"format_whitelist": _ALLOWED_FORMATS})
    except (av.FFmpegError, ValueError) as error:
        cause = "The file is damaged or is not a recording." if data else "The file is empty."
        raise Rejection("unreadable", f"{cause} Record it again.") from error


def decode_audio(data: bytes) -> DecodedAudio:
    """Decode the first audio stream, up to the point of any truncation. Raises `Rejection`."""
    with open_media(data) as container:
        if not container.streams.audio:
            raise Rejection("unreadable", "This file has no sound. Check that the microphone is on.")
        declared_seconds = (container.duration or 0) / av.time_base
        is_duration_reliable = container.format.name not in _FORMATS_WITH_UNRELIABLE_DURATION
        if is_duration_reliable and declared_seconds > MAX_DURATION_SECONDS + 1:
            raise Rejection("too_long", _TOO_LONG_MESSAGE)
        has_video = any(
            not stream.disposition & stream.disposition.attached_pic for stream in container.streams.video
        )
        blocks = _decode_blocks(container)
    if not blocks:
        raise Rejection("unreadable", "The file is damaged: no sound could be read. Record it again.")
    samples = np.concatenate(blocks)
    # A corrupt floating-point file can contain any value, including NaN.
    samples[~(np.abs(samples) <= 2**15)] = 0
    return DecodedAudio(samples, has_video)


def _decode_frames(container: InputContainer) -> Iterator[av.AudioFrame]:
    frames: list[av.AudioFrame] = []
    # Demuxing a truncated file ends in an error; the frames before it are valid.
    with suppress(av.FFmpegError, ValueError):
        for packet in container.demux(container.streams.audio[0]):
            try:
                frames = packet.decode()
            except av.FFmpegError:
                # A corrupt packet, or an AMR packet that marks a pause. Silence preserves the timestamps.
                frames = [_create_silent_frame(frame) for frame in frames]
            yield from frames


def _create_silent_frame(template: av.AudioFrame) -> av.AudioFrame:
    frame = av.AudioFrame(template.format.name, template.layout.name, template.samples)
    frame.sample_rate = template.sample_rate
    for plane in frame.planes:
        plane.update(bytes(plane.buffer_size))
    return frame


def _resample_frames(input_frames: Iterator[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    # Concatenated recordings may change their sample rate or channel count mid-stream.
    for _, frames in groupby(input_frames, lambda frame: (frame.sample_rate, len(frame.planes))):
        resampler, fifo = av.AudioResampler("flt", "mono", SAMPLE_RATE), av.AudioFifo()
        for frame in frames:
            frame.pts = None
            fifo.write(frame)
            # Resample one second at a time: the per-call overhead exceeds the cost of one packet.
            if fifo.samples >= frame.sample_rate:
                yield from resampler.resample(fifo.read())
        if fifo.samples:
            yield from resampler.resample(fifo.read())
        yield from resampler.resample(None)


def _decode_blocks(container: InputContainer) -> list[Samples]:
    """Return consecutive blocks of resampled audio, or an empty list if resampling fails."""
    blocks, sample_count = [], 0
    try:
        for frame in _resample_frames(_decode_frames(container)):
            blocks.append(np.asarray(frame.to_ndarray()[0], np.float32))
            sample_count += frame.samples
            if sample_count > (MAX_DURATION_SECONDS + 1) * SAMPLE_RATE:
                raise Rejection("too_long", _TOO_LONG_MESSAGE)
    except av.FFmpegError, ValueError:
        return []
    return blocks


def encode_audio(
    samples: Samples,
    *,
    container: str = "ogg",
    codec: str = "libopus",
    rate: int = SAMPLE_RATE,
    bit_rate: int = 32_000,
) -> bytes:
    """Encode `samples`, clipped to [-1, 1], as a file with the sample rate `rate`.

    The default is an Ogg/Opus voice note. `container="wav", codec="pcm_s16le"` gives 16-bit PCM.
    """
    buffer = io.BytesIO()
    with av.open(buffer, "w", format=container) as output:
        stream = output.add_stream(codec, rate=rate, layout="mono")
        assert isinstance(stream, av.AudioStream)
        stream.codec_context.bit_rate = bit_rate
        frame = av.AudioFrame.from_ndarray(np.clip(samples, -1, 1).astype(np.float32)[None], "flt", "mono")
        frame.sample_rate, frame.pts = SAMPLE_RATE, 0
        output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return buffer.getvalue()
