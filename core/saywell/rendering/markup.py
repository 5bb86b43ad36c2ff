"""Annotates an assessed text for display in HTML or in an image."""

from typing import NamedTuple

from saywell.feedback.word_states import MIN_GOOD_SCORE, DisplayState, classify_word, classify_words
from saywell.results import Assessment, PhoneResult, WordResult
from saywell.text.overrides import strip_overrides

#: A text with more words is displayed without its phones.
MAX_DETAILED_WORDS = 24
_MIN_GOOD_MASTERY = 85


class AnnotatedWord(NamedTuple):
    word_index: int
    word: WordResult
    state: DisplayState
    #: The punctuation attached to the start and the end of the word.
    prefix: str
    suffix: str
    #: The text between `suffix` and the next word's `prefix`.
    separator: str


def classify_phone(word: WordResult, phone: PhoneResult) -> DisplayState:
    if word.guessed or word.uncertain or word.error == "omitted":
        return classify_word(word)
    return "wrong" if phone.error else "fair" if phone.score < MIN_GOOD_SCORE else "good"


def classify_mastery(mastery: float) -> DisplayState:
    return "good" if mastery >= _MIN_GOOD_MASTERY else "fair" if mastery >= MIN_GOOD_SCORE else "wrong"


def format_phone_label(word: WordResult, phone: PhoneResult) -> str:
    """Return the phone's IPA symbol, with an error indicator that does not depend on color: `θ→s`."""
    state = classify_phone(word, phone)
    if state == "wrong":
        return f"{phone.ipa}→{phone.heard_ipa or ('∅' if phone.error == 'omitted' else '?')}"
    return f"{phone.ipa}?" if state == "fair" else phone.ipa


def annotate_words(assessment: Assessment) -> list[AnnotatedWord]:
    """Return each word with its display state and its surrounding text, without pronunciation overrides."""
    text, words = assessment.text or "", assessment.words
    prefix = text[: words[0].span[0]].lstrip() if words else ""
    annotated = []
    for index, (word, state) in enumerate(zip(words, classify_words(assessment), strict=True)):
        is_last = index == len(words) - 1
        gap = strip_overrides(text[word.span[1] : None if is_last else words[index + 1].span[0]])
        spaces = [offset for offset, character in enumerate(gap) if character.isspace()]
        start, end = (spaces[0], spaces[-1] + 1) if spaces and not is_last else (len(gap),) * 2
        annotated.append(AnnotatedWord(index, word, state, prefix, gap[:start].rstrip(), gap[start:end]))
        prefix = gap[end:]
    return annotated
