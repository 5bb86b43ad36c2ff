"""Expansion tables for abbreviations, units and symbols.

Each maps a lowercase written form to its readings, most likely first. An uppercase letter in a reading is
pronounced as the name of that letter.
"""

from saywell.text.characters import DIVIDED_BY, GAP, GREATER_THAN, LESS_THAN, MINUS, NOTE, PER, POWER, RANGE


def _parse_table(text: str) -> dict[str, list[str]]:
    """Parse `key reading, reading; key reading` into a mapping from key to readings."""
    rows = (row.strip().partition(" ") for row in text.split(";"))
    return {key: readings.split(", ") for key, _, readings in rows}


#: Abbreviations that precede a name or phrase, so their period does not end a sentence.
TITLES = _parse_table("""
    mr mister; mrs missus, mrs; ms miz; mx mix; prof professor, prof; mt mount; messrs messrs;
    capt captain; sgt sergeant; lt lieutenant; dr doctor, drive; st saint, street; vs versus, V S;
    e.g for example, E G; i.e that is, I E; cf compare, C F; approx approximately
""")
#: Expanded only when a period and a name follow; otherwise read as written.
RANKS = _parse_table(
    "rev reverend; gen general; col colonel; gov governor; sen senator; rep representative; ft fort"
)
#: Expanded in every context.
COMMON = _parse_table("""
    etc et cetera; jr junior; sr senior; ave avenue; rd road; blvd boulevard; ltd limited; dept department;
    inc incorporated, inc; corp corporation, corp; bros brothers; govt government; hwy highway;
    tel telephone; ph.d P H D; phd P H D; ok okay; w/o without; n/a N A, not applicable; c/o care of;
    asap A S A P, A sap; and/or and or; c++ C plus plus; c# C sharp; misc miscellaneous; pls please;
    w/out without; b/c because; esp especially, E S P; adj adjective; adv adverb; colloq colloquial
""")
#: The placeholders of learner's dictionaries.
PLACEHOLDERS = _parse_table("""
    sb somebody, someone; sby somebody, someone; smb somebody, someone; s.b somebody, someone;
    s.o someone, somebody; sth something; smth something; sthg something; s.th something; swh somewhere
""")
#: Expanded only when a period and a number follow; otherwise read as written.
NUMBER_PREFIXES = _parse_table("""
    no number; nos numbers; p page, P; pp pages; vol volume; fig figure; ch chapter; apt apartment;
    ext extension; ex exercise; est established
""")
MONTHS = _parse_table("""
    jan january; feb february; mar march; apr april; jun june; jul july; aug august; sep september;
    sept september; oct october; nov november; dec december
""")
DAYS = _parse_table("""
    mon monday; tue tuesday; tues tuesday; wed wednesday; thu thursday; thur thursday; thurs thursday;
    fri friday; sat saturday; sun sunday
""")
WEEKDAYS = tuple(dict.fromkeys(readings[0] for readings in DAYS.values()))
#: Month and day abbreviations that are also ordinary words or names.
AMBIGUOUS_DATE_WORDS = frozenset({"jan", "mar", "wed", "sat", "sun"})
#: Initialisms that are spelled like an ordinary word.
INITIALISMS = frozenset(
    {"us", "it", "who", "am", "id", "un", "la", "ai", "ad", "eu", "pa", "ma", "ba", "er", "sat"}
)

SYMBOLS = _parse_table(f"""
    & and; % percent; + plus, and; = equals, is, is equal to, makes, equal; × times, by, multiplied by; ÷ divided by;
    @ at; $ dollars; £ pounds; € euros; ¥ yen; ₹ rupees; ° degrees; ² squared; ³ cubed;
    {MINUS} minus, take away;
    {DIVIDED_BY} divided by, over, out of; {POWER} to the power of, to the power, to the; {PER} per, a, an;
    {RANGE} to, through, till, until, minus; ± plus or minus, plus minus; √ the square root of, square root of, root;
    {LESS_THAN} is less than, less than, is smaller than; ≤ is less than or equal to, less than or equal to;
    {GREATER_THAN} is greater than, greater than, is more than, is bigger than, more than, is larger than;
    ≥ is greater than or equal to, greater than or equal to; ≠ is not equal to, does not equal, is not;
    ≈ is approximately, is approximately equal to, approximately, is about, about; {GAP} blank; {NOTE} blank
""")
#: Currency symbol to (major unit, minor unit).
CURRENCIES = {
    "$": ("dollar", "cent"), "£": ("pound", "pence"), "€": ("euro", "cent"),
    "¥": ("yen", ""), "₹": ("rupee", ""),
}  # fmt: skip
SCALES = _parse_table("k thousand, K; m million; mn million; b billion; bn billion; tn trillion")
#: Units that follow a number. `*` marks the position of the plural suffix.
UNITS = _parse_table("""
    % percent; ¢ cent*; $ dollar*; € euro*; £ pound*; p P, pence; usd dollar*, U S dollar*, U S D;
    eur euro*; gbp pound*; km kilometer*, K; m meter*, million, minute*, mile*; cm centimeter*;
    mm millimeter*; mi mile*; ft foot*; yd yard*; kg kilogram*, kilo*; g gram*, G; mg milligram*;
    lb pound*; lbs pound*; oz ounce*; l liter*; ml milliliter*; tsp teaspoon*; tbsp tablespoon*;
    mph mile* per hour, mile* an hour, M P H; km/h kilometer* per hour, kilometer* an hour;
    kph kilometer* per hour, K P H; m/s meter* per second; h hour*; hr hour*; hrs hour*; min minute*;
    mins minute*; sec second*; secs second*; ms millisecond*; yr year*; yrs year*; kb kilobyte*, K B;
    mb megabyte*, M B; gb gigabyte*, gig*, G B; tb terabyte*; hz hertz; khz kilo hertz; mhz megahertz;
    ghz gigahertz; w watt*, W; kw kilowatt*; kwh kilowatt hour*; v volt*, V; ° degree*;
    °c degree* celsius, degree*, degree* C, degree* centigrade, celsius;
    °f degree* fahrenheit, degree*, degree* F, fahrenheit; m² square meter*, meter* squared;
    m³ cubic meter*; km² square kilometer*; cm² square centimeter*; ft² square foot*; ² squared; ³ cubed;
    sq square; am A M; a.m A M; pm P M; p.m P M; bc B C; x times, X, by, multiplied by; k K, thousand; bn billion;
    wk week*; mo month*; gal gallon*; doz dozen
""")


def inflect_units(templates: list[str], *, singular: bool) -> list[str]:
    """Expand the `*` in each unit template to its singular or plural form.

    The plural readings end with the first singular form, which is correct before a noun: "a 5 km run".
    """
    singulars = [template.replace("*", "") for template in templates]
    plurals = [
        template.replace("foot*", "feet").replace("yen*", "yen").replace("*", "s") for template in templates
    ]
    return singulars if singular else list(dict.fromkeys([*plurals, singulars[0]]))
