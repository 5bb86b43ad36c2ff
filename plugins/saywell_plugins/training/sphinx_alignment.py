"""Forced alignment with PocketSphinx, which provides the labels that bootstrap our own acoustic models."""

import threading

import numpy as np
from pocketsphinx import Decoder

from saywell.audio import Samples
from saywell.reading import AlignedPhone
from saywell.text.phones import INDEX

_thread_state = threading.local()


def align_with_sphinx(samples: Samples, text: str) -> list[AlignedPhone]:
    """Return the phones of `text` without stress, or an empty list if PocketSphinx cannot align it."""
    if not hasattr(_thread_state, "decoder"):
        _thread_state.decoder = Decoder(lm=None, bestpath=False, loglevel="FATAL")
    decoder = _thread_state.decoder
    pcm = (np.clip(samples, -1, 1) * 32767).astype(np.int16).tobytes()

    def run_decoding_pass() -> None:
        decoder.start_utt()
        decoder.process_raw(pcm, full_utt=True)
        decoder.end_utt()

    try:
        decoder.set_align_text(text.lower())
        run_decoding_pass()  # Words.
        decoder.set_alignment()
        run_decoding_pass()  # Phones.
    except RuntimeError:
        return []
    # PocketSphinx times its 10 ms frames from the start of their 25.6 ms window; 8 ms centres them, like ours.
    return [
        AlignedPhone(
            phone.name, None, phone.start / 100 + 0.008, (phone.start + phone.duration) / 100 + 0.008
        )
        for phone in decoder.get_alignment().phones()
        if phone.name in INDEX
    ]
