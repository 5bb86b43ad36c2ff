"""Reader for corpora in the LibriSpeech layout: native speakers, with transcripts but no scores."""

from pathlib import Path

from saywell.corpus.utterance import Utterance
from saywell.errors import SaywellError


def read_librispeech(root: Path, split: str) -> list[Utterance]:
    """Read the `train` or `test` split. Every fifth speaker, in order of numeric id, is in `test`."""
    speaker_directories = sorted(
        (path for path in root.glob("*") if path.name.isdigit()), key=lambda path: int(path.name)
    )
    utterances = []
    for rank, speaker_directory in enumerate(speaker_directories, start=1):
        if (rank % 5 == 0) != (split == "test"):
            continue
        for transcript_path in sorted(speaker_directory.glob("*/*.trans.txt")):
            audio_paths = {path.stem: path for path in transcript_path.parent.iterdir()}
            for line in transcript_path.read_text(encoding="utf-8").splitlines():
                utterance_id, text = line.split(maxsplit=1)
                utterances.append(
                    Utterance(utterance_id, speaker_directory.name, audio_paths[utterance_id], text.lower())
                )
    if not utterances:
        raise SaywellError(f"{root} has no {split} speakers in the layout of LibriSpeech.")
    return utterances
