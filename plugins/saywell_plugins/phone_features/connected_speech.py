"""The edits to a word's phones that native speakers make, and that must not be flagged as errors.

Only categorical processes are listed. Gradient ones, such as partial devoicing, are left to the acoustic models,
which have learnt them from native speech.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from saywell.reading import AlignedPhone, AlignedWord
from saywell.text.phones import VOICELESS, VOWELS, strip_stress

#: In a set of realisations, the phone's deletion.
DELETED = ""

_WEAK_VOWELS = frozenset({"AH", "IH"})
_LABIALS, _VELARS = frozenset({"P", "B", "M"}), frozenset({"K", "G"})
#: The realisations of a word-final phone before particular onsets: "ten men", "this shop", "did you".
_ASSIMILATIONS: dict[str, tuple[tuple[frozenset[str], set[str]], ...]] = {
    "N": ((_LABIALS, {"M"}), (_VELARS, {"NG"})),
    "T": (
        (_LABIALS, {"P"}),
        (_VELARS, {"K"}),
        (frozenset({"Y"}), {"CH"}),
        (frozenset({"D", "DH"}), {"D", DELETED}),
    ),
    "D": (
        (_LABIALS, {"B"}),
        (_VELARS, {"G"}),
        (frozenset({"Y"}), {"JH"}),
        (frozenset({"T"}), {"T", DELETED}),
    ),
    "S": ((frozenset({"SH"}), {"SH", DELETED}), (frozenset({"Y"}), {"SH"})),
    "Z": (
        (frozenset({"SH"}), {"ZH", "SH", DELETED}),
        (frozenset({"Y"}), {"ZH"}),
        (frozenset({"S"}), {"S", DELETED}),
    ),
}
#: The weak words that lose their final voicing before a voiceless onset: "have to", "is cheap", "of course".
_DEVOICING_WORDS = {"have": "F", "of": "F", "has": "S", "is": "S", "was": "S", "his": "S", "as": "S"}
#: Stops that appear between a nasal or L and a fricative: "prince" as "prints".
_TRANSITIONAL_STOPS = {"N": {"T", "D"}, "L": {"T"}, "M": {"P"}, "NG": {"K"}}
_FRICATIVES = frozenset({"F", "TH", "S", "Z", "SH"})
#: No assimilation occurs across a longer gap between words.
_MAX_ASSIMILATION_GAP_SECONDS = 0.1


def find_allowed_substitutions(words: Sequence[AlignedWord]) -> Iterator[set[str]]:
    """Yield, for each phone of the spoken `words`, its other valid realisations, which may include `DELETED`."""
    for word, next_word in zip(words, [*words[1:], None], strict=True):
        allowed = _find_variant_substitutions(word)
        is_polysyllabic = sum(phone.phone in VOWELS for phone in word.phones) > 1
        for index, (phone, next_phone) in enumerate(pairwise(word.phones)):
            if phone.phone == "T" and is_polysyllabic and next_phone.stress == 0:
                allowed[index].add("D")  # Unaspirated or flapped: "today", "water".
            if phone.phone in _WEAK_VOWELS and phone.stress == 0 and is_polysyllabic:
                allowed[index] |= _WEAK_VOWELS
        if next_word and next_word.phones[0].start - word.phones[-1].end < _MAX_ASSIMILATION_GAP_SECONDS:
            allowed[-1] |= _find_assimilations(word, next_word.phones[0])
        yield from allowed


def find_allowed_insertions(words: Sequence[AlignedWord]) -> list[set[str]]:
    """Return the phones that may be heard before each phone of the spoken `words`, and after the last."""
    phones = ["", *(phone.phone for word in words for phone in word.phones), ""]
    allowed = []
    for previous, following in pairwise(phones):
        transitions = {previous, following} - {""}
        if previous in VOWELS and following in VOWELS:
            transitions |= {"Y", "W", "R"}
        if "ER" in (previous, following):
            transitions.add("R")
        if following in _FRICATIVES:
            transitions |= _TRANSITIONAL_STOPS.get(previous, set())
        allowed.append(transitions)
    offset = 0
    for word in words:
        expected = [phone.phone for phone in word.phones]
        for variant in _get_variants(word):
            if len(variant) == len(expected) + 1:
                for index, phone in enumerate(variant):
                    if variant[:index] + variant[index + 1 :] == expected:
                        allowed[offset + index].add(phone)
        offset += len(expected)
    return allowed


def _get_variants(word: AlignedWord) -> list[list[str]]:
    return [[strip_stress(phone) for phone in variant.phones] for variant in word.word.pronunciations]


def _find_variant_substitutions(word: AlignedWord) -> list[set[str]]:
    """Return the edits that lead towards the word's other pronunciations, since the aligner may choose wrongly."""
    expected = [phone.phone for phone in word.phones]
    allowed: list[set[str]] = [set() for _ in expected]
    for variant in _get_variants(word):
        if len(variant) == len(expected):
            differences = [index for index, phone in enumerate(variant) if phone != expected[index]]
            for index in differences if len(differences) <= 2 else ():
                allowed[index].add(variant[index])
        elif len(variant) == len(expected) - 1:
            for index in range(len(expected)):
                if expected[:index] + expected[index + 1 :] == variant:
                    allowed[index].add(DELETED)
    return allowed


def _find_assimilations(word: AlignedWord, onset: AlignedPhone) -> set[str]:
    *stem, final_phone = (phone.phone for phone in word.phones)
    allowed = {DELETED} if final_phone == onset.phone else set()
    for onsets, realisations in _ASSIMILATIONS.get(final_phone, ()):
        if onset.phone in onsets:
            allowed |= realisations
    if onset.phone in VOICELESS and (devoiced := _DEVOICING_WORDS.get(word.word.text.lower())):
        allowed.add(devoiced)
    if final_phone == "T" and onset.phone in VOWELS and stem and stem[-1] in VOWELS | {"R"}:
        allowed.add("D")  # Flapped: "what are".
    is_between_consonants = (
        stem and stem[-1] not in VOWELS | {"R"} and onset.phone not in VOWELS | {"HH", "Y"}
    )
    if final_phone in ("T", "D") and is_between_consonants and not word.word.text.lower().endswith("ed"):
        allowed.add(DELETED)  # "next day", "old man".
    return allowed
