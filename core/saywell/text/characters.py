"""Character normalization, and the control characters that later stages insert."""

import functools
import re
import unicodedata

from saywell.text.mapped_text import MappedText

FRACTIONS = "½⅓⅔¼¾⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"
#: Private-use characters that stand for a gap and a pronunciation note, and that enclose an optional span.
GAP, NOTE, OPTIONAL_START, OPTIONAL_END = _CONTROL_CHARACTERS = "\ue000\ue001\ue002\ue003"
#: Operators that context has disambiguated. Normalization removes these characters from the input.
MINUS, LESS_THAN, GREATER_THAN, DIVIDED_BY, PER, RANGE, POWER = OPERATORS = "−＜＞／⁄～＾"

#: Non-ASCII characters that normalization leaves unchanged.
_PRESERVED_CHARACTERS = f"{FRACTIONS}{_CONTROL_CHARACTERS}°²³…≠\ufffd"
_CHARACTER_REPLACEMENTS = {
    **dict.fromkeys("’‘ʼ`´′‛", "'"), **dict.fromkeys("‐‑−", "-"), **dict.fromkeys("‒–", "–"),
    **dict.fromkeys("\x85\u2028\u2029", "\n"),
    "。": ".", "、": ",", "⁄": "/", "º": "°", "℃": "°C", "℉": "°F", "ℹ": " ",
    "ß": "ss", "æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L",
    "đ": "d", "Đ": "D", "ð": "th", "Ð": "Th", "þ": "th", "Þ": "Th", "ı": "i", "ʻ": "", "µ": "u",
}  # fmt: skip
_CONTROL_CHARACTER = re.compile(f"[{_CONTROL_CHARACTERS}]")
#: A character with its combining marks, which belong to the span of their base letter.
_NON_ASCII_CLUSTER = re.compile(r".[\u0300-\u036f]+|[^\x00-\x5f\x61-\x7f]")


def remove_control_characters(text: MappedText) -> MappedText:
    return text.substitute(_CONTROL_CHARACTER, " ")


def normalize_characters(text: MappedText) -> MappedText:
    return text.substitute(_NON_ASCII_CLUSTER, lambda match: _normalize_character(match[0][0]))


@functools.lru_cache(maxsize=4096)
def _normalize_character(character: str) -> str:
    """Return the ASCII equivalent of `character`, which may be empty, or the character itself if it has none."""
    if character in _CHARACTER_REPLACEMENTS or character.isascii() or character in _PRESERVED_CHARACTERS:
        return _CHARACTER_REPLACEMENTS.get(character, character)
    category = unicodedata.category(character)
    if category in ("Cf", "Mn", "Me"):
        return ""
    if category in ("So", "Sk", "No", "Cs", "Co"):
        return " "  # Emoji and bullets.
    if category == "Nd":
        return str(unicodedata.digit(character))
    parts = (part for part in unicodedata.normalize("NFKD", character) if not unicodedata.combining(part))
    decomposed = "".join(_CHARACTER_REPLACEMENTS.get(part, part) for part in parts)
    return decomposed if decomposed.isascii() or category == "Sc" else character
