"""Removes video streams from recordings, so that no image of a face is retained."""

import contextlib
import io

import av
from av.container import InputContainer

from saywell.audio import decode_audio, encode_audio, open_media
from saywell.errors import Rejection

#: The conventional container of each audio codec. Other codecs are muxed into Matroska.
_CONTAINERS_BY_CODEC = {"aac": "mp4", "opus": "webm", "vorbis": "webm", "amr_nb": "mov", "amr_wb": "mov"}


def strip_video(data: bytes) -> bytes:
    """Return the audio stream of a video file, remuxed losslessly, or `b""` if it has none.

    If `data` has no video stream other than cover art, the same object is returned.
    """
    try:
        source = open_media(data)
    except Rejection:
        # An MP4 that is truncated before its index cannot be opened, but it still contains its frames.
        return b"" if data[4:8] == b"ftyp" else data
    with source:
        if all(stream.disposition & stream.disposition.attached_pic for stream in source.streams.video):
            return data
        if not source.streams.audio:
            return b""
        with contextlib.suppress(av.FFmpegError, ValueError):
            return _remux_audio(source)
    # The packets are corrupt or out of order. Re-encode the decodable audio so that it is not lost.
    try:
        return encode_audio(decode_audio(data).samples, container="flac", codec="flac")
    except Rejection:
        return b""


def _remux_audio(source: InputContainer) -> bytes:
    input_stream, buffer = source.streams.audio[0], io.BytesIO()
    if not input_stream.codec_context:
        raise ValueError("the audio stream has no decoder")
    container = _CONTAINERS_BY_CODEC.get(input_stream.codec_context.codec.canonical_name, "matroska")
    with av.open(buffer, "w", container) as output:
        output_stream = output.add_stream_from_template(input_stream)
        for packet in source.demux(input_stream):
            if packet.size:
                packet.stream = output_stream
                output.mux(packet)
    return buffer.getvalue()
