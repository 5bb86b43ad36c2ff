"""Number verbalization. Each `verbalize_*` function returns the usual readings, most likely first."""

import functools
import re
import unicodedata
from collections.abc import Iterable
from itertools import product
from operator import itemgetter

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
#: Regular expression for a number with optional thousands separators and optional decimals.
NUMBER = r"(?:\d{1,3}(?:,\d{2,3})+|\d+)(?:\.\d+)?|\.\d+"

_DIGIT_NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
#: Longer integers are read digit by digit.
_MAX_CARDINAL_DIGITS = 15
_MAX_COMBINATIONS = 10


def combine_readings(*parts: Iterable[str]) -> list[str]:
    """Concatenate one reading from each part, in every combination.

    Returns up to `_MAX_COMBINATIONS` of them, in ascending order of the sum of their readings' ranks.
    """
    beam = [(0, "")]
    for part in parts:
        pairs = product(beam, enumerate(part))
        extended = ((cost + rank, f"{prefix} {reading}") for (cost, prefix), (rank, reading) in pairs)
        beam = sorted(extended, key=itemgetter(0))[:_MAX_COMBINATIONS]
    return [" ".join(reading.split()) for _, reading in beam]


@functools.lru_cache(maxsize=4096)
def _spell_out(number: int, kind: str = "cardinal") -> str:
    from num2words import num2words

    return re.sub("[-, ]+", " ", num2words(number, to=kind))


def _expand_variants(words: str) -> list[str]:
    """Return `words` without "and" (American) and with it, then both with "a hundred" for "one hundred"."""
    readings = [words.replace(" and ", " "), words]
    with_article = [re.sub("^one (?=hun|thou|.*illion)", "a ", reading) for reading in reversed(readings)]
    return list(dict.fromkeys(readings + with_article))


def verbalize_cardinal(number: int) -> list[str]:
    readings = _expand_variants(_spell_out(number))
    if 1000 < number < 10_000 and number % 100 == 0 and number % 1000:
        readings.append(f"{_spell_out(number // 100)} hundred")
    return readings


def verbalize_ordinal(number: int) -> list[str]:
    words = _spell_out(number, "ordinal")
    return _expand_variants(words) + ([words.removeprefix("one ")] if re.fullmatch(r"one \w+", words) else [])


def verbalize_digits(text: str) -> list[str]:
    """Read `text` digit by digit: with "zero", with "oh", and with "double" for a repeated digit."""
    with_zero = " ".join(_DIGIT_NAMES[int(digit)] for digit in text if digit.isdigit())
    with_oh = with_zero.replace("zero", "oh")
    with_double = re.sub(r"\b(\w+) \1\b", r"double \1", with_oh)
    return list(dict.fromkeys([with_zero, with_oh, with_double]))


def verbalize_digit_pair(text: str) -> str:
    """Return the one reading of the last two digits of a year, a time or a price: "05" -> "oh five"."""
    return f"oh {_spell_out(int(text))}" if text[0] == "0" else _spell_out(int(text))


def verbalize_year(text: str) -> list[str]:
    if len(text) == 2:
        return [verbalize_digit_pair(text)]
    if text[1:] == "000":
        return verbalize_cardinal(int(text))
    second_pair = "hundred" if text[-2:] == "00" else verbalize_digit_pair(text[-2:])
    in_pairs = f"{_spell_out(int(text[:-2]))} {second_pair}"
    if text[1:3] == "00":
        return [*verbalize_cardinal(int(text)), in_pairs]
    return [in_pairs, *verbalize_cardinal(int(text))[:2]]


def verbalize_quantity(text: str) -> list[str]:
    """Read a `NUMBER` that is known to be a count or a measurement."""
    integer, _, decimals = text.replace(",", "").partition(".")
    if len(integer) > _MAX_CARDINAL_DIGITS:
        readings = verbalize_digits(integer)[:1]
    elif decimals and not int(integer or 0):
        readings = ["zero", "", "nought", "oh"] if integer else ["", "zero"]
    else:
        readings = verbalize_cardinal(int(integer))
    if not decimals:
        return readings
    decimal_readings = verbalize_digits(decimals)[:2]
    if len(decimals) == 2 and decimals[0] != "0":
        decimal_readings.append(verbalize_digit_pair(decimals))
    with_half = [f"{readings[0]} and a half"] if decimals == "5" and int(integer or 0) else []
    return combine_readings(readings, ["point"], decimal_readings) + with_half


def verbalize_number(text: str) -> list[str]:
    """Read a `NUMBER` without context: a quantity, a year, a room number, a code or a time."""
    if not text.isdigit():
        time = re.fullmatch(r"(1?\d|2[0-3])\.([0-5]\d)", text)
        time_readings = verbalize_clock_time(time[1], time[2])[:2] if time and time[1] != "0" else []
        return verbalize_quantity(text) + time_readings
    if text == "0":
        return ["zero", "oh", "nought", "nil"]
    if text[0] == "0" or len(text) > _MAX_CARDINAL_DIGITS:
        return verbalize_digits(text) + (verbalize_cardinal(int(text)) if len(text) == 2 else [])
    if len(text) == 4 and 1066 <= int(text) < 2100:
        return list(dict.fromkeys(verbalize_year(text) + verbalize_cardinal(int(text))))
    readings = verbalize_cardinal(int(text))
    if len(text) > 2 and not text.endswith("00"):
        digit_readings = verbalize_digits(text)[:2]
        is_telephone_number = len(text) > 6 or text in ("911", "999")
        readings = digit_readings + readings if is_telephone_number else readings + digit_readings
        readings += verbalize_year(text)[:1] if len(text) < 5 else []
    return readings


def verbalize_clock_time(hours: str, minutes: str) -> list[str]:
    hour, minute = int(hours), int(minutes)
    # Both are on the 12-hour clock.
    current_hour, next_hour = _spell_out((hour - 1) % 12 + 1), _spell_out(hour % 12 + 1)
    zero_padded = [verbalize_digit_pair(hours)] if hours[0] == "0" and hour else []
    hour_readings = list(dict.fromkeys([_spell_out(hour), current_hour, *zero_padded]))
    if not minute:
        readings = [f"{current_hour} o'clock", current_hour]
        readings += {0: ["midnight"], 12: ["noon"], 24: ["midnight"]}.get(hour, [])
        if hour > 12 or hours[0] == "0":
            readings.append(f"{hour_readings[-1] if hour < 13 else hour_readings[0]} hundred")
        return list(dict.fromkeys([*readings, f"{hour_readings[0]} o'clock", hour_readings[0]]))
    readings = [f"{reading} {verbalize_digit_pair(minutes)}" for reading in hour_readings]
    if minute % 5 == 0:
        offset = min(minute, 60 - minute)
        offsets = {15: ["quarter", "a quarter"], 30: ["half"]}.get(offset, [_spell_out(offset)])
        readings += combine_readings(offsets, [f"past {current_hour}" if minute <= 30 else f"to {next_hour}"])
        readings += combine_readings(offsets, [f"after {current_hour}"]) if minute < 30 else []
    return readings


def verbalize_fraction(numerator: int, denominator: int) -> list[str]:
    names = {2: ["half"], 4: ["quarter", "fourth"]}.get(denominator) or verbalize_ordinal(denominator)[-1:]
    if numerator == 1:
        article = "an" if names[0][0] == "e" else "a"
        return combine_readings(["one", article], names) + (names[:1] if denominator in (2, 4) else [])
    plurals = ["halves" if name == "half" else f"{name}s" for name in names]
    return combine_readings(verbalize_cardinal(numerator)[:1], plurals)


def verbalize_fraction_character(character: str) -> list[str]:
    """Read a Unicode vulgar fraction, such as ½."""
    numerator, denominator = unicodedata.normalize("NFKC", character).split("⁄")
    return verbalize_fraction(int(numerator), int(denominator))


def conjoin_fractions(readings: Iterable[str]) -> list[str]:
    """Adapt a fraction's readings to follow an integer: "a half" -> "and a half"."""
    conjoined = (f"and {reading}" for reading in readings if " " in reading)
    return sorted(conjoined, key=lambda reading: reading.startswith("and one"))


def verbalize_date(month: int, day: int, *, day_first: bool) -> list[str]:
    """Read a month and a day. Returns no readings if either is out of range."""
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return []
    month_name, ordinal = MONTHS[month - 1], verbalize_ordinal(day)[0]
    readings = [f"{month_name} {ordinal}", f"the {ordinal} of {month_name}"]
    if day_first:
        readings.reverse()
    return [*readings, f"{month_name} the {ordinal}", f"{ordinal} of {month_name}"]


def pluralize_number(words: str) -> str:
    return re.sub("y$", "ie", words).replace("six", "sixe" if words.endswith("six") else "six") + "s"


def parse_roman_numeral(text: str) -> int | None:
    """Return the value of a Roman numeral up to 89, or None. Larger ones are usually words or initialisms."""
    if not text or not re.fullmatch("(XL|L?X{0,3})(IX|IV|V?I{0,3})", text):
        return None
    values = [{"I": 1, "V": 5, "X": 10, "L": 50}[letter] for letter in text]
    pairs = zip(values, [*values[1:], 0], strict=True)
    return sum(-value if value < next_value else value for value, next_value in pairs)
