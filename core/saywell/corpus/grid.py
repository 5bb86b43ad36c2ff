"""Reader for the GRID audio-visual corpus: native British speakers, with transcripts but no scores."""

from pathlib import Path

from saywell.corpus.utterance import Utterance


def read_grid(root: Path) -> list[Utterance]:
    """Read the videos listed in `root/transcripts.tsv`. The speaker id is the video's directory name."""
    lines = (root / "transcripts.tsv").read_text(encoding="utf-8").splitlines()
    rows = [(Path(name), text) for name, text in (line.split("\t") for line in lines)]
    return [Utterance(path.stem, path.parent.name, root / path, text) for path, text in rows]
