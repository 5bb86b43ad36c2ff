"""Turns a recogniser's words into the text to assess, and decides which of them are uncertain."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from saywell.components import RecognizedWord
from saywell.errors import build_no_speech_rejection
from saywell.text.parse import LexiconLookup
from saywell.text.phones import CONFUSIONS, strip_stress
from saywell.text.script import Script

#: A word with a lower probability, including that of its homophones, is uncertain.
MIN_CONFIDENCE = 0.7
#: A word is also uncertain if it is a usual mispronunciation of an alternative with at least this probability.
MIN_CONFUSABLE_PROBABILITY = 0.05
_MAX_ALTERNATIVES = 3

_WORD = re.compile(r"\w+(?:'\w+)*")
#: These mark overrides, stage directions and speaker labels in a text. In a transcript, every word was spoken.
_MARKUP = re.compile(r"[][(){}_*/]|:$")

type _PhoneSequences = set[tuple[str, ...]]
#: The alternatives of each uncertain word, by its index in `Script.words`.
type Doubts = dict[int, tuple[str, ...]]


class _ResolvedWord(NamedTuple):
    text: str
    #: None if the word is certain.
    alternatives: tuple[str, ...] | None


@dataclass(frozen=True)
class Transcript:
    words: Sequence[_ResolvedWord]

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    def find_doubts(self, script: Script) -> Doubts:
        """Map the uncertain words onto `script`, a parse of `text` that may split or join them."""
        word_by_offset = [word for word in self.words for _ in range(len(word.text) + 1)]
        return {
            index: alternatives
            for index, word in enumerate(script.words)
            if (alternatives := word_by_offset[word.span[0]].alternatives) is not None
        }


def build_transcript(words: Sequence[RecognizedWord], question: str, lookup: LexiconLookup) -> Transcript:
    """Resolve each word against its alternatives and the `question`. Raises `Rejection` if there is no word."""
    if not any(_WORD.search(word.text) for word in words):
        raise build_no_speech_rejection()
    question_words = set(_WORD.findall(question.lower()))
    return Transcript([_resolve_word(word, question_words, lookup) for word in words])


def _resolve_word(word: RecognizedWord, question_words: set[str], lookup: LexiconLookup) -> _ResolvedWord:
    def list_phone_sequences(spelling: str) -> _PhoneSequences:
        entries = lookup(spelling.lower(), guess=False)
        return {tuple(map(strip_stress, entry.phones)) for entry in entries if not entry.weak}

    text = _MARKUP.sub("", word.text)
    spelling = match[0] if (match := _WORD.search(text)) else ""
    own_phones, confidence = list_phone_sequences(spelling), word.confidence
    alternatives = []
    for alternative, probability in sorted(word.alternatives.items(), key=lambda item: -item[1]):
        phones = list_phone_sequences(alternative)
        if phones & own_phones:
            confidence += probability
        elif phones and (len(alternative) > 1 or alternative in ("a", "I")):  # Not the name of a letter.
            alternatives.append(alternative)
    # These may have been meant, and mispronounced. The question confirms any word that it contains.
    confusable = [
        other
        for other in (*word.likelier_in_context, *alternatives)
        if spelling.lower() not in question_words
        and not (phones := list_phone_sequences(other)) & own_phones
        and any(_is_usual_mispronunciation(*pair) for pair in product(own_phones, phones))
    ]
    # Asked "What do you think?", a speaker who may have said "sink" or "think" meant the latter.
    if meant := next((other for other in confusable if other.lower() in question_words), None):
        return _ResolvedWord(text.replace(spelling, meant, 1), None)
    plausible = [
        other
        for other in confusable
        if other in word.likelier_in_context or word.alternatives[other] >= MIN_CONFUSABLE_PROBABILITY
    ]
    if confidence >= MIN_CONFIDENCE and not plausible:
        return _ResolvedWord(text, None)
    return _ResolvedWord(text, tuple(dict.fromkeys([*plausible, *alternatives]))[:_MAX_ALTERNATIVES])


def _is_usual_mispronunciation(spoken: Sequence[str], meant: Sequence[str]) -> bool:
    """Return whether `spoken` is `meant` with exactly one phone replaced by a common confusion."""
    if len(spoken) != len(meant):
        return False
    differences = [pair for pair in zip(spoken, meant, strict=True) if pair[0] != pair[1]]
    return len(differences) == 1 and differences[0][0] in CONFUSIONS[differences[0][1]]
