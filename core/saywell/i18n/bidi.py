"""Keeps English words, phonetic symbols and commands in order inside right-to-left text."""

import re
from collections.abc import Sequence
from itertools import accumulate

_LEFT_TO_RIGHT_ISOLATE, _POP_DIRECTIONAL_ISOLATE = "\u2066", "\u2069"
_RTL_CHARACTERS = "\u0590-\u08ff"
_RTL_PATTERN = re.compile(f"[{_RTL_CHARACTERS}]")
_LETTER = rf"[^\W\d{_RTL_CHARACTERS}]"
_LTR_RUN_PATTERN = re.compile(
    rf"""
    \d\d:\d\d (?:\ [0-9A-Z+-]+)?                        # a time and its zone, or:
    | (?: / | (?<!\w)- | \d+\ ? )?                      # the start of /θ/, /help, -ed or 4K
    {_LETTER} (?: [^{_RTL_CHARACTERS}«»\n]* {_LETTER} )?
    [\d/_=\]}}\u0300-\u036f-]*                          # the end of /θ/, UTF-8 or a token
    (?: \ \d+ | \ \(\d+\) )*                            # a final number
    (?: [.?!]+ (?=») )?                                 # punctuation that ends a quotation
    """,
    re.VERBOSE,
)
_LTR_SENTENCE_PATTERN = re.compile(rf"\w[^{_RTL_CHARACTERS}]*?([.?!]+)")


def isolate_ltr_runs(parts: Sequence[str]) -> list[str]:
    """Enclose each left-to-right run of the concatenated `parts` in Unicode isolates. A run can span parts.

    Text without right-to-left characters gets none. Existing isolates are replaced, so messages can be nested.
    """
    if not any(map(_RTL_PATTERN.search, parts)):
        return list(parts)
    parts = [part.replace(_LEFT_TO_RIGHT_ISOLATE, "").replace(_POP_DIRECTIONAL_ISOLATE, "") for part in parts]
    text, part_ends = "".join(parts), list(accumulate(map(len, parts)))
    characters = list(text)
    # A part that is an English sentence keeps its final punctuation: the offset of the mark, and the part's end.
    sentence_ends = {
        part_end - len(match[1]): part_end
        for part, part_end in zip(parts, part_ends, strict=True)
        if (match := _LTR_SENTENCE_PATTERN.fullmatch(part))
    }
    for match in _LTR_RUN_PATTERN.finditer(text):
        characters[match.start()] = _LEFT_TO_RIGHT_ISOLATE + characters[match.start()]
        characters[sentence_ends.get(match.end(), match.end()) - 1] += _POP_DIRECTIONAL_ISOLATE
    return ["".join(characters[end - len(part) : end]) for part, end in zip(parts, part_ends, strict=True)]
