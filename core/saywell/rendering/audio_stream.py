"""Incremental audio encoding, for playback that starts before all samples exist."""

from collections.abc import Iterable, Iterator

import av
import numpy as np

from saywell.audio import SAMPLE_RATE, Samples
from saywell.rendering.audio_clips import AudioFormat

_CODECS_AND_BIT_RATES = {"ogg": ("libopus", 32_000), "mp3": ("libmp3lame", 48_000)}


class _UnseekableSink:
    """Has no `seek`, so that the muxer never rewrites a header that has been sent."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def write(self, data: bytes) -> None:
        self._chunks.append(data)

    def drain_bytes(self) -> bytes:
        chunks, self._chunks = self._chunks, []
        return b"".join(chunks)


def encode_stream(blocks: Iterable[Samples], format: AudioFormat) -> Iterator[bytes]:
    """Yield one file in chunks: one for each of `blocks`, which is consumed lazily, and a trailer."""
    sink, (codec, bit_rate) = _UnseekableSink(), _CODECS_AND_BIT_RATES[format]
    # `bitexact` makes the output deterministic, which range requests across two responses rely on.
    options = {"fflags": "+bitexact", "flush_packets": "1"}
    with av.open(sink, "w", format=format, container_options=options) as output:
        stream = output.add_stream(codec, rate=SAMPLE_RATE, layout="mono")
        assert isinstance(stream, av.AudioStream)
        stream.codec_context.bit_rate = bit_rate
        sample_count = 0
        for samples in blocks:
            frame = av.AudioFrame.from_ndarray(np.clip(samples, -1, 1)[None], "flt", "mono")
            frame.sample_rate, frame.pts = SAMPLE_RATE, sample_count
            sample_count += len(samples)
            output.mux(stream.encode(frame))
            yield sink.drain_bytes()
        output.mux(stream.encode(None))
    yield sink.drain_bytes()
