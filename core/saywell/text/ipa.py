"""Converts IPA, as written by dictionaries and eSpeak, to ARPAbet."""

import re
import unicodedata

from saywell.text.phones import VOWELS

_PHONE_TO_SYMBOLS = {
    "AA": "ɑ ɒ aː", "AE": "æ a", "AH": "ʌ ə ɐ ɘ ᵊ", "AO": "ɔ oː", "AW": "aʊ ɑʊ æʊ au", "AY": "aɪ ɑɪ ʌɪ ai",
    "EH": "ɛ e ε", "ER": "ɝ ɚ ɜ əː ɜ˞ ə˞", "EY": "eɪ ɛɪ ei eː", "IH": "ɪ ᵻ ɨ", "IY": "i", "OW": "oʊ əʊ ou o",
    "OY": "ɔɪ oɪ ɔi", "UH": "ʊ ᵿ", "UW": "u ʉ",
    "B": "b", "CH": "tʃ ʧ", "D": "d", "DH": "ð", "F": "f", "G": "ɡ g", "HH": "h ɦ", "JH": "dʒ ʤ", "K": "k x",
    "L": "l ɫ ɬ", "M": "m", "N": "n", "NG": "ŋ", "P": "p", "R": "ɹ r ɻ", "S": "s", "SH": "ʃ", "T": "t ɾ ʔ",
    "TH": "θ", "V": "v", "W": "w ʍ", "Y": "j y", "Z": "z", "ZH": "ʒ",
}  # fmt: skip
_SYMBOL_TO_PHONE = {
    symbol: phone for phone, symbols in _PHONE_TO_SYMBOLS.items() for symbol in symbols.split()
}
_STRESS_DIGITS = {"ˈ": "1", "'": "1", "’": "1", "ˌ": "2", ",": "2"}
_SCHWAS = frozenset("əɚᵊᵻ")
_SYLLABIC_CONSONANT = re.compile("(.)[\u0329\u030d]")
_IGNORED_MARKS = re.compile("[\u0300-\u036fʰʲʷʳˑ/\\[\\]()]")
# Dictionaries write the r-coloured vowel of "bird" and "water" as two symbols.
_R_COLOURED = re.compile("(?:ɜː?|əː|ɝː?)[rɹ]|(?P<weak>ɚ[rɹ]|ə[rɹ](?![aeiouɑɒæɔəɛɜɪʊʌɚɝ]))")
_TOKEN = re.compile("|".join([*sorted(_SYMBOL_TO_PHONE, key=len, reverse=True), "[^ː\\s.‿·-]"]))


def parse_ipa(ipa: str) -> tuple[str, ...]:
    """Return the ARPAbet phones of `ipa`.

    Vowels get stress digits if `ipa` has any stress mark. Raises `ValueError` with the first unknown symbol
    as its argument.
    """
    ipa = unicodedata.normalize("NFD", ipa).replace(":", "ː")
    ipa = _IGNORED_MARKS.sub("", _SYLLABIC_CONSONANT.sub(r"ə\1", ipa))
    ipa = _R_COLOURED.sub(lambda match: "ɚ" if match["weak"] else "ɝ", ipa)
    has_stress_marks = not _STRESS_DIGITS.keys().isdisjoint(ipa)
    phones, stress = [], "0"
    for symbol in _TOKEN.findall(ipa):
        if symbol in _STRESS_DIGITS:
            stress = _STRESS_DIGITS[symbol]
        elif symbol not in _SYMBOL_TO_PHONE:
            raise ValueError(symbol)
        elif (phone := _SYMBOL_TO_PHONE[symbol]) in VOWELS and (has_stress_marks or symbol in _SCHWAS):
            phones.append(phone + stress)
            stress = "0"
        else:
            phones.append(phone)
    return tuple(phones)
