"""Finds the parts of a worksheet that a reader may skip: labels, list markers, directions, notes and gaps."""

import re
from collections.abc import Iterator
from typing import Literal

from saywell.text.characters import GAP, NOTE, OPTIONAL_END, OPTIONAL_START
from saywell.text.list_markers import find_list_markers
from saywell.text.mapped_text import MappedText
from saywell.text.speaker_labels import find_speaker_labels
from saywell.text.word_classes import load_word_classes

#: A `marker` starts a turn or a list item. The empty string means that the token must be read.
type OptionalKind = Literal["", "marker", "aside", "gap", "note"]

_IPA_SYMBOL = "[\u0250-\u02afˈˌːæðθŋᵻᵊ]"
#: Between slashes: anything with an IPA symbol, or a plain transcription such as /bed/.
_SLASHED_NOTE = re.compile(
    rf"(?<!\d)/(?=[^/\n]{{0,120}}{_IPA_SYMBOL})(?:(?! )[^/\n]{{1,120}}| [^/\n]{{1,120}} )/"
    r"|(?<![\w/:.])/[a-z':.]{1,16}/(?![\w/])"
)
_BRACKETED_NOTE = re.compile(rf"[\[(](?=[^\[\]()\n]{{0,60}}{_IPA_SYMBOL})[^\[\]()\n]{{1,60}}[\])]")
_GAP = re.compile(
    r"""(?:(?<![\w'’])[A-Za-z](?=__))? (?: _++(?:[ ]_++)+ | _{2,}+ | (?<!\S)_(?![\w]) | ＿++ )
      (?:(?:'?s|ed|ing|er|est|ly)\b)?
    | \b[A-Za-z]{1,8}_[a-z]{1,2}\b(?![@.]\w) | \.{5,}+ | …{2,}+\.*+ | (?<=[ ])-{4,}+
    | \[[ ]{1,20}\] | \([ ]{2,20}\)""",
    re.VERBOSE,
)
_SUPERSCRIPT = re.compile("[⁰¹²³⁴-⁹]+")
_FROM_SUPERSCRIPT = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_EXPONENT_BASE = re.compile(r"(?:(?<![\d,.])\d{1,3}|\d\.\d+|\dm|km|cm|ft|\sm)$")
_VARIABLE = re.compile(r"(?<![A-Za-z'’])[a-z]$")
_BRACKETED_FOOTNOTE = re.compile(r"\[\^?([0-9]{1,3})\]|(?<=[a-z]{2}[.,])\(([0-9]{1,2})\)")

_DIRECTION = (
    r"(?:laugh|sigh|smil|nod|paus|whisper|shout|cough|cr[iy]|giggl|shrug|gasp|yawn|scream|grin|chuckl|frown|sob)"
    r"(?:e?s|[bdn]?ing|e|ter)?|(?:long|short) pause|aside|applause|silence|exits?|exeunt|enters|offstage"
    r"|(?:n|v|adj|adv|prep|pron|conj|pl)\.?"
)
_ASIDE = re.compile(
    rf"""\[[^\[\]]{{1,600}}\] | {OPTIONAL_START}[^{OPTIONAL_START}{OPTIONAL_END}]*{OPTIONAL_END}
    | \((?-x:(?i:{_DIRECTION}))\)
    # The cue or the number of a gap: "She ____ (go) home", "(1) ____".
    | (?<={GAP})[ ]*\([^()\s]+(?:[ ][^()\s]+){{0,2}}\) | \(\d\d?\)(?=[ ]*{GAP})
    # A direction that fills a line: "(She opens the door.)" between two turns.
    | (?P<line>(?<=\n)|^)[ ]*\([^()\n]{{1,300}}\)[ \r]*(?=\n|$)""",
    re.VERBOSE,
)
#: Round brackets between sentences that start with a verb and no subject: "Come in. (opens the door)".
_SUBJECTLESS_CLAUSE = re.compile(r"(?:^|(?<=[.?!\n]))[ ]?\((?P<verb>[A-Za-z]+(?:s|ing))\b[^()\n]{0,200}\)")
_DIRECTION_AFTER_LABEL = re.compile(r" *\([^()\n]{1,300}\)")


def mark_notes_and_gaps(text: MappedText) -> MappedText:
    """Replace notes and gaps by their control characters, and enclose footnote marks as optional.

    This precedes character normalization, which would lose IPA symbols and superscripts.
    """
    text = text.substitute(_SLASHED_NOTE, NOTE).substitute(_BRACKETED_NOTE, NOTE)
    text = text.substitute(
        _BRACKETED_FOOTNOTE, lambda match: f"{OPTIONAL_START}{match[1] or match[2]}{OPTIONAL_END}"
    )
    return text.substitute(_GAP, GAP).substitute(_SUPERSCRIPT, _replace_superscript)


def find_optional_spans(text: str) -> Iterator[tuple[int, int, OptionalKind]]:
    """Yield the (start, end, kind) of each optional span of the normalized `text`, in no particular order."""
    labels = find_speaker_labels(text)
    for start, end in (*labels, *find_list_markers(text)):
        yield start, end, "marker"
    for _, end in labels:
        if direction := _DIRECTION_AFTER_LABEL.match(text, end):
            yield *direction.span(), "aside"
    for match in _SUBJECTLESS_CLAUSE.finditer(text):
        word_class = load_word_classes().get(match["verb"].lower(), "")
        if word_class.startswith("VBZ") or (match["verb"].islower() and re.search("VB[ZG]", word_class)):
            yield *match.span(), "aside"
    for match in _ASIDE.finditer(text):
        if labels or match["line"] is None:
            yield *match.span(), "aside"


def _replace_superscript(match: re.Match[str]) -> str | None:
    left = match.string[max(match.start() - 8, 0) : match.start()]
    if match[0] in ("²", "³"):
        if _EXPONENT_BASE.search(left):
            return None
        if _VARIABLE.search(left):
            return " squared " if match[0] == "²" else " cubed "
    return f"{OPTIONAL_START}{match[0].translate(_FROM_SUPERSCRIPT)}{OPTIONAL_END}"
