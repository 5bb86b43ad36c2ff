"""An engine with the `classic` preset, and helpers for testing presets."""

import numpy as np
import pytest

from saywell import Engine, Settings
from saywell.audio import encode_audio


@pytest.fixture(scope="session")
def classic_engine(_own_settings):
    return Engine(Settings(), preset="classic")


def encode_wav(samples):
    return encode_audio(np.asarray(samples, np.float32), container="wav", codec="pcm_s16le")


def list_flagged_phones(assessment):
    """Return (expected, heard) for each phone with an error."""
    return [(phone.phone, phone.heard) for word in assessment.words for phone in word.phones if phone.error]
