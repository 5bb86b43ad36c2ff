"""Heteronym disambiguation: ranks or filters a word's pronunciations by its part of speech, tense and collocations."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from saywell.text.heteronym_table import HETERONYMS, Heteronym
from saywell.text.script import Pronunciation, Word
from saywell.text.tagger import CONTEXT_LENGTH, predict_roles
from saywell.text.tokenizer import Token
from saywell.text.word_classes import load_word_classes

#: The odds at which the other reading is no longer accepted.
_SETTLED_ODDS = 25.0
_CERTAIN_ODDS = 1e4
#: Citation forms ("to record") and polite commands, which are rare in the tagger's training corpus.
_BASE_VERB_CONTEXT = re.compile(r"(?:^|, )(?:to @ [,.?]|(?:please|let's) @)")
_FORM_OF_BE_OR_GET = re.compile(
    r"\b(?:am|is|are|was|were|be|been|being|(?:is|are|was|were)n't|\w+'(?:m|re|s)|g[eo]t\w*|bec[ao]m\w+|gr[eo]w\w*)"
    r"(?: (?:not|never|so|very|quite|now|also|often|still|already|just|more|\w+ly|i|you|he|she|it|we|they))* $"
)


class ReadingChoice(NamedTuple):
    #: The likelier reading is the one that `Heteronym.pattern` matches.
    is_marked: bool
    #: The other reading is wrong in this context.
    is_settled: bool


def choose_reading(tokens: Sequence[Token], index: int) -> ReadingChoice | None:
    """Return the reading of `tokens[index]`, or None if it is not a heteronym or stands alone."""
    token = tokens[index]
    word = token.text.lower()
    if not (heteronym := HETERONYMS.get(word)):
        return None
    left = list(islice(_iterate_left_context(tokens, index), CONTEXT_LENGTH))[::-1]
    right = list(islice(_iterate_right_context(tokens, index), CONTEXT_LENGTH))
    stands_alone = left[-1:] in ([], [","]) and right[0] in ",.?"
    if word == "polish" and not token.in_uppercase_context and (token.text == word or left or stands_alone):
        return ReadingChoice(
            is_marked=token.text != word, is_settled=bool(left) and not _is_title_case(tokens, index)
        )
    if stands_alone:
        return None
    if word == "used":
        odds = _compute_used_to_odds(left, right)
    else:
        odds = _compute_odds(heteronym, [*left, word, *right], len(left))
    return ReadingChoice(is_marked=odds > 1, is_settled=not 1 / _SETTLED_ODDS < odds < _SETTLED_ODDS)


def apply_reading_choice(
    word: str, pronunciations: list[Pronunciation], choice: ReadingChoice
) -> list[Pronunciation]:
    """Put the pronunciations of the chosen reading first, and drop the others if the choice is settled."""
    matching = [candidate for candidate in pronunciations if _is_marked(word, candidate) == choice.is_marked]
    if matching and choice.is_settled:
        return matching
    return matching + [candidate for candidate in pronunciations if candidate not in matching]


def group_by_reading(word: Word) -> list[tuple[Pronunciation, ...]]:
    """Group a word's pronunciations by spoken form and sense. Accent and weak variants share a group."""
    groups: dict[tuple[str, bool], list[Pronunciation]] = {}
    for pronunciation in word.pronunciations:
        key = (pronunciation.spoken, _is_marked(word.text.lower(), pronunciation))
        groups.setdefault(key, []).append(pronunciation)
    return [tuple(group) for group in groups.values()]


def _is_marked(word: str, pronunciation: Pronunciation) -> bool:
    return word in HETERONYMS and bool(re.search(HETERONYMS[word].pattern, " ".join(pronunciation.phones)))


def _compute_odds(heteronym: Heteronym, sentence: Sequence[str], index: int) -> float:
    """Return the odds of the marked reading of `sentence[index]`."""
    roles = predict_roles(sentence, index)
    context = " ".join([*sentence[:index], "@", *sentence[index + 1 :]])
    if _BASE_VERB_CONTEXT.search(context):
        roles = {role: float(role == "verb") for role in roles}
    marked, unmarked = (
        sum(roles[role] * weight for role, weight in weights.items()) + 1e-9
        for weights in (heteronym.marked_weights, heteronym.unmarked_weights)
    )
    odds = marked / unmarked
    for pattern, factor in heteronym.collocations:
        if re.search(pattern, context):
            odds *= factor
    return odds


def _compute_used_to_odds(left: Sequence[str], right: Sequence[str]) -> float:
    """Return the odds that "used" means "formerly" or "accustomed" (voiceless), as opposed to "employed"."""
    if right[0] != "to":
        return 1 / _CERTAIN_ODDS
    word_classes, next_word = load_word_classes(), (*right, ".")[1]
    has_pronoun_subject = bool({"i", "you", "he", "she", "we", "they"} & set(left[-2:]))
    if auxiliary := _FORM_OF_BE_OR_GET.search(f"{' '.join(left)} "):
        # "It is used to cut bread", but "I am used to noise" and "She got used to working".
        next_class = word_classes.get(
            next_word, "NN" if next_word[0] in ",.?" or next_word.endswith("ing") else "VB"
        )
        if "VB" not in next_class.split("|") or auxiliary[0].startswith(("g", "bec")):
            return _CERTAIN_ODDS
        if has_pronoun_subject or re.search("^i'm|^you're|^we're|^s?he's", auxiliary[0]):
            return 3
        return 1 / _CERTAIN_ODDS if next_class.startswith("VB") else 1 / 10
    previous_classes = [word_classes.get(word, "")[:2] for word in left[-2:]]
    if has_pronoun_subject:
        return 3 if previous_classes[0] == "NN" else _CERTAIN_ODDS  # "the knife I used to cut it"
    is_reduced_relative = left[-3:-2] in (["a"], ["an"]) or left[-2:-1] in (
        ["a"],
        ["an"],
    )  # "a tool used to cut"
    if is_reduced_relative and next_word != "be":
        return 1 / 3
    return 10 if left[-2:-1] == ["the"] and next_word not in ("be", "live", "have") else _CERTAIN_ODDS


def _is_title_case(tokens: Sequence[Token], index: int) -> bool:
    """Return whether capitals may be those of a heading: "How to Polish Shoes"."""
    return index + 1 < len(tokens) and not tokens[index].boundary and tokens[index + 1].text.istitle()


def _iterate_left_context(tokens: Sequence[Token], index: int) -> Iterator[str]:
    """Yield the words and commas before `tokens[index]` in its sentence, nearest first."""
    for token in reversed(tokens[max(index - 2 * CONTEXT_LENGTH, 0) : index]):
        if token.optional_kind == "marker" or (token.boundary in (".", "?") and _is_context(token)):
            return
        if _is_context(token):
            yield from filter(None, (token.boundary, token.text.lower()))


def _iterate_right_context(tokens: Sequence[Token], index: int) -> Iterator[str]:
    """Yield the words and commas after `tokens[index]` in its sentence, then the final boundary."""
    for offset, token in enumerate(tokens[index : index + 2 * CONTEXT_LENGTH]):
        if _is_context(token) or not offset:
            yield from filter(None, (token.text.lower() if offset else "", token.boundary))
            if token.boundary in (".", "?"):
                return
    yield "."


def _is_context(token: Token) -> bool:
    return token.optional_kind in ("", "gap")
