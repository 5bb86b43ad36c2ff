"""Each heteronym's two readings, and the parts of speech and collocations that go with each."""

import re
from typing import NamedTuple


class Heteronym(NamedTuple):
    #: Matches the space-separated phones of one reading, called the marked one.
    pattern: str
    #: For each of the tagger's roles, how much likelier the word is to have it with this reading than an average word.
    #: A role that both readings have never settles the choice.
    marked_weights: dict[str, float]
    unmarked_weights: dict[str, float]
    #: (pattern, factor for the odds of the marked reading). A pattern is searched in the lowercase sentence, which
    #: has "@" for the word and spaces around its punctuation.
    collocations: tuple[tuple[str, float], ...]


_LATER_STRESS = r"^[^012]*[02].*1"
_FINAL_Z = r"UW. Z|OW1 Z|AW1 Z"
# Rows of (words, pattern, marked weights, unmarked weights). A word that ends in "+" also takes -s.
_ROWS = (
    ("record+ object+ project+ conflict+ rebel+ convict+ desert+", _LATER_STRESS, "verb 0.7", "noun 1, adjective 0.3"),
    ("conduct insult+ extract+ suspect+", _LATER_STRESS, "verb 1", "noun 0.6, adjective 0.1"),
    ("present", _LATER_STRESS, "verb 0.7", "noun 1, adjective 1.5, adverb 0.2"),
    ("presents", _LATER_STRESS, "verb 1.5", "noun 1"),
    ("subject+ progress", _LATER_STRESS, "verb 0.15", "noun 1, adjective 0.5"),
    ("perfect", _LATER_STRESS, "verb 0.05", "adjective 1, noun 0.1, adverb 0.1"),
    ("produce reject+ refuse convert+", _LATER_STRESS, "verb 1", "noun 0.1, adjective 0.02"),
    ("content", _LATER_STRESS, "adjective 0.6, verb 0.05, past 0.3, adverb 0.2", "noun 1, adjective 0.05"),
    ("contents", _LATER_STRESS, "verb 0.02", "noun 1"),
    ("invalid", _LATER_STRESS, "adjective 1, past 0.5", "noun 0.1"),
    ("attribute+ console+ defect+", _LATER_STRESS, "verb 1, noun 0.05", "noun 0.7, adjective 0.1"),
    ("permit+", _LATER_STRESS, "verb 1, noun 0.1", "noun 0.6"),
    # Native speakers stress these verbs either way.
    (
        "contest+ contract+ contrast+ export+ import+ digest+ escort+",
        _LATER_STRESS, "verb 0.7", "noun 1, adjective 0.2, verb 0.15",
    ),
    (
        "protest+ increase+ decrease+ discount+ transfer+ transport+ update+ upgrade+ survey+ impact+ combat compound+"
        " refund+ insert+",
        _LATER_STRESS, "verb 0.8, noun 0.1", "noun 0.9, verb 0.15, adjective 0.1",
    ),
    ("upset", _LATER_STRESS, "verb 1, past 1, adjective 1, noun 0.02", "noun 0.15, adjective 0.1"),
    ("address recall", _LATER_STRESS, "verb 1, noun 0.5", "noun 0.4, verb 0.06"),
    ("use abuse misuse reuse excuse+ uses abuses", _FINAL_Z, "verb 1", "noun 0.6"),
    ("close", _FINAL_Z, "verb 1, noun 0.03", "adjective 1, adverb 1.5, noun 0.02"),
    ("house", _FINAL_Z, "verb 0.02", "noun 1, adjective 0.3, adverb 0.1"),
    ("estimate+ graduate+ advocate+ duplicate+", "EY. T", "verb 1", "noun 0.7, adjective 0.3"),
    ("associate+ delegate+ coordinate+", "EY. T", "verb 1, noun 0.06", "noun 0.7, adjective 0.3"),
    ("separate alternate elaborate", "EY. T", "verb 1", "adjective 1, noun 0.1, adverb 0.3, past 0.1"),
    ("appropriate approximate deliberate moderate intimate", "EY. T", "verb 0.15", "adjective 1, noun 0.1, past 0.1"),
    ("live", "IH", "verb 1", "adjective 0.4, adverb 0.3, noun 0.03"),
    ("lives", "IH", "verb 3", "noun 1"),
    ("read", "EH", "past 0.6, adjective 0.1", "verb 1, noun 0.05"),
    ("wind+", "AY", "verb 0.5", "noun 1, adjective 0.3"),
    ("wound", "AW", "past 1", "noun 1, verb 0.3, adjective 0.1"),
    ("tear", "EH", "verb 1, noun 0.2", "noun 0.3, adjective 0.1"),
    ("tears", "EH", "verb 0.5, noun 0.02", "noun 1"),
    ("lead", "EH", "noun 0.2, adjective 0.1", "verb 1, noun 0.3, adjective 0.15"),
    ("dove", "OW", "past 0.5", "noun 1, adjective 0.1"),
    ("bow+", "AW", "verb 1, noun 0.3", "noun 0.7, adjective 0.2"),
    ("sow+", "AW", "noun 0.3", "verb 1"),
    ("row+", "AW", "noun 0.08, verb 0.08", "noun 1, verb 1"),
    ("bass", "AE", "noun 0.4, adjective 0.1", "noun 0.6, adjective 0.6"),
    ("minute", "AY", "adjective 0.1", "noun 1, adjective 0.05, adverb 0.1"),
    ("resume+", "EY", "noun 0.7", "verb 1"),
    ("polish", "OW", "adjective 1, noun 0.4", "verb 1, noun 0.2"),
    ("used", "UW1 S", "", ""),
)  # fmt: skip

_POSSESSIVE = "(?:my|your|his|her|our|their)"
_PAST_TIME = (
    r"yesterday|ago|last (?:night|week|weekend|month|year|summer|winter|term|\w+day)|in (?:19|20)\d\d"
)
_NEARBY = r"(?: [^ @]+){0,6}"


def _match_nearby(words: str) -> str:
    """Return a pattern for one of the alternatives `words` within seven words of the heteronym."""
    return rf"\b(?:{words}){_NEARBY} @|@{_NEARBY} (?:{words})\b"


_COLLOCATIONS: dict[str, tuple[tuple[str, float], ...]] = {
    "read": (
        (r"(?:\b(?:have|has|had|ha(?:ve|s|d)n't)|'ve)(?: never| ever| just| already| not)* @", 100),
        (r"\b(?:i|we|you|they)(?: \w+ly)? @", 0.5),
        (r"^(?:have|has|had|ha(?:ve|s|d)n't) \w+(?: ever| never| already)? @", 100),
        (_match_nearby(_PAST_TIME), 4),
        (rf"^(?:\w+ ){{0,3}}(?:{_PAST_TIME})(?: \w+)?(?: ,)? (?:i|we|you|they) @", 50),
        (
            rf"^(?:i|we|you|they) @(?: (?!that|which|when|and|but|i\b|you\b|from"
            rf"|since)\w+){{0,7}} (?:{_PAST_TIME})(?![\w'])",
            50,
        ),
        (_match_nearby(r"every|always|usually|often|sometimes|nowadays"), 0.4),
    ),
    "use": ((r"\b(?:did|didn't)(?: (?!what|which)\w+){0,2} @ to\b", 1e-8), (r"\b(?:what|which|how)\b.* @ to\b", 1e8)),
    "close": (
        (r"@ (?:to|by|together|enough|friends?|relatives?|relationship|attention|call|look)\b", 0.02),
        (r"\b(?:to|will|must|can|should|please|they|we) @ (?:to|by)\b", 100),
        (r"\b(?:a|the) @ (?:of\b|[,.?])", 30),
    ),
    "live": (
        (
            r"@ (?:music|shows?|concerts?|bands?|broadcasts?|tv|television"
            r"|performances?|stream\w*|wires?|audience)\b",
            0.001,
        ),
        (r"\b(?:play|perform|broadcast|stream|sing|sang|watch|saw|see|seen|shown)\w*(?: \w+){0,3}(?<! to) @", 0.1),
    ),
    "lead": (
        (
            r"@ (?:pipes?|pencils?|paint|poisoning|weights?|bullets?|levels?)\b"
            r"|\b(?:made of|pencil|heavy as|contains?) @",
            100,
        ),
        (_match_nearby("metals?|heavy|iron|copper|zinc|gold|mercury|toxic|poisonous|pencil"), 10),
        (
            r"\b(?:t[ao]\w+|in|into|follow\w*) (?:the|a|my|your|his|her|our"
            r"|their) @|@ (?:singer|role|actor|guitar\w*)",
            0.02,
        ),
    ),
    "tear": (
        (_match_nearby(r"eyes?|cheeks?|face|cr[iy]\w*|shed|wip\w+|roll\w+|gas"), 0.03),
        (_match_nearby(r"shirt|dress|jeans|trousers|paper|page|cloth|coat|jacket|sleeve|muscle|wear and"), 8),
    ),
    "wind": (
        (r"@ (?:up|down|through|around|its way)\b", 4),
        (r"@ (?:blew|blows?|power|farms?|energy|turbines?)\b", 0.02),
    ),
    "bow": (
        (rf"\b(?:t[ao]\w+|g[ai]ve\w*|made) a(?: \w+)? @|\b(?:deep|low|polite) @|@ (?:down|{_POSSESSIVE} heads?)\b", 15),
        (_match_nearby("ship|boat|audience|stage"), 8),
        (_match_nearby(r"arrows?|tie|tied|ribbon|hair|violin|cello|archer|hunter"), 0.05),
    ),
    "row": ((r"\b(?:ha[dsv]\w*) an?(?: \w+)? @(?! of)|@ (?:with|about|over)\b|\b(?:terrible|blazing|furious) @", 40),),
    "bass": (
        (_match_nearby(r"fish\w*|caught|catch|lake|river|sea|grilled"), 15),
        (_match_nearby(r"guitar|play\w*|sing\w*|voice|drums?|band"), 0.05),
    ),
    "minute": ((r"@ (?:details?|amounts?|particles?|quantit\w+|traces?|differences?|creatures?|organisms?)\b", 100),),
    "subject": ((r"\b(?:is|are|was|were|be) @ to\b", 0.02),),
    "content": ((r"\b(?:am|is|are|was|were|be|fe[el]\w+|seem\w*|look\w*|quite|very|perfectly) @", 15),),
}  # fmt: skip


def _parse_weights(text: str) -> dict[str, float]:
    return {role: float(weight) for role, weight in re.findall(r"(\w+) ([\d.]+)", text)}


#: By lowercase written form.
HETERONYMS = {
    form: Heteronym(pattern, _parse_weights(marked), _parse_weights(unmarked), _COLLOCATIONS.get(stem, ()))
    for words, pattern, marked, unmarked in _ROWS
    for word in words.split()
    for stem in [word.removesuffix("+")]
    for form in ([stem, f"{stem}s"] if word != stem else [stem])
}
