"""Loads splits of the GRID corpus with lip tracks and phone labels, both of which are cached on disk."""

import hashlib
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
from tqdm import tqdm

from saywell.audio import Samples, decode_audio
from saywell.corpus.grid import read_grid
from saywell.corpus.utterance import Utterance
from saywell.errors import SaywellError
from saywell.reading import AlignedPhone
from saywell.settings import get_cache_directory
from saywell.utils.files import atomic_write
from saywell_plugins.vision.lip_geometry import LipTrack
from saywell_plugins.vision.tracking import track_video

#: "train" fits the recognisers; "tune" fits the gates and all thresholds; "test" and "others" are for reporting.
Split = Literal["train", "tune", "test", "others"]

_TRAINING_SPEAKER = "s1"
#: Increment this when tracking or labelling changes.
_CACHE_VERSION = 2
#: Each GRID word has one pronunciation. These respellings, then these replacements, restrict PocketSphinx to it.
_RESPELLINGS = {"a": "a.", "z": "zed", "white": "wight"}
_VARIANT_REPLACEMENTS = {"W IH TH": "W IH DH", "Z IY R OW": "Z IH R OW", "AH G EY N": "AH G EH N"}
#: PocketSphinx often extends the first phone over the leading silence, so it is trimmed to this.
_MAX_FIRST_PHONE_SECONDS = 0.18


@dataclass(frozen=True)
class GridClip:
    path: Path
    text: str
    samples: Samples
    track: LipTrack
    phones: list[AlignedPhone]


def load_clips(corpus_directory: Path, split: Split) -> list[GridClip]:
    """Return the clips of `split`, except those on which lip tracking or PocketSphinx alignment fails."""
    if not (corpus_directory / "transcripts.tsv").is_file():
        raise SaywellError(f"{corpus_directory} is not the GRID corpus: it has no transcripts.tsv.")
    utterances = [utterance for utterance in read_grid(corpus_directory) if _assign_split(utterance) == split]
    clips = map(_load_clip, tqdm(utterances, desc=f"Reading GRID ({split})", unit=" clips"))
    return [clip for clip in clips if clip]


def _assign_split(utterance: Utterance) -> Split:
    if utterance.speaker != _TRAINING_SPEAKER:
        return "others"
    bucket = zlib.crc32(utterance.text.encode()) % 100
    return "test" if bucket < 15 else "tune" if bucket < 30 else "train"


def _load_clip(utterance: Utterance) -> GridClip | None:
    video = utterance.path.read_bytes()
    samples = decode_audio(video).samples
    digest = hashlib.sha256(video + utterance.text.encode()).hexdigest()[:20]
    cache_path = get_cache_directory() / f"grid-{_CACHE_VERSION}" / f"{digest}.npz"
    if not cache_path.exists():
        track, phones = track_video(video), _label_phones(samples, utterance.text)
        if track == "missing_extra":
            raise SaywellError("Lip tracking requires the lips extra: pip install 'saywell[lips]'.")
        if not isinstance(track, LipTrack) or not phones:
            return None
        cache_path.parent.mkdir(parents=True, exist_ok=True)
        names, spans = [phone.phone for phone in phones], [(phone.start, phone.end) for phone in phones]
        with atomic_write(cache_path) as file:
            np.savez(file, times=track.times, lips=track.points, names=names, spans=spans)
    with np.load(cache_path) as arrays:
        labels = zip(arrays["names"].tolist(), arrays["spans"].tolist(), strict=True)
        phones = [AlignedPhone(name, None, *span) for name, span in labels]
        track = LipTrack(arrays["times"], arrays["lips"])
    phones[0] = replace(phones[0], start=max(phones[0].start, phones[0].end - _MAX_FIRST_PHONE_SECONDS))
    return GridClip(utterance.path, utterance.text, samples, track, phones)


def _label_phones(samples: Samples, text: str) -> list[AlignedPhone]:
    try:
        from saywell_plugins.training.sphinx_alignment import align_with_sphinx
    except ImportError as error:
        raise SaywellError("Labelling GRID requires PocketSphinx: pip install 'saywell[train]'.") from error

    phones = align_with_sphinx(samples, " ".join(_RESPELLINGS.get(word, word) for word in text.split()))
    transcription = " ".join(phone.phone for phone in phones)
    for variant, canonical in _VARIANT_REPLACEMENTS.items():
        transcription = transcription.replace(variant, canonical)
    return [
        AlignedPhone(name, None, phone.start, phone.end)
        for name, phone in zip(transcription.split(), phones, strict=True)
    ]
