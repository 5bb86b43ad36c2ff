"""The synthetic input recordings: a word, a five-second sentence and a five-minute passage."""

import itertools
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from saywell import Engine
from saywell.audio import SAMPLE_RATE, encode_audio
from saywell.curriculum.lessons import load_curriculum
from tests.support.deployment import perturb_speed

WORD, SENTENCE, PASSAGE = SIZES = ("Word", "Sentence", "Passage")
SENTENCE_TEXT = "I think the path goes north through the trees and down to the river."
_MISPRONUNCIATIONS = {"think": "think{S IH1 NG K}", "weather": "weather{W EH1 Z ER0}"}
#: The length limit of a Telegram message.
_MAX_PASSAGE_CHARACTERS = 4096


@dataclass(frozen=True)
class Sample:
    #: One of `SIZES`.
    size: str
    text: str
    #: Ogg/Opus.
    audio: bytes
    path: Path


def get_sample_text(size: str) -> str:
    if size != PASSAGE:
        return SENTENCE_TEXT if size == SENTENCE else "weather"
    sentences = [
        lesson.text for level in (3, 2, 1) for lesson in load_curriculum().list_sentences(level=level)
    ]
    prefixes = itertools.accumulate(sentences, lambda prefix, sentence: f"{prefix} {sentence}")
    return [prefix for prefix in prefixes if len(prefix) <= _MAX_PASSAGE_CHARACTERS][-1]


def synthesize_sample(engine: Engine, output_directory: Path, size: str) -> Sample:
    """The speech is slowed, or it would be held as a copy of the model audio. Short samples have one substitution."""
    text = get_sample_text(size)
    if size == PASSAGE:
        speech = engine.speak(text, accent=None, speed=1.0)
        speech = perturb_speed(speech, len(speech) / (300 * SAMPLE_RATE))
    else:
        spoken_text = re.sub(r"\w+", lambda match: _MISPRONUNCIATIONS.get(match[0], match[0]), text)
        speech = perturb_speed(engine.speak(spoken_text), 0.93)
    if size == SENTENCE:
        speech = np.pad(speech, (0, max(5 * SAMPLE_RATE - len(speech), 0)))
    path = output_directory / f"{size.lower()}.ogg"
    path.write_bytes(encode_audio(speech))
    return Sample(size, text, path.read_bytes(), path)
