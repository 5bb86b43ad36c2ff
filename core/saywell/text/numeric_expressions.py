"""Verbalizes tokens that contain digits: prices, times, dates, measures, ranges and codes."""

import re
from collections.abc import Callable

from saywell.text.abbreviations import CURRENCIES, SCALES, UNITS, inflect_units
from saywell.text.characters import FRACTIONS
from saywell.text.numbers import (
    NUMBER,
    combine_readings,
    conjoin_fractions,
    pluralize_number,
    verbalize_cardinal,
    verbalize_clock_time,
    verbalize_date,
    verbalize_digit_pair,
    verbalize_digits,
    verbalize_fraction,
    verbalize_fraction_character,
    verbalize_number,
    verbalize_ordinal,
    verbalize_quantity,
    verbalize_year,
)

#: Groups: currency symbol, amount, upper amount of a range, scale suffix.
PRICE = re.compile(rf"(?:US|[ACR])?([$£€¥₹]) ?({NUMBER})(?:[-–][$£€¥₹]?({NUMBER}))?([a-z]*)", re.IGNORECASE)


def verbalize_numeric_expression(text: str) -> list[str]:
    """Return the readings of `text`, most likely first, or none if it matches no known pattern."""
    if price := PRICE.fullmatch(text):
        return _verbalize_price(*price.groups())
    for pattern, verbalize in _COMPILED_VERBALIZERS:
        if (match := pattern.fullmatch(text.lower())) and (readings := verbalize(*match.groups())):
            return readings
    return []


def verbalize_amount(low: str, high: str | None) -> list[str]:
    """Read the amount of a price, or the range from `low` to `high`, without the currency."""
    readings = verbalize_quantity(low)
    return combine_readings(readings, ["to"], verbalize_quantity(high)) if high else readings


def _verbalize_price(symbol: str, low: str, high: str | None, scale: str) -> list[str]:
    major_unit, minor_unit = CURRENCIES[symbol]
    integer, _, cents = low.partition(".")
    if scale and scale.lower() not in SCALES:
        return []
    if scale or high or len(cents) not in (0, 2) or (cents and not minor_unit):
        plural_unit = inflect_units([f"{major_unit}*"], singular=False)[:1]
        return combine_readings(verbalize_amount(low, high), SCALES.get(scale.lower(), [""]), plural_unit)
    major_amounts = verbalize_quantity(integer or "0")
    major_units = inflect_units([f"{major_unit}*"], singular=integer == "1")
    articles = ["a"] if integer == "1" else []
    if not int(cents or 0):
        readings = combine_readings(major_amounts + articles, major_units[:1])
        return readings + combine_readings(major_amounts[:1], major_units[1:])
    minor_amounts = verbalize_cardinal(int(cents))
    minor_units = (
        ["pence", "P"] if minor_unit == "pence" else inflect_units(["cent*"], singular=cents == "01")[:1]
    )
    if major_amounts == ["zero"]:
        return combine_readings(minor_amounts, minor_units)
    major_readings = combine_readings(major_amounts, major_units[:1])
    digit_pair = [verbalize_digit_pair(cents)]
    styles = [
        combine_readings(major_readings, ["and"], minor_amounts, minor_units),
        combine_readings(major_amounts, digit_pair),
        combine_readings(major_readings, digit_pair),
        combine_readings(major_readings, minor_amounts, minor_units),
        combine_readings(articles, major_units, digit_pair),
    ]
    if symbol == "£":
        styles.insert(0, styles.pop(2))  # "two pounds ninety nine" comes first.
    return [readings[rank] for rank in range(2) for readings in styles if rank < len(readings)]


def _verbalize_ordinal_digits(digits: str) -> list[str]:
    return verbalize_ordinal(int(digits.replace(",", "")))


def _verbalize_time(hours: str, minutes: str | None, seconds: str | None, meridiem: str | None) -> list[str]:
    """`minutes` includes its leading delimiter, and `meridiem` is "a" or "p"."""
    if not meridiem and ":" not in (minutes or ""):
        return []
    readings = verbalize_clock_time(hours, minutes[1:]) if minutes else verbalize_cardinal(int(hours))
    if seconds:
        endings = [f"and {verbalize_cardinal(int(seconds))[0]} seconds", verbalize_digit_pair(seconds)]
        return combine_readings(readings[:2], endings)
    if meridiem:
        readings = sorted(readings, key=lambda reading: "o'clock" in reading)
        return combine_readings(readings, [f"{meridiem.upper()} M"])
    return readings


def _verbalize_ratio(left: str, right: str) -> list[str]:
    return combine_readings(verbalize_number(left)[:1], ["to", ""], verbalize_number(right)[:1])


def _verbalize_date(first_digits: str, delimiter: str, second_digits: str, year: str) -> list[str]:
    first, second = int(first_digits), int(second_digits)
    american = verbalize_date(first, second, day_first=False)
    british = verbalize_date(second, first, day_first=True)
    is_version_number = delimiter == "." and len(year) == 2 and len(first_digits + second_digits) < 4
    if not (american or british) or is_version_number:
        return []
    as_cardinals = f"{verbalize_cardinal(first)[0]} {verbalize_cardinal(second)[0]}"
    readings = [*american[:2], *british[:2], as_cardinals, *american[2:], *british[2:]]
    return combine_readings(readings, verbalize_year(year)[:2])


def _verbalize_iso_date(year: str, month: str, day: str) -> list[str]:
    return combine_readings(verbalize_date(int(month), int(day), day_first=False), verbalize_year(year)[:2])


def _verbalize_slash_pair(first_digits: str, second_digits: str) -> list[str]:
    """Read `3/4` as a fraction, a ratio, two numbers or a date."""
    first, second = int(first_digits), int(second_digits)
    left, right = verbalize_number(first_digits)[:1], verbalize_number(second_digits)[:1]
    pairs, ratios = combine_readings(left, right), combine_readings(left, ["out of", "over"], right)
    if (first, second) in ((24, 7), (9, 11), (50, 50), (20, 20)) or first > 1000:
        return pairs + ratios
    dates = verbalize_date(first, second, day_first=False)[:1]
    dates += verbalize_date(second, first, day_first=True)[:1]
    fractions = verbalize_fraction(first, second) if 0 < first < second and first_digits[0] != "0" else []
    quotients = combine_readings(left, ["divided by"], right) if first >= second else []
    return (fractions + ratios if second < 10 else ratios + fractions) + quotients + pairs + dates


def _verbalize_telephone_number(text: str) -> list[str]:
    groups = [
        verbalize_cardinal(int(group))[0] if re.fullmatch("[1-9]00", group) else verbalize_digits(group)[0]
        for group in text.split("-")
    ]
    return [*verbalize_digits(text), " ".join(groups)]


def _verbalize_range(low: str, high: str) -> list[str]:
    """Read `low-high` as a range, a telephone number, a subtraction or a sports score."""
    if not (left := verbalize_numeric_expression(low)) or not (right := verbalize_numeric_expression(high)):
        return []
    if re.fullmatch(r"\d{3}-\d{4}", f"{low}-{high}") and not high.endswith("00"):
        return _verbalize_telephone_number(f"{low}-{high}") + combine_readings(left[:1], ["to"], right[:1])
    ranges = combine_readings(left[:3], ["to"], right[:3])
    alternatives = combine_readings(left[:1], ["", "through", "and", "minus"], right[:1])
    scores = combine_readings(left[:1], ["nil"]) if high == "0" else []
    return [ranges[0], *alternatives[:2], *ranges[1:5], *alternatives[2:], *scores]


def _verbalize_measure(amount: str, unit: str) -> list[str]:
    if unit not in UNITS:
        return []
    return combine_readings(verbalize_quantity(amount), inflect_units(UNITS[unit], singular=amount == "1"))


def _verbalize_decade(digits: str) -> list[str]:
    """Read `1990s` or `80s`. With fewer than four digits, the "s" may also mean seconds."""
    readings = [pluralize_number(words) for words in verbalize_number(digits)[: 2 if digits == "2000" else 1]]
    return readings + ([] if len(digits) == 4 else _verbalize_measure(digits, "sec")[:1])


def _verbalize_signed_number(sign: str, expression: str) -> list[str]:
    sign_readings = {"-": ["minus", "negative"], "+": ["plus"], "#": ["number"]}[sign]
    return combine_readings(sign_readings, verbalize_numeric_expression(expression))


def _verbalize_mixed_number(integer: str, fraction_character: str, unit: str) -> list[str]:
    readings = verbalize_fraction_character(fraction_character)
    if integer:
        readings = combine_readings(verbalize_quantity(integer), conjoin_fractions(readings))
    return combine_readings(readings, inflect_units(UNITS.get(unit, [unit]), singular=not integer))


def _verbalize_height(feet: str, inches: str) -> list[str]:
    feet, inches = verbalize_quantity(feet)[0], verbalize_quantity(inches)[0]
    return [
        f"{feet} foot {inches}",
        f"{feet} feet {inches} inches",
        f"{feet} {inches}",
        f"{feet} feet {inches}",
    ]


def _verbalize_dimensions(width: str, height: str) -> list[str]:
    return combine_readings(verbalize_quantity(width), ["by", "times"], verbalize_quantity(height))


#: Patterns in priority order, each with the function that receives its groups. No readings means no match.
_VERBALIZERS: dict[str, Callable[..., list[str]]] = {
    rf"({NUMBER})": verbalize_number,
    r"([-+#])(.+)": _verbalize_signed_number,
    r"(\d{1,3}(?:,\d{3}){0,3}|\d{1,12})(?:st|nd|rd|th)": _verbalize_ordinal_digits,
    r"(\d{1,4})'?s": _verbalize_decade,
    r"([01]?\d|2[0-4])([:.][0-5]\d)?(?::([0-5]\d))?(?:([ap])\.?m)?": _verbalize_time,
    r"(\d{1,4}):(\d{1,4})": _verbalize_ratio,
    r"(\d\d?)([-/.])(\d\d?)\2([12]\d{3}|\d\d)": _verbalize_date,
    r"([12]\d{3})[-/](\d\d)[-/](\d\d)": _verbalize_iso_date,
    r"(\d{1,4})/(\d{1,4})": _verbalize_slash_pair,
    r"(\d+(?:-\d+){2,})": _verbalize_telephone_number,
    r"(\d[^-–]*)[-–](\d[^-–]*)": _verbalize_range,
    rf"(\d*)([{FRACTIONS}])([a-z]*)": _verbalize_mixed_number,
    r"(\d)'(\d\d?)": _verbalize_height,
    rf"({NUMBER})x({NUMBER})": _verbalize_dimensions,
    rf"({NUMBER})-?(\D+)": _verbalize_measure,
}
_COMPILED_VERBALIZERS = [(re.compile(pattern), verbalize) for pattern, verbalize in _VERBALIZERS.items()]
