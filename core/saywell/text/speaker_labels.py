"""Finds the speaker labels of a dialogue ("A:", "WAITER:", "Mrs Lee:"), as opposed to headings ("Note:")."""

import re

from saywell.text import abbreviations, numbers
from saywell.text.list_markers import LINE_START, get_left_context
from saywell.text.word_classes import is_common_word

_ROLE = re.compile(
    r"""\w*(?:man|woman|person)|boy|girl|lady|child|kid|friend|mother|father|mum|mom|dad|son|daughter|brother|sister
    |wife|husband|grand[mp]a|grandmother|grandfather|aunt|uncle|teacher|student|pupil|tutor|professor|class|speaker
    |partner|narrator|host|guest|waiter|waitress|server|customer|client|clerk|cashier|assistant|agent|receptionist
    |shopkeeper|seller|buyer|manager|boss|secretary|doctor|nurse|patient|dentist|pharmacist|driver|passenger|tourist
    |guide|visitor|stranger|neighbou?r|officer|interviewer|interviewee|candidate|examiner|reporter|presenter|caller
    |operator|attendant|librarian|coach|chef|judge|king|queen|prince|princess|chorus|voice|all|both|everyone|me|you
    |mark|bill|will|rose|grace|may|pat|sue|rob|frank|jack|bob|nick|max|joy|hope|dawn|ray|chuck|drew|grant""",
    re.VERBOSE,
)
#: Headings that are part of the text however many a text has.
_HEADING = re.compile(
    r"""(?:note|tip|hint|example|rule|step|fact|reason|instruction|direction|ingredient|task|exercise|lesson|unit|part
    |chapter|section|day|week|advantage|disadvantage|problem|solution|result|pro|con)s?
    |warning|caution|danger|attention|notice|important|remember|reminder|listen|look|please|dear|first|second|third
    |finally|name|age|address|date|time|place|price|phone|email|title|subject|topic|to|from|summary|conclusion
    |grammar|vocabulary|pronunciation|spelling|definition|synonym|antonym|idiom|proverb|quiz|recap|update|disclaimer
    |homework|breakfast|lunch|dinner|morning|afternoon|evening|today|tomorrow|yesterday|nb|ps|he|she|it|we|they|i""",
    re.VERBOSE,
)
_CALENDAR_WORDS = {*abbreviations.WEEKDAYS, *numbers.MONTHS} - {"april", "may", "june"}
_NAME = r"(?:(?i:mrs?|ms|dr|prof)\.[ ]?)?[A-Z][A-Za-z'-]{0,20}+\d?"
_LABEL = re.compile(
    rf"""(?<![\w'-])(?P<name>{_NAME}(?:[ ](?:{_NAME}|\#?\d\d?|&|[a-z]{{2,14}}+)){{0,2}}|[a-z])
    (?:[ ]?(?:\([^()\n]{{1,80}}\)|\[[^\[\]\n]{{1,80}}\]))?[ ]?:(?!//|(?<=\d:)\d)(?=\s*+(?P<first_character>\S))""",
    re.VERBOSE,
)
_DASH_LABEL = re.compile(rf"^(?P<name>{_NAME}(?: {_NAME})?) [-–—](?= [A-Z])", re.MULTILINE)
_TURN_START = re.compile(r"""(?:[.?!…\])\ue000]["'”]?|\n\d+)\s+$""")


def find_speaker_labels(text: str) -> list[tuple[int, int]]:
    """Return the (start, end) of each label, including its colon or, in "Tom – Hello", its dash."""
    dash_labels = [match.span() for match in _DASH_LABEL.finditer(text) if _names_person(match["name"])]
    return _find_colon_labels(text) + (dash_labels if len(dash_labels) > 1 else [])


def _find_colon_labels(text: str) -> list[tuple[int, int]]:
    if ":" not in text:
        return []
    candidates = [match for match in _LABEL.finditer(text) if _may_be_label(match)]
    # Any name may speak in a dialogue ("Fox:", "Crow:"), but a single label must name a person.
    turns = [match for match in candidates if not match["first_character"].islower()]
    in_dialogue = set(turns) if len(turns) > 1 else set()
    return [match.span() for match in candidates if match in in_dialogue or _names_person(match["name"])]


def _may_be_label(match: re.Match[str]) -> bool:
    left, words = get_left_context(match.string, match.start()), match["name"].split()
    first_word = words[0].lower()
    return bool(
        (LINE_START.search(left) or _TURN_START.search(left))
        and not (_HEADING.fullmatch(first_word) or first_word in _CALENDAR_WORDS)
        # A lowercase word makes a clause ("Tom said:"), unless it is a role ("Shop assistant:").
        and all(not word.islower() or word == "and" or _ROLE.fullmatch(word) for word in words[1:])
    )


def _names_person(name: str) -> bool:
    words = re.findall(r"[a-z']+", name.lower())
    if len(words) > 1 and len(words[-1]) == 1:  # "Speaker A"
        words.pop()
    return (
        words[0] in ("mr", "mrs", "ms", "miss", "dr", "prof")
        or bool(_ROLE.fullmatch(words[-1]))
        or all(
            len(word) == 1 or word == "and" or _ROLE.fullmatch(word) or not is_common_word(word)
            for word in words
        )
    )
