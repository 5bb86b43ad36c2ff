"""Pronunciation overrides: `word{TH IH1 NG K}`, written by a text's author in ARPAbet or IPA.

`|` separates alternative pronunciations, and `+` separates the spoken words within one.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain

from saywell.errors import Rejection
from saywell.text.ipa import parse_ipa
from saywell.text.phones import INDEX, VOWELS, get_stress, strip_stress
from saywell.text.script import Pronunciation, Word

#: The maximum number of alternative pronunciations in one override.
MAX_CHOICES = 32

OVERRIDE = re.compile(r"[{｛][^{}｛｝]*[}｝]")
_SCHWA_ALIASES = {"AX": "AH0", "AXR": "ER0", "IX": "IH0"}
_SYNTAX_HINT = "Write ARPAbet or IPA, as in think{TH IH1 NG K} or think{θɪŋk}."


def with_override(text: str, word: Word, phones: Iterable[str]) -> str:
    """Return `text` with the pronunciation of `word`, a word of its script, overridden by `phones`.

    The spans of later words shift, so apply several overrides from the last word to the first.
    """
    return with_pronunciations(text, word, [Pronunciation(tuple(phones))])


def with_pronunciations(text: str, word: Word, ways: Sequence[Pronunciation]) -> str:
    """Like `with_override`, with the alternative pronunciations `ways`. If empty, the override is removed."""
    start, end = word.span
    alternatives = dict.fromkeys(map(_format_pronunciation, ways))
    override = f"{{{' | '.join(alternatives)}}}" if ways else ""
    return f"{text[:start]}{word.text}{override}{text[end:]}"


def strip_overrides(text: str) -> str:
    """Return `text` without its `{...}` overrides, for display."""
    return OVERRIDE.sub("", text)


def read_override(word: str, sounds: str) -> list[Pronunciation]:
    """Parse `sounds`, the content of the braces after `word`. Raises `Rejection` if it is invalid."""
    alternatives = sounds.split("|")
    if len(alternatives) > MAX_CHOICES:
        raise Rejection("too_long", f'The braces after "{word}" hold more than {MAX_CHOICES} pronunciations.')
    pronunciations = []
    for alternative in alternatives:
        try:
            spoken_words = [_parse_phones(part) for part in alternative.split("+")]
        except ValueError as error:
            raise broken(
                f'"{str(error)[:20]}" in the braces after "{word}" is not an English sound.'
            ) from None
        if not all(spoken_words):
            raise broken(f'Sounds are missing in the braces after "{word}".')
        breaks = tuple(accumulate(map(len, spoken_words[:-1])))
        pronunciations.append(Pronunciation(tuple(chain(*spoken_words)), breaks=breaks))
    return pronunciations


def broken(cause: str) -> Rejection:
    """Build the `bad_text` rejection for a malformed override: `cause`, followed by a syntax hint."""
    return Rejection("bad_text", f"{cause} {_SYNTAX_HINT}")


def borrow_stress(phones: tuple[str, ...], entries: Sequence[Pronunciation]) -> tuple[str, ...]:
    """Fill in the missing stress digits of `phones` from the most similar entry with the same vowel count."""
    vowels = _filter_vowels(phones)
    if all(get_stress(vowel) is not None for vowel in vowels):
        return phones

    def count_matching_vowels(candidate: list[str]) -> int:
        return sum(strip_stress(a) == strip_stress(b) for a, b in zip(candidate, vowels, strict=True))

    entry_vowels = (_filter_vowels(entry.phones) for entry in entries)
    if any(get_stress(vowel) == 1 for vowel in vowels):
        digits = ["0"] * len(vowels)
    elif candidates := [candidate for candidate in entry_vowels if len(candidate) == len(vowels)]:
        digits = [vowel[2:] for vowel in max(candidates, key=count_matching_vowels)]
    else:
        digits = ["1" if len(vowels) == 1 else ""] * len(vowels)
    completed = (vowel if vowel[2:] else vowel + digit for vowel, digit in zip(vowels, digits, strict=True))
    return tuple(next(completed) if strip_stress(phone) in VOWELS else phone for phone in phones)


def _format_pronunciation(pronunciation: Pronunciation) -> str:
    return " ".join(
        f"+ {phone}" if index in pronunciation.breaks else phone
        for index, phone in enumerate(pronunciation.phones)
    )


def _parse_phones(transcription: str) -> tuple[str, ...]:
    """Parse ARPAbet or IPA. Raises `ValueError` with the first invalid symbol as its argument."""
    tokens = re.findall(r"[^\s,/\[\].-]+", unicodedata.normalize("NFKC", transcription))
    phones = tuple(_SCHWA_ALIASES.get(strip_stress(token.upper()), token.upper()) for token in tokens)
    invalid_tokens = [token for token, phone in zip(tokens, phones, strict=True) if not _is_arpabet(phone)]
    if not invalid_tokens:
        return phones
    # Lowercase Latin letters are valid IPA, so mistyped ARPAbet or an English respelling must be rejected here.
    if "".join(tokens).isascii() and (
        re.search(r"[A-Z\d]|[tscp]h|ee|oo", transcription)
        or any(len(phone) > 1 and phone in INDEX for phone in phones)
    ):
        raise ValueError(invalid_tokens[0])
    return parse_ipa(transcription)


def _is_arpabet(phone: str) -> bool:
    return phone in INDEX or (phone[:-1] in VOWELS and phone[-1] in "012")


def _filter_vowels(phones: Sequence[str]) -> list[str]:
    return [phone for phone in phones if strip_stress(phone) in VOWELS]
