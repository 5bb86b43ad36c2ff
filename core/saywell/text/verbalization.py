"""Context-dependent verbalization: expands a token into its readings.

A reading is a space-separated string of spoken words. An uppercase letter in it is pronounced as the name of
that letter.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from saywell.text import abbreviations, numbers
from saywell.text.abbreviations import inflect_units
from saywell.text.characters import FRACTIONS, PER, RANGE
from saywell.text.numbers import NUMBER, combine_readings
from saywell.text.numeric_expressions import PRICE, verbalize_amount, verbalize_numeric_expression
from saywell.text.punctuation import starts_sentence
from saywell.text.tokenizer import Token

_EMPTY_TOKEN = Token("", 0, 0, 0, None)
_SCALE_WORDS = frozenset({"thousand", "million", "billion", "trillion"})
_MONTHS = frozenset({*numbers.MONTHS, *abbreviations.MONTHS})
#: Nouns after which a Roman numeral is read as a cardinal.
_NUMBERED_NOUN = re.compile(
    "(?:war|chapter|part|act|scene|book|volume|vol|section|phase|type|stage|level|class|unit|bowl|page|p|pp"
    "|lesson|exercise|question|step|paragraph|verse|line|item|appendix|table|figure|grade|article|room)s?"
)
_MONARCH_NAME = re.compile(
    "henry|elizabeth|charles|george|james|edward|richard|william|louis|mary|peter|paul|napoleon"
)
_INTERNET_ADDRESS = re.compile(r"://|@.+\.|^www\.|\w\w\.[a-z]{2,}", re.IGNORECASE)
_SEGMENT = re.compile(rf"{NUMBER}|[A-Za-z]+(?:'[A-Za-z]+)*|.")
_ADDRESS_SYMBOLS = {
    ".": ["dot"], "/": ["slash"], ":": ["colon"], "_": ["underscore"], "-": ["dash", "hyphen", ""],
}  # fmt: skip
_CONTEXT_DEPENDENT_WORDS = frozenset({"us"}).union(
    abbreviations.TITLES,
    abbreviations.RANKS,
    abbreviations.COMMON,
    abbreviations.PLACEHOLDERS,
    abbreviations.NUMBER_PREFIXES,
    abbreviations.MONTHS,
    abbreviations.DAYS,
    abbreviations.UNITS,
    _SCALE_WORDS,
)


def verbalize_token(tokens: Sequence[Token], index: int) -> list[str]:
    """Return the usual readings of `tokens[index]`, most likely first."""
    token = tokens[index]
    word = token.text.lower()
    is_plain_word = token.text == word and word.isalpha() and word not in _CONTEXT_DEPENDENT_WORDS
    if is_plain_word and len(word) > 1 and word.strip("ivx"):
        return [word]
    # Context does not cross a phrase boundary.
    previous = tokens[index - 1] if index and not tokens[index - 1].boundary else _EMPTY_TOKEN
    following = tokens[index + 1] if index + 1 < len(tokens) and not token.boundary else _EMPTY_TOKEN
    if re.search(rf"[\d{FRACTIONS}]", word):
        return _verbalize_numeric_token(token, previous, following)
    return (
        _verbalize_unit(word, previous)
        or _verbalize_abbreviation(token, previous, following)
        or _verbalize_roman_numeral(token, previous)
        or _verbalize_possessive_acronym(token)
        or _verbalize_alphabetic_token(token, previous, following)
        or _verbalize_compound(token.text)
    )


def spell_letters(word: str) -> str:
    """Return the letter-by-letter reading of `word`: "bbc" -> "B B C"."""
    return " ".join(letter for letter in word.upper() if letter.isalpha())


def _verbalize_numeric_token(token: Token, previous: Token, following: Token) -> list[str]:
    text, previous_word, next_word = token.text, previous.text.lower(), following.text.lower()
    if re.search(r"\d \d", text):
        return _verbalize_digit_groups(token, previous, following)
    if next_word in _SCALE_WORDS and (price := PRICE.fullmatch(text)):
        return verbalize_amount(price[2], price[3])  # The currency is read after the scale word.
    readings = verbalize_numeric_expression(text) or _verbalize_compound(text)
    day = re.fullmatch(r"(0?[1-9]|[12]\d|3[01])(st|nd|rd|th)?", text.lower())
    if day and (_is_month(previous) or _is_month(following)):
        ordinal = numbers.verbalize_ordinal(int(day[1]))[0]
        if not _is_month(following):
            return [ordinal, f"the {ordinal}", *readings]
        articles = [""] if previous_word == "the" else ["the", ""]
        return [*combine_readings(articles, [ordinal], ["of", ""]), *readings]
    if previous_word.isdecimal() and re.fullmatch(rf"\d/\d\d?|[{FRACTIONS}]", text):
        fractions = [r for r in readings if re.search("(?:half|halves|quarter|third|th)s?$", r)][:4]
        fractions = [reading for reading in fractions if reading.split()[0] not in numbers.MONTHS]
        return numbers.conjoin_fractions(fractions) + readings[:2]
    if next_word in ("am", "pm", "a.m", "p.m", "o'clock"):
        return sorted(readings, key=lambda reading: "o'clock" in reading or "point" in reading)
    if re.fullmatch(NUMBER, text) and (next_word in abbreviations.UNITS or next_word in _SCALE_WORDS):
        return numbers.verbalize_quantity(text) + (["a"] if text == "1" else [])
    if re.fullmatch(r"\+?\d{2,}", text) and _is_in_telephone_number(token, previous, following):
        return combine_readings(["plus" if text[0] == "+" else ""], numbers.verbalize_digits(text)) + readings
    if previous_word == "between" and ("-" in text or "–" in text):
        return sorted(readings, key=lambda reading: " and " not in reading)
    return readings


def _verbalize_digit_groups(token: Token, previous: Token, following: Token) -> list[str]:
    """Read "10 000" as one number, and also as a telephone number or as separate numbers."""
    grouped = replace(token, text=re.sub(r"(?<=\d) ", ",", token.text))
    readings, groups = _verbalize_numeric_token(grouped, previous, following), token.text.split()
    if not all(map(str.isdecimal, groups)) or groups[-1] == "000":
        return readings
    digits = numbers.verbalize_digits(token.text)[:2]
    separate = combine_readings(*(numbers.verbalize_number(group)[:1] for group in groups))
    if previous.text.lower() in ("call", "dial", "phone", "tel", "ring", "number"):
        return digits + readings[:2] + separate
    return (
        separate + readings + digits
        if _NUMBERED_NOUN.fullmatch(previous.text.lower())
        else readings + separate + digits
    )


def _is_month(token: Token) -> bool:
    return token.text.lower() in _MONTHS and token.text not in ("may", "march", "mar")


def _is_in_telephone_number(token: Token, previous: Token, following: Token) -> bool:
    texts = (previous.text, token.text, following.text)
    groups = [text for text in texts if re.fullmatch(r"\+?\d{2,}(-\d+)*", text)]
    return len(groups) > 1 and len("".join(groups)) > 5


def _verbalize_unit(word: str, previous: Token) -> list[str]:
    """Read a unit or scale word after a number. A few unambiguous units are expanded in any context."""
    if word in _SCALE_WORDS and (price := PRICE.fullmatch(previous.text)):
        currency = abbreviations.CURRENCIES[price[1]][0]
        return combine_readings([word], inflect_units([f"{currency}*"], singular=False))
    if word not in abbreviations.UNITS:
        return []
    if previous.text == PER:
        return inflect_units(abbreviations.UNITS[word], singular=True)
    if re.search(rf"[\d{FRACTIONS}]$", previous.text) or previous.text.lower() == "sq":
        as_letters = [spell_letters(word)] if len(word) < 3 and word.isalpha() else []
        return inflect_units(abbreviations.UNITS[word], singular=previous.text == "1") + as_letters
    if word in ("°c", "°f", "km", "kg", "cm", "km/h"):
        return inflect_units(abbreviations.UNITS[word], singular=False)
    return []


def _verbalize_abbreviation(token: Token, previous: Token, following: Token) -> list[str]:
    word = token.text.lower()
    if word in ("st", "dr"):
        precedes_name = following.text[:1].isupper() and not starts_sentence(following)
        in_address = (previous.text[:1].isupper() or previous.text[:1].isdecimal()) and not precedes_name
        is_street = in_address or (word == "st" and not following.text)
        return abbreviations.TITLES[word][:: -1 if is_street else 1]
    if word == "ms" and token.text.isupper() and not token.is_dotted:
        return ["miz", "M S"] if following.text.isupper() else ["M S", "miz"]
    for table in (
        abbreviations.TITLES,
        abbreviations.COMMON,
        abbreviations.PLACEHOLDERS,
        abbreviations.SYMBOLS,
    ):
        if word in table:
            return table[word]
    if token.is_dotted and word in abbreviations.NUMBER_PREFIXES and following.text[:1].isdecimal():
        return abbreviations.NUMBER_PREFIXES[word] + (["no"] if word == "no" else [])
    if token.is_dotted and word in abbreviations.RANKS:
        return [*abbreviations.RANKS[word], word]
    if readings := abbreviations.MONTHS.get(word) or abbreviations.DAYS.get(word):
        is_ambiguous = word in abbreviations.AMBIGUOUS_DATE_WORDS
        in_date = (
            following.text[:1].isdecimal()
            or following.text.lower() in _MONTHS
            or previous.text[:1].isdecimal()
            or RANGE in (previous.text, following.text)
        )
        if not is_ambiguous or (in_date and token.text[0].isupper()):
            return [*readings, word] if is_ambiguous or word == "feb" else readings
    return []


def _verbalize_roman_numeral(token: Token, previous: Token) -> list[str]:
    numeral, possessive, _ = token.text.replace("'S", "'s").partition("'s")
    is_lowercase = not numeral.strip("ivx")
    numeral = numeral.upper() if is_lowercase else numeral
    if not (value := numbers.parse_roman_numeral(numeral)) or numeral in ("L", "XL"):
        return []
    previous_word = previous.text.lower()
    follows_numbered_noun = (
        _NUMBERED_NOUN.fullmatch(previous_word) or previous.text == RANGE or token.optional_kind == "marker"
    )
    if len(numeral) == 1 and not (follows_numbered_noun or _MONARCH_NAME.fullmatch(previous_word)):
        return []
    follows_name = previous.text[:1].isupper()
    cardinal = f"{numbers.verbalize_cardinal(value)[0]}{possessive}"
    letters = ("i" if numeral == "I" else spell_letters(numeral)) + possessive
    if follows_numbered_noun:
        may_be_pronoun = numeral == "I" and (not follows_name or previous_word == "book")
        may_be_pronoun = may_be_pronoun and not (is_lowercase and previous_word in ("page", "pages", "scene"))
        return [letters, cardinal] if may_be_pronoun else [cardinal, letters]
    if follows_name and (not is_lowercase or _MONARCH_NAME.fullmatch(previous_word)):
        return [f"the {numbers.verbalize_ordinal(value)[0]}{possessive}", cardinal, letters]
    return [letters, cardinal] if token.text in ("IV", "XX", "XXX", "xx", "xxx") else [cardinal, letters]


def _verbalize_possessive_acronym(token: Token) -> list[str]:
    """Read "BBC's", "NASA's", "PhD's" or "sb's" as the stem is read by itself."""
    stem, clitic = token.text[:-2], token.text[-2:]
    if clitic.lower() != "'s" or not stem.isalpha():
        return []
    readings = abbreviations.PLACEHOLDERS.get(stem.lower()) or abbreviations.COMMON.get(stem.lower(), [])
    if not readings and len(stem) > 1 and stem.isupper() and clitic == "'s":
        readings = _verbalize_alphabetic_token(replace(token, text=stem), _EMPTY_TOKEN, _EMPTY_TOKEN)
    return [f"{reading}'s" for reading in readings]


def _verbalize_alphabetic_token(token: Token, previous: Token, following: Token) -> list[str]:
    """Choose between reading a token as a word and spelling it. No readings if it is not all letters."""
    text, word = token.text, token.text.lower()
    if word == "a":
        is_letter = token.is_dotted or not following.text or (text == "A" and previous.text[-1:].islower())
        return ["A", "a"] if is_letter and (previous.text or token.is_dotted) else ["a"]
    if word == "us" and previous.text.lower() == "the":
        return ["U S"]
    if not text.isalpha():
        return []
    if len(text) == 1:
        return ["i" if word == "i" else text.upper()]
    if re.fullmatch("[A-Z]{2,}s", text):
        plural_initialism = f"{spell_letters(text[:-1])}'s"
        return [plural_initialism, word] if len(text) < 5 else [word, plural_initialism]
    may_be_initialism = text.isupper() and not token.in_uppercase_context
    if may_be_initialism and word in abbreviations.INITIALISMS:
        return [spell_letters(text), word]
    return [word, spell_letters(text)] if may_be_initialism and len(text) <= 5 else [word]


def _verbalize_compound(text: str) -> list[str]:
    """Read a hyphenated word, a dotted initialism, an internet address or a code, segment by segment."""
    text = text.strip("'")
    is_joined_words = re.fullmatch(r"(?![A-Za-z]'[sS]$)[A-Za-z]+(?:[-'][A-Za-z]+)+", text)
    if is_joined_words and not re.search("[A-Z]{2}.*[a-z]", text):
        # "co-op" needs the dictionary entry of the whole compound, but those of longer parts are often better.
        compound = text.lower()
        shortest_part = min(map(len, compound.split("-")))
        return [compound.replace("-", " "), compound] if shortest_part > 2 else [compound]
    if initialism := re.fullmatch(r"((?:[A-Za-z]\.)*[A-Za-z])\.?'[sS]", text):
        return [f"{spell_letters(initialism[1])}'s"]
    is_address = bool(_INTERNET_ADDRESS.search(text))
    is_code = any(map(str.isdecimal, text)) or "&" in text
    symbols = {"/": ["", "or", "slash", "per"], "#": ["hashtag", ""], ".": ["point" * text[:1].isdecimal()]}
    if is_address:
        symbols = _ADDRESS_SYMBOLS
    parts = []
    for segment in _SEGMENT.findall(re.sub(r"(?<=\D)\.(?=\d)", ". ", text) if is_address else text):
        if segment[-1].isdecimal():
            digit_readings = numbers.verbalize_digits(segment)[:1] if is_address else []
            parts.append(numbers.verbalize_number(segment)[:3] + digit_readings)
        elif segment[0].isalpha():
            parts.append(_verbalize_letter_segment(segment, is_code=is_code))
        elif segment in FRACTIONS and not is_address:
            parts.append(numbers.verbalize_fraction_character(segment))
        else:
            parts.append(symbols.get(segment) or abbreviations.SYMBOLS.get(segment, [""])[:1])
    readings = combine_readings(*parts)
    if is_address and (without_scheme := re.sub("^.*?colon slash slash ", "", readings[0])) != readings[0]:
        readings.insert(1, without_scheme)
    return readings


def _verbalize_letter_segment(letters: str, *, is_code: bool) -> list[str]:
    word = letters.lower()
    if len(word) == 1:
        return [word.upper(), "a"] if word == "a" else [word.upper()]
    if word in abbreviations.PLACEHOLDERS and not is_code:
        return abbreviations.PLACEHOLDERS[word]
    if word == "www":
        return ["W W W"]
    if letters.isupper() and len(word) < 4 and "'" not in word:
        is_initialism = is_code or word in abbreviations.INITIALISMS
        return [spell_letters(word), word] if is_initialism else [word, spell_letters(word)]
    return [word]
