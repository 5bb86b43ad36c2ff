"""Loads the corpora that the `--data`, `--corpus` and `--natives` options name."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from saywell.corpus.csv_corpus import read_csv_corpus
from saywell.corpus.grid import read_grid
from saywell.corpus.librispeech import read_librispeech
from saywell.corpus.speechocean import read_speechocean
from saywell.corpus.transcripts import read_common_voice, read_rhyme_test
from saywell.corpus.utterance import Utterance


@dataclass(frozen=True)
class Corpora:
    learners: Sequence[Utterance]
    natives: Sequence[Utterance]
    british: Sequence[Utterance]
    #: Natives on their own microphones, from Common Voice.
    crowd: Sequence[Utterance] = ()
    #: Natives' isolated words, from the rhyme test. Empty in the `train` split.
    minimal_pairs: Sequence[Utterance] = ()


def load_corpora(
    split: str,
    *,
    data: Path | None,
    learners: Sequence[Path],
    natives: Path | None,
    out_of: float | None = None,
) -> Corpora:
    """Load the `train` or `test` split of each corpus. CSV corpora and GRID are not split.

    Args:
        data: A directory with any of the subdirectories `speechocean762`, `librispeech`, `grid`,
            `common_voice` and `rhyme_test`.
        learners: CSV files or directories in the speechocean762 layout; they replace the one in `data`.
        natives: A directory in the LibriSpeech layout; it replaces the one in `data`.
        out_of: The maximum score in the CSV files.
    """

    def find_subdirectory(name: str) -> Path | None:
        return data / name if data and (data / name).is_dir() else None

    learner_utterances: list[Utterance] = []
    for path in learners or filter(None, [find_subdirectory("speechocean762")]):
        learner_utterances += (
            read_speechocean(path, split) if path.is_dir() else read_csv_corpus(path, out_of)
        )
    native_directory, grid_directory = natives or find_subdirectory("librispeech"), find_subdirectory("grid")
    crowd_directory, pairs_directory = find_subdirectory("common_voice"), find_subdirectory("rhyme_test")
    return Corpora(
        learners=learner_utterances,
        natives=read_librispeech(native_directory, split) if native_directory else [],
        british=read_grid(grid_directory) if grid_directory else [],
        crowd=read_common_voice(crowd_directory, split) if crowd_directory else [],
        minimal_pairs=read_rhyme_test(pairs_directory) if pairs_directory and split == "test" else [],
    )
