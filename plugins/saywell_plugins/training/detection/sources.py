"""The native corpora, noises and rooms that the detection models learn from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from saywell.audio import Samples
from saywell.corpus.augmentation import apply_recorded_channel
from saywell.corpus.transcripts import read_common_voice, read_speaker_accents, read_speech_commands
from saywell.corpus.utterance import Utterance
from saywell.engine.training import TrainingJob
from saywell.errors import SaywellError
from saywell.text.script import Accent

#: The self-declared accents that a lexicon describes. Others would be labelled with phones that they do not say.
_LEXICON_ACCENTS: dict[str, Accent] = {"us": "us", "canada": "us", "england": "any"}
_SUBDIRECTORIES = ("common_voice", "speech_commands", "noise", "room_responses")
_MAX_RESPONSE_SAMPLES = 12_000


@dataclass(frozen=True)
class NativeSources:
    """Training speakers only."""

    #: Common Voice sentences for the recogniser, each with the accent to align it in.
    recognizer_sentences: Sequence[tuple[Utterance, Accent]]
    #: Those of every fourth speaker, in any accent, which the recogniser never hears.
    calibration_sentences: Sequence[Utterance]
    #: Speech Commands. It has 30 different words, which the recogniser would memorise.
    isolated_words: Sequence[Utterance]

    @classmethod
    def load(cls, job: TrainingJob) -> NativeSources:
        root = _get_data_directory(job)
        sentences, accents = (
            read_common_voice(root / "common_voice", "train"),
            read_speaker_accents(root / "common_voice"),
        )
        calibration_speakers = set(sorted({sentence.speaker for sentence in sentences})[::4])
        return cls(
            [
                (sentence, _LEXICON_ACCENTS[accents[sentence.speaker]])
                for sentence in sentences
                if sentence.speaker not in calibration_speakers
                and accents[sentence.speaker] in _LEXICON_ACCENTS
            ],
            [sentence for sentence in sentences if sentence.speaker in calibration_speakers],
            read_speech_commands(root / "speech_commands", "train"),
        )


def load_channel(job: TrainingJob) -> Callable[[Samples, np.random.Generator], Samples]:
    """Return `apply_recorded_channel`, bound to the job's noises, rooms and background voices."""
    root = _get_data_directory(job)

    def load_all(paths: Sequence[Path]) -> list[Samples]:
        return [job.engine.load_recording(path).samples for path in paths]

    noises = load_all(sorted((root / "noise").glob("*/*")))
    voices = load_all([utterance.path for utterance in job.natives[::30]])
    responses = [
        response[np.abs(response).argmax() :][:_MAX_RESPONSE_SAMPLES]
        for response in load_all(sorted((root / "room_responses").glob("*.wav")))
    ]
    return lambda samples, rng: apply_recorded_channel(samples, noises, responses, voices, rng)


def _get_data_directory(job: TrainingJob) -> Path:
    if not job.data or not job.natives or not all((job.data / name).is_dir() for name in _SUBDIRECTORIES):
        raise SaywellError(f"it needs --data, with librispeech, {', '.join(_SUBDIRECTORIES)} in it")
    return job.data
