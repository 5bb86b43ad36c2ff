"""A parsed text: its written words, each with its accepted pronunciations."""

from dataclasses import dataclass, replace
from typing import Literal

Accent = Literal["us", "uk", "any"]
#: The punctuation after a word: none, a comma or the like, the end of a statement, the end of a question.
Boundary = Literal["", ",", ".", "?"]


@dataclass(frozen=True, slots=True)
class Pronunciation:
    #: ARPAbet. Vowels carry a stress digit where it is known.
    phones: tuple[str, ...]
    #: The spoken words, in lowercase: "three fifty" for one reading of "$3.50".
    spoken: str = ""
    #: Indexes into `phones` at which a subsequent spoken word starts. A pause is allowed at each.
    breaks: tuple[int, ...] = ()
    accent: Accent = "any"
    #: A weak or casual form: correct in connected speech, but not the citation form that is taught.
    weak: bool = False


@dataclass(frozen=True, slots=True)
class Word:
    #: As the author wrote it, without surrounding punctuation or `{...}`.
    text: str
    #: Never empty; most likely first.
    pronunciations: tuple[Pronunciation, ...]
    #: The (start, end) character offsets in `Script.text`, including any `{...}` override.
    span: tuple[int, int] = (0, 0)
    boundary: Boundary = ""
    #: The pronunciations come from a `{...}` override.
    fixed: bool = False
    #: Out of vocabulary: the pronunciations are predicted from spelling, so no error is reported for the word.
    guessed: bool = False
    #: Reading it or leaving it out affects no score: a speaker label, a list number, a stage direction.
    optional: bool = False
    #: An optional word for which any few words may be said: a gap (`____`) or a pronunciation note.
    wildcard: bool = False


@dataclass(frozen=True, slots=True)
class Script:
    text: str
    words: tuple[Word, ...]
    #: The accent that the pronunciations were selected for.
    accent: Accent = "any"


def remove_optional_words(script: Script) -> Script:
    """Return `script` with only the words that must be read."""
    return replace(script, words=tuple(word for word in script.words if not word.optional))
