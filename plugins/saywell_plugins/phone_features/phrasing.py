"""Prosodic structure of an alignment: phrases, stressed syllables and articulation rate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from saywell.reading import AlignedPhone, AlignedWord, Alignment
from saywell.text.phones import VOWELS
from saywell.text.script import Boundary

_FUNCTION_WORDS = """
a am an and are as at be been but by can could did do does for from had has have he he'd he's her him his
i i'd i'll i'm i've if in into is it it's its me must my of on or our shall she she's should so some than
that the their them there they to us was we we'll we're were will with would you you're your
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
#: A question that contains one of these is not a yes-no question, so it need not rise.
_QUESTION_WORDS = frozenset({"what", "when", "where", "which", "who", "whom", "whose", "why", "how", "or"})
#: A question tag, as in "isn't it?", ends in one of these. It may rise or fall.
_TAG_SUBJECTS = frozenset({"i", "you", "he", "she", "it", "we", "they", "there", "not"})
#: Fewer words may be items of a drill or a list, to which a sentence's pauses and fall do not apply.
MIN_SENTENCE_WORDS = 3

type Tune = Literal["rise", "fall"]


@dataclass(frozen=True)
class Phrase:
    #: Spoken words only.
    words: tuple[AlignedWord, ...]
    #: The index in the script of each of `words`.
    word_indices: tuple[int, ...]
    ending: Boundary
    #: The final pitch movement that the text requires, if it requires one.
    tune: Tune | None = None


def split_phrases(alignment: Alignment) -> Iterator[Phrase]:
    """Split the spoken words at punctuation, at optional tokens and at the end of the script.

    A phrase whose last word was omitted ends in ","; a script without final punctuation ends in ".".
    """
    words, sentence_start = alignment.words, 0
    word_indices: list[int] = []
    for index, word in enumerate(words):
        boundary, is_last = word.word.boundary, index == len(words) - 1
        if word.phones:
            word_indices.append(index)
        if word_indices and (boundary or is_last or word.word.optional):
            is_complete = word.phones or word.word.optional
            ending = (boundary or ("." if is_last else ",")) if is_complete else ","
            tune = _infer_tune(words[sentence_start : index + 1]) if ending == boundary != "," else None
            yield Phrase(tuple(words[i] for i in word_indices), tuple(word_indices), ending, tune)
            word_indices = []
        if boundary in (".", "?"):
            sentence_start = index + 1


def _infer_tune(sentence: Sequence[AlignedWord]) -> Tune | None:
    """Return "fall" for a statement, "rise" for a yes-no question, and None if either is acceptable."""
    words = [word for word in sentence if not word.word.optional]
    if sentence[-1].word.boundary == ".":
        return "fall" if len(words) >= MIN_SENTENCE_WORDS else None
    spellings = [normalise_spelling(word).split("'")[0] for word in words]
    has_tag = any(word.word.boundary for word in words[-4:-2]) and spellings[-1] in _TAG_SUBJECTS
    return None if has_tag or _QUESTION_WORDS.intersection(spellings) else "rise"


def normalise_spelling(word: AlignedWord) -> str:
    """Return the word's text in lower case, with ASCII apostrophes."""
    return word.word.text.lower().replace("’", "'")


def find_syllable_nuclei(word: AlignedWord) -> list[tuple[AlignedPhone, bool]]:
    """Return (vowel, is stressed) for each syllable. Function words are unstressed.

    The stress digit of a monosyllable is ignored, because corpora annotate it inconsistently.
    """
    vowels = [phone for phone in word.phones if phone.phone in VOWELS]
    is_content_word = normalise_spelling(word) not in FUNCTION_WORDS
    return [(vowel, is_content_word and (len(vowels) == 1 or vowel.stress == 1)) for vowel in vowels]


def compute_articulation_rate(alignment: Alignment) -> float:
    """Return phones per second, excluding pauses."""
    return len(alignment.phones) / sum(phone.end - phone.start for phone in alignment.phones)
