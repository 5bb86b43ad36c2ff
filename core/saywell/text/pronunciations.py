"""Converts readings to pronunciations through the lexicons, and adds connected-speech variants."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, chain, zip_longest
from typing import Literal, NamedTuple, Protocol

from saywell.text.derivations import pronounce_derived_word
from saywell.text.inflections import append_suffix, generate_american_spellings, generate_stem_candidates
from saywell.text.phones import VOWELS, strip_stress
from saywell.text.script import Accent, Pronunciation
from saywell.text.verbalization import spell_letters

MAX_PRONUNCIATIONS = 24

#: How the start of a word affects the end of the previous one. The empty string means no effect.
Onset = Literal["", "vowel", "consonant", "you"]

_ACCENTS: tuple[Accent, ...] = ("us", "uk")
# Phones after which a final stop may be elided: "last night", "old man". Native speakers also elide -ed like
# this, but it is a common learner error, so it is not accepted.
_ELISION_CONTEXTS = {"T": ("S", "F", "K", "P"), "D": ("N", "L")}
# Final clusters that reduce to a single long S: "costs three", "asks for".
_REDUCIBLE_CLUSTERS = (("S", "T", "S"), ("S", "K", "S"))
_TWO_VOWELS = re.compile("[AEIOU].* [AEIOU]")


class LexiconLookup(Protocol):
    """Looks up a lowercase word in the dictionaries or, if `guess` is true, in the predictive lexicons."""

    def __call__(self, word: str, *, guess: bool) -> Sequence[Pronunciation]: ...


class _WordEntry(NamedTuple):
    pronunciations: list[Pronunciation]
    is_guessed: bool


class WordPronouncer:
    """Computes one written word's pronunciations in each accent from its readings.

    The case of `written_form` shows whether the word may be a proper name or an initialism.
    """

    def __init__(self, readings: Iterable[str], lookup: LexiconLookup, *, written_form: str = "") -> None:
        self._may_be_name = written_form.istitle()
        self._lookup = lookup
        self._cache: dict[str, _WordEntry] = {}
        readings = [reading for reading in dict.fromkeys(readings) if reading]
        if (
            written_form.isupper()
            and readings[0].removesuffix("'s").isalpha()
            and len(readings[0].removesuffix("'s")) <= 6
            and self._get_entry(readings[0]).is_guessed
        ):
            stem, clitic, _ = readings[0].partition("'s")
            readings.append(spell_letters(stem) + clitic)  # A short unknown word may be an initialism.
        phrases = [[self._get_entry(word) for word in self._split_reading(reading)] for reading in readings]
        phrases = [phrase for phrase in phrases if all(entry.pronunciations for entry in phrase)]
        #: The most likely reading contains an out-of-vocabulary word.
        self.is_guessed = bool(phrases) and any(entry.is_guessed for entry in phrases[0])
        self.by_accent = {
            accent: interleave_lists(_pronounce_phrase(phrase, accent) for phrase in phrases)
            for accent in _ACCENTS
        }

    def _split_reading(self, reading: str) -> Iterator[str]:
        """Yield the words of `reading`, splitting unknown compounds and spelling unknown vowelless words."""
        for word in reading.split():
            if "-" in word and not self.find_with_inflections(word):
                # A single letter is read by its name, except for the article in "once-a-day".
                letter_pattern = "^a(?=-)|(?<![^-])[b-z](?![^-])"
                yield from re.sub(letter_pattern, lambda match: match[0].upper(), word).split("-")
            elif re.fullmatch("[b-df-hj-np-tv-xz]{2,}(?:'s)?", word) and not self.find_with_inflections(word):
                stem, clitic, _ = word.partition("'s")
                yield from (spell_letters(stem) + clitic).split()
            else:
                yield word

    def _get_entry(self, word: str) -> _WordEntry:
        if word not in self._cache:
            # Dictionaries list the name of a letter with a period: "b."
            key = f"{word[0].lower()}.{word[1:]}" if word[0].isupper() else word
            known = self.find_with_inflections(key) or self._find_derived_word(key)
            matches = known or self._lookup(key, guess=True)
            spoken = word.lower()
            pronunciations = [
                match if match.spoken == spoken else replace(match, spoken=spoken) for match in matches
            ]
            self._cache[word] = _WordEntry(pronunciations, is_guessed=not known)
        return self._cache[word]

    def find_with_inflections(self, word: str) -> Sequence[Pronunciation]:
        """Look up `word` in the dictionaries, or derive its pronunciations from a stem that they list."""
        if matches := self._find_with_respellings(word):
            return matches
        if word.endswith("in'"):
            matches = self._find_with_respellings(f"{word[:-1]}g")
            return [*(replace(match, phones=(*match.phones[:-1], "N")) for match in matches), *matches]
        for stem, suffix in generate_stem_candidates(word):
            is_clitic = suffix[0] == "'"
            if self._may_be_name and suffix != "s" and not is_clitic:
                continue  # "Yiming" is not an inflection of a verb "yim".
            if is_clitic and "'" not in stem:
                matches = self.find_with_inflections(stem)
            else:
                matches = self._find_with_respellings(stem)
            if matches:
                return [
                    replace(
                        match,
                        phones=append_suffix(stem, match.phones, suffix, british=accent == "uk"),
                        accent=accent,
                    )
                    for accent in _ACCENTS
                    for match in matches
                    if match.accent in (accent, "any") and not match.weak
                ]
        return ()

    def _find_derived_word(self, word: str) -> Sequence[Pronunciation]:
        return pronounce_derived_word(word, self.find_with_inflections, may_be_name=self._may_be_name)

    def _find_with_respellings(self, word: str) -> Sequence[Pronunciation]:
        for spelling in chain([word], generate_american_spellings(word)):
            if matches := self._lookup(spelling, guess=False):
                return matches
        return ()


def is_known_word(word: str, lookup: LexiconLookup) -> bool:
    """Return whether the dictionaries list the lowercase `word`, or a word of which it is a regular form."""
    return bool(WordPronouncer((), lookup).find_with_inflections(word))


def apply_connected_speech(
    pronunciations: list[Pronunciation], word: str, next_onset: Onset
) -> list[Pronunciation]:
    """Add the elided and coalesced variants that `next_onset` allows. Before a vowel, rank DH IY first for "the"."""
    if word == "the" and next_onset == "vowel":
        return sorted(pronunciations, key=lambda candidate: strip_stress(candidate.phones[-1]) != "IY")
    variants = []
    has_ed_suffix = word.endswith("ed") and word != "used"  # "used to" has a single t.
    for pronunciation in pronunciations[:2]:
        *leading, last = pronunciation.phones
        if next_onset == "consonant" and pronunciation.phones[-3:] in _REDUCIBLE_CLUSTERS:
            variants.append(replace(pronunciation, phones=pronunciation.phones[:-2], weak=True))
        if last not in ("T", "D") or not leading:
            continue
        if next_onset == "you":
            variants.append(
                replace(pronunciation, phones=(*leading, "CH" if last == "T" else "JH"), weak=True)
            )
        elif next_onset == "consonant" and leading[-1] in _ELISION_CONTEXTS[last] and not has_ed_suffix:
            variants.append(replace(pronunciation, phones=tuple(leading), weak=True))
    return pronunciations + variants


def classify_onset(word: str, pronunciation: Pronunciation) -> Onset:
    if word in ("you", "your", "you're", "yourself"):
        return "you"
    first_phone = strip_stress(pronunciation.phones[0])
    return "vowel" if first_phone in VOWELS else "" if first_phone in ("HH", "W", "Y", "R") else "consonant"


def merge_accents(by_accent: dict[Accent, list[Pronunciation]], accent: Accent) -> tuple[Pronunciation, ...]:
    """Return the distinct pronunciations that `accent` allows. Those common to both accents are tagged "any"."""
    keyed = {name: [(_get_contrast_key(form), form) for form in group] for name, group in by_accent.items()}
    shared_keys = set.intersection(*[{key for key, _ in group} for group in keyed.values()])
    distinct: dict[str, Pronunciation] = {}
    for key, form in keyed.get(accent) or interleave_lists(keyed.values()):
        if key not in distinct:
            distinct[key] = _set_accent(form, "any") if key in shared_keys else form
    return tuple(distinct.values())[:MAX_PRONUNCIATIONS]


def interleave_lists[T](lists: Iterable[list[T]]) -> list[T]:
    """Return the first item of each list, then the second of each, and so on. Items must not be None."""
    return [item for item in chain.from_iterable(zip_longest(*lists)) if item is not None]


def _set_accent(form: Pronunciation, accent: Accent) -> Pronunciation:
    """Return `form` with `accent`. This is on the hot path, where `dataclasses.replace` is too slow."""
    if form.accent == accent:
        return form
    return Pronunciation(form.phones, form.spoken, form.breaks, accent, form.weak)


def _get_contrast_key(pronunciation: Pronunciation) -> str:
    """Return what an assessment can distinguish: the phones and, in a polysyllable, the primary stress."""
    key = " ".join(pronunciation.phones).replace("0", "").replace("2", "")
    return key if _TWO_VOWELS.search(key) else key.replace("1", "")


def _pronounce_phrase(entries: list[_WordEntry], accent: Accent) -> list[Pronunciation]:
    """Return one reading's pronunciations: all citation forms, all weak forms, then one word varied at a time."""
    # A word that is listed in the other accent only falls back to that accent.
    alternatives = [
        [candidate for candidate in candidates if candidate.accent in (accent, "any")] or candidates
        for candidates, _ in entries
    ]
    if len(alternatives) == 1:
        return [_set_accent(form, accent) for form in alternatives[0]]
    citation_forms = [forms[0] for forms in alternatives]
    weak_forms = [next((form for form in forms if form.weak), forms[0]) for forms in alternatives]
    substitutions = interleave_lists(
        [(index, form) for form in forms[1:]] for index, forms in enumerate(alternatives)
    )
    sequences = [citation_forms] if weak_forms == citation_forms else [citation_forms, weak_forms]
    sequences += [
        [*citation_forms[:index], form, *citation_forms[index + 1 :]]
        for index, form in substitutions[:MAX_PRONUNCIATIONS]
    ]
    return [_concatenate_pronunciations(sequence, accent) for sequence in sequences]


def _concatenate_pronunciations(parts: list[Pronunciation], accent: Accent) -> Pronunciation:
    return Pronunciation(
        phones=tuple(phone for part in parts for phone in part.phones),
        spoken=" ".join(part.spoken for part in parts),
        breaks=tuple(accumulate(len(part.phones) for part in parts[:-1])),
        accent=accent,
        weak=any(part.weak for part in parts),
    )
