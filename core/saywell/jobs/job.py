"""The scoring job. It takes plain values and returns JSON, so it runs in a thread, a process or on another machine."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from saywell.audio import encode_audio
from saywell.engine import Engine
from saywell.errors import SaywellError
from saywell.settings import get_cache_directory
from saywell.settings.detection import Strictness
from saywell.text.script import Accent
from saywell.utils.files import atomic_write

log = logging.getLogger(__name__)

_WARM_UP_TEXT = "I think this is good."


class Job(NamedTuple):
    #: The encoded recording.
    audio: bytes
    #: None for free speech.
    text: str | None
    accent: Accent | None = None
    #: A teacher's encoded model recording of `text`.
    reference: bytes | None = None
    strictness: Strictness | None = None
    first_language: str | None = None
    contrasts: Sequence[str] = ()
    #: Free speech only: the question that was asked, and a corrected transcript that replaces recognition.
    question: str | None = None
    transcript: str | None = None


def run_job(engine: Engine, job: Job) -> str:
    """Assess `job` and return the `Assessment` as JSON."""
    return engine.assess(**job._asdict()).to_json()


def warm_up_engine(engine: Engine) -> None:
    """Load the models by assessing a sentence. Raises `SaywellError` if scoring cannot work."""
    engine.load_models()
    # Only real speech reaches every model. The audio is cached so that workers need not load a voice.
    audio_path = get_cache_directory() / "warm-up.ogg"
    try:
        if not audio_path.exists():
            audio_path.parent.mkdir(parents=True, exist_ok=True)
            audio = encode_audio(engine.speak(_WARM_UP_TEXT))
            with atomic_write(audio_path) as file:
                file.write(audio)
    except (SaywellError, OSError) as error:  # Scoring needs neither the voice nor the cached file.
        log.warning("Could not preload all the models: %s", error)
        return
    engine.assess(audio_path, _WARM_UP_TEXT)
