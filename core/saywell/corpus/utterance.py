"""A corpus utterance and its labels. All scores are on a 0-100 scale."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from saywell.text.phones import strip_stress

#: The utterance-level score fields of `Utterance`.
UTTERANCE_SCORE_NAMES = ("overall", "accuracy", "fluency", "prosody")


@dataclass(frozen=True, slots=True)
class MarkedWord:
    text: str
    #: The canonical phones, in ARPAbet.
    phones: tuple[str, ...]
    #: One score per phone.
    marks: tuple[float, ...]
    accuracy: float
    stress: float

    def paired(self, phones: Sequence[str]) -> Iterator[tuple[int, float]]:
        """Yield (index in `phones`, score) for each phone that aligns one-to-one with a labelled phone.

        `phones` may be a different pronunciation variant of this word.
        """
        matcher = SequenceMatcher(None, [*map(strip_stress, phones)], [*map(strip_stress, self.phones)])
        for _, start, stop, label_start, label_stop in matcher.get_opcodes():
            if stop - start == label_stop - label_start:
                yield from zip(range(start, stop), self.marks[label_start:], strict=False)


@dataclass(frozen=True, slots=True)
class Utterance:
    id: str
    speaker: str
    path: Path
    text: str
    #: One per written word; empty if the corpus has no word-level labels.
    words: tuple[MarkedWord, ...] = ()
    overall: float | None = None
    accuracy: float | None = None
    fluency: float | None = None
    prosody: float | None = None
    #: For an isolated word, its minimal-pair partner.
    contrast: str = ""

    @property
    def given_text(self) -> str:
        """The text with the canonical phones as overrides, so that results match the labels one-to-one."""
        if not self.words:
            return self.text
        return " ".join(f"{word.text}{{{' '.join(word.phones)}}}" for word in self.words)

    @property
    def phone_marks(self) -> list[float]:
        return [score for word in self.words for score in word.marks]


def assign_speaker_folds(speakers: Iterable[str], folds: int) -> dict[str, int]:
    """Map each speaker to a cross-validation fold in `range(folds)`, deterministically for a speaker set."""
    return {speaker: rank % folds for rank, speaker in enumerate(sorted(set(speakers)))}
