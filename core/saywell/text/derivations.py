"""Pronounces compounds ("flashcard") and regular derivations ("rewatch", "phoneless") from their known parts."""

import re
from collections.abc import Callable, Iterator, Sequence

from saywell.text.inflections import DERIVATIONAL_SUFFIX_PHONES, append_suffix, generate_stem_candidates
from saywell.text.script import Accent, Pronunciation
from saywell.text.word_classes import is_common_word

type _Finder = Callable[[str], Sequence[Pronunciation]]

#: Each prefix's American and, after a comma, British phones. The stem keeps its primary stress.
_PREFIX_PHONES = {
    "un": "AH0 N", "re": "R IY2", "pre": "P R IY2", "mis": "M IH2 S", "dis": "D IH0 S", "de": "D IY2",
    "non": "N AA2 N", "co": "K OW2", "sub": "S AH2 B", "over": "OW2 V ER0, OW2 V AH0",
    "under": "AH2 N D ER0, AH2 N D AH0", "inter": "IH2 N T ER0, IH2 N T AH0", "super": "S UW2 P ER0, S UW2 P AH0",
    "anti": "AE2 N T IY0", "multi": "M AH2 L T IY0", "semi": "S EH2 M IY0", "micro": "M AY2 K R OW0",
    "mini": "M IH2 N IY0", "eco": "IY2 K OW0", "bio": "B AY2 OW0", "cyber": "S AY2 B ER0, S AY2 B AH0",
}  # fmt: skip
_ACCENTS: tuple[Accent, ...] = ("us", "uk")
_MAX_WORD_LENGTH = 24
_MIN_RARE_PART_LENGTH = 6
#: Pronunciations of each part that are combined.
_MAX_PART_FORMS = 3


def pronounce_derived_word(word: str, find: _Finder, *, may_be_name: bool) -> list[Pronunciation]:
    """Return the pronunciations of `word` built from parts that `find` knows, or none.

    Dictionaries list many names and fragments, so a short part must also be a common word. If `may_be_name`, the parts
    must be longer too: "Minjun" is not a compound.
    """
    if not word.isalpha() or len(word) > _MAX_WORD_LENGTH:
        return []
    min_length = 4 if may_be_name else 3

    def find_part(part: str) -> Sequence[Pronunciation]:
        stems = (part, *(stem for stem, _ in generate_stem_candidates(part)))
        is_word = any(len(stem) >= min_length and is_common_word(stem) for stem in stems)
        return find(part) if is_word or (len(part) >= _MIN_RARE_PART_LENGTH and not may_be_name) else ()

    for analyze in (_pronounce_suffixed_word, _pronounce_prefixed_word, _pronounce_compound):
        if pronunciations := list(analyze(word, find_part)):
            return pronunciations
    return []


def _pronounce_suffixed_word(word: str, find: _Finder) -> Iterator[Pronunciation]:
    for stem, suffix in generate_stem_candidates(word, tuple(DERIVATIONAL_SUFFIX_PHONES)):
        if stems := find(stem) or list(_pronounce_prefixed_word(stem, find)):
            for accent in _ACCENTS:
                for phones in _select_forms(stems, accent):
                    yield Pronunciation(
                        append_suffix(stem, phones, suffix, british=accent == "uk"), accent=accent
                    )
            return


def _pronounce_prefixed_word(word: str, find: _Finder) -> Iterator[Pronunciation]:
    for prefix, forms in _PREFIX_PHONES.items():
        stem = word.removeprefix(prefix)
        if stem != word and len(stem) > 3 and (stems := find(stem)):
            for accent, form in zip(_ACCENTS, (forms.split(", ") * 2)[:2], strict=True):
                for phones in _select_forms(stems, accent):
                    yield Pronunciation((*form.split(), *phones), accent=accent)
            return


def _pronounce_compound(word: str, find: _Finder) -> Iterator[Pronunciation]:
    """Use the most even split. The first part carries the primary stress."""
    if len(word) < 7:
        return
    # "bookshelf" is not "books" + "helf", so a split after a plural is tried last.
    for index in sorted(range(3, len(word) - 2), key=lambda i: (word[i - 1] == "s", abs(2 * i - len(word)))):
        if (heads := find(word[:index])) and (tails := find(word[index:])):
            for accent in _ACCENTS:
                for head in _select_forms(heads, accent):
                    for tail in _select_forms(tails, accent):
                        demoted = [re.sub("1$", "2", phone) for phone in tail]
                        # Two identical consonants at the join are one long consonant.
                        yield Pronunciation((*head, *demoted[head[-1] == tail[0] :]), accent=accent)
            return


def _select_forms(pronunciations: Sequence[Pronunciation], accent: Accent) -> list[tuple[str, ...]]:
    forms = [form.phones for form in pronunciations if form.accent in (accent, "any") and not form.weak]
    return forms[:_MAX_PART_FORMS]
