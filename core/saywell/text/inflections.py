"""Reduces out-of-vocabulary words to dictionary words: regular suffixes, clitics and British spellings."""

import re
from collections.abc import Iterator, Sequence

from saywell.text.phones import VOICELESS, VOWELS, strip_stress

_SIBILANTS = frozenset({"S", "Z", "SH", "ZH", "CH", "JH"})
_SUFFIX_PHONES = {
    "ing": "IH0 NG",
    "er": "ER0",
    "est": "AH0 S T",
    "ly": "L IY0",
    "ness": "N AH0 S",
    "'re": "ER0",
}
#: Suffixes that leave the sounds and the stress of their stem unchanged.
DERIVATIONAL_SUFFIX_PHONES = {
    "less": "L AH0 S", "ful": "F AH0 L", "fully": "F AH0 L IY0", "ment": "M AH0 N T", "hood": "HH UH2 D",
    "ship": "SH IH2 P", "able": "AH0 B AH0 L", "ably": "AH0 B L IY0", "ish": "IH0 SH", "ist": "IH0 S T",
    "ists": "IH0 S T S", "ism": "IH2 Z AH0 M", "ers": "ER0 Z", "ings": "IH0 NG Z", "y": "IY0",
}  # fmt: skip
_INFLECTIONS = ("s", "ness", "ly", "ed", "ing", "er", "est")
_CLITIC_PHONES = {"'ll": "L", "'d": "D", "'ve": "V"}
#: (British pattern, American replacement), applied in order.
_AMERICAN_SPELLING_RULES = (
    ("(?<=..)our(?=$|s$|ed|ing|ite|abl|ful|less|hood|er|al|ly|y$)", "or"),
    ("(?<=...)([iy])s(?=e[sdr]?$|ers$|ing|ation|abl)", r"\1z"),
    ("(?<=.[tbv])re(?=s?$)", "er"),
    ("(?<=.[tbv])r(?=ed$|ing$)", "er"),
    ("(?<=[ae]l)l(?=ed$|ing|[eo]rs?$|ous|ery)", ""),
    ("(?<=.[fct]en)c(?=e)", "s"),
    ("(?<=..og)ue(?=s?$)", ""),
    ("(?<=gram)me(?=s?$)", ""),
    ("[ao]e(?=[cdmosu]..)", "e"),
    ("(?<=o)u(?=ld)", ""),
    ("(?<=il)(?=ful|ment)", "l"),
)


def generate_american_spellings(word: str) -> Iterator[str]:
    """Apply the spelling rules cumulatively, yielding each result: "colourise" -> "colorise", "colorize"."""
    for pattern, replacement in _AMERICAN_SPELLING_RULES:
        if (respelled := re.sub(pattern, replacement, word)) != word:
            yield (word := respelled)


def generate_stem_candidates(word: str, suffixes: Sequence[str] = _INFLECTIONS) -> Iterator[tuple[str, str]]:
    """Yield each possible (stem, suffix) analysis of `word`, most likely first."""
    for suffix in ("'s", "'re", *_CLITIC_PHONES):
        if word.endswith(suffix) and word != suffix:
            yield word.removesuffix(suffix), suffix
    for suffix in suffixes:
        stem = word.removesuffix(suffix)
        if stem == word or len(stem) < 3 or (suffix == "s" and stem.endswith("s")):
            continue
        if match := re.fullmatch("(..+)ie" if suffix == "s" else "(..+)i", stem):
            yield f"{match[1]}y", suffix
        if suffix[0] in "aeiy":
            # "hoping" is from "hope", and "hopping" from "hop".
            has_silent_e = re.search("(?<![aeiou])[aeiouy][^aeiouwxy]$|[^aeioul]l$|[cgsuvz]$", stem)
            candidates = (f"{stem}e", stem) if has_silent_e else (stem, f"{stem}e")
            yield from ((candidate, suffix) for candidate in candidates)
            if stem[-1] == stem[-2]:
                yield stem[:-1], suffix
        else:
            yield stem, suffix
            if suffix == "s" and re.search("(?:[sxzo]|[cs]h)e$", stem):
                yield stem[:-1], suffix


def append_suffix(stem: str, phones: Sequence[str], suffix: str, *, british: bool) -> tuple[str, ...]:
    """Return `phones`, the pronunciation of `stem`, extended by a suffix from `generate_stem_candidates`."""
    has_silent_r = british and stem.endswith(("r", "re"))
    if has_silent_r and phones[-1] == "R":
        phones = phones[:-1]
    last_phone = strip_stress(phones[-1])
    if suffix in ("s", "'s"):
        suffix_phones = "IH0 Z" if last_phone in _SIBILANTS else "S" if last_phone in VOICELESS else "Z"
    elif suffix == "ed":
        suffix_phones = "IH0 D" if last_phone in ("T", "D") else "T" if last_phone in VOICELESS else "D"
    elif suffix in _CLITIC_PHONES:
        suffix_phones = _CLITIC_PHONES[suffix] if last_phone in VOWELS else f"AH0 {_CLITIC_PHONES[suffix]}"
    elif suffix == "ly" and last_phone == "L":
        suffix_phones = "IY0"
    else:
        suffix_phones = _SUFFIX_PHONES.get(suffix) or DERIVATIONAL_SUFFIX_PHONES[suffix]
        suffix_phones = suffix_phones.replace("ER0", "AH0") if british else suffix_phones
    linking_r = ["R"] if has_silent_r and suffix_phones[:2] in VOWELS else []
    return (*phones, *linking_r, *suffix_phones.split())
