"""Reader for corpora in the speechocean762 layout: learners, with expert scores for every phone."""

import json
from pathlib import Path

from saywell.corpus.utterance import MarkedWord, Utterance
from saywell.errors import SaywellError


def read_speechocean(root: Path, split: str) -> list[Utterance]:
    """Read the `train` or `test` split, rescaling phone scores (0-2) and all others (0-10) to 0-100."""
    try:
        labels = json.loads((root / "resource" / "scores.json").read_bytes())
        speakers = _read_kaldi_table(root / split / "utt2spk")
        return [
            Utterance(
                id=utterance_id,
                speaker=speakers[utterance_id],
                path=root / audio_path,
                text=labels[utterance_id]["text"],
                words=tuple(
                    MarkedWord(
                        text=word["text"],
                        phones=tuple(word["phones"]),
                        marks=tuple(50 * score for score in word["phones-accuracy"]),
                        accuracy=10 * word["accuracy"],
                        stress=10 * word["stress"],
                    )
                    for word in labels[utterance_id]["words"]
                ),
                overall=10 * labels[utterance_id]["total"],
                accuracy=10 * labels[utterance_id]["accuracy"],
                fluency=10 * labels[utterance_id]["fluency"],
                prosody=10 * labels[utterance_id]["prosodic"],
            )
            for utterance_id, audio_path in _read_kaldi_table(root / split / "wav.scp").items()
        ]
    except (OSError, ValueError, KeyError) as error:
        raise SaywellError(f"{root} is not in the layout of speechocean762: {error!r}") from error


def _read_kaldi_table(path: Path) -> dict[str, str]:
    """Read lines of the form "key value"."""
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    return dict(line.strip().split(maxsplit=1) for line in lines if line.strip())
