"""Converts a scored `Assessment` to the JSON of Azure Speech's REST API for short audio."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean
from typing import Any

from saywell.results import Assessment, Insertion, PhoneResult, ProsodyIssueKind, Scores, WordResult
from saywell.text.overrides import strip_overrides
from saywell.text.phones import VOWELS
from saywell_adapters.web.azure_request import AssessmentParameters

type JsonObject = dict[str, Any]

_TICKS_PER_SECOND = 10_000_000
#: The weight in `PronScore` of each component score but the lowest, which takes the remainder.
_COMPONENT_WEIGHT = 0.2
#: The weight of the higher score if there are only two.
_TWO_COMPONENT_WEIGHT = 0.4
_BREAK_ERROR_TYPES: dict[ProsodyIssueKind, str] = {
    "pause_in_phrase": "UnexpectedBreak",
    "missing_pause": "MissingBreak",
}
#: The consonant clusters that can begin an English syllable.
_ONSET_CLUSTERS = frozenset(
    (*prefix.split(), last)
    for last, prefixes in {
        "R": "P,B,T,D,K,G,F,TH,SH,S P,S T,S K",
        "L": "P,B,K,G,F,S,S P",
        "W": "T,D,K,G,S,S K",
        "Y": "P,B,K,G,F,V,M,HH,S P,S K",
        **dict.fromkeys("PTKMN", "S"),
    }.items()
    for prefix in prefixes.split(",")
)


def build_recognition_result(assessment: Assessment, parameters: AssessmentParameters) -> JsonObject:
    """Return the response body for the scored `assessment`."""
    assert assessment.scores
    words = [word for word in assessment.words if not word.optional]
    spoken_words = [word for word in words if word.error != "omitted"]
    spoken_text = " ".join(word.text for word in spoken_words)
    is_complete = len(spoken_words) == len(assessment.words)
    display_text = strip_overrides(assessment.text or "") if is_complete else spoken_text
    hypothesis = {
        "Confidence": round(sum(not word.uncertain for word in spoken_words) / len(words), 3),
        **dict.fromkeys(("Lexical", "ITN", "MaskedITN"), spoken_text.lower()),
        "Display": display_text,
        **_build_full_text_scores(assessment.scores, parameters),
    }
    if parameters.granularity != "FullText":
        hypothesis["Words"] = _build_words(assessment, parameters)
    return {
        "RecognitionStatus": "Success",
        **_build_timing(spoken_words[0].start, spoken_words[-1].end),
        "DisplayText": display_text,
        "NBest": [hypothesis],
    }


def _build_full_text_scores(scores: Scores, parameters: AssessmentParameters) -> JsonObject:
    values: dict[str, float] = {"AccuracyScore": scores.accuracy}
    if parameters.enable_prosody_assessment:
        values["ProsodyScore"] = scores.prosody
    if parameters.dimension == "Comprehensive":
        values["FluencyScore"] = scores.fluency
        components = [*values.values(), *([scores.completeness] if parameters.reference_text else [])]
        values["CompletenessScore"] = scores.completeness
        values["PronScore"] = _compute_pronunciation_score(components)
    return {name: _scale_score(value, parameters) for name, value in values.items()}


def _compute_pronunciation_score(components: Sequence[float]) -> float:
    """Apply Azure's formula to two, three or four scores. The lowest score has the largest weight."""
    lowest, *others = sorted(components)
    weight = _TWO_COMPONENT_WEIGHT if len(components) == 2 else _COMPONENT_WEIGHT
    return lowest + weight * sum(score - lowest for score in others)


def _build_words(assessment: Assessment, parameters: AssessmentParameters) -> list[JsonObject]:
    has_miscues = parameters.enable_miscue and parameters.reference_text is not None
    insertions = [
        item for item in assessment.insertions if has_miscues and item.kind in ("word", "repetition")
    ]
    entries = []
    previous_index = None
    for index, word in enumerate(assessment.words):
        if word.optional:
            continue
        entry = _build_word(word, parameters)
        if word.error != "omitted":
            while insertions and insertions[0].start <= word.start:
                entries.append(_build_inserted_word(insertions.pop(0), parameters))
            if parameters.enable_prosody_assessment:
                entry["Feedback"] = {"Prosody": _build_prosody_feedback(assessment, index, previous_index)}
            previous_index = index
        entries.append(entry)
    return entries + [_build_inserted_word(insertion, parameters) for insertion in insertions]


def _build_word(word: WordResult, parameters: AssessmentParameters) -> JsonObject:
    is_omission = word.error == "omitted" and parameters.enable_miscue
    error_type = "Omission" if is_omission else "Mispronunciation" if word.error else "None"
    entry = _build_word_entry(word.text, word, word.score, error_type, parameters)
    if parameters.granularity == "Phoneme":
        phones = () if is_omission else word.phones
        entry["Syllables"] = [_build_syllable(syllable, parameters) for syllable in _split_syllables(phones)]
        entry["Phonemes"] = [_build_phoneme(phone, parameters) for phone in phones]
    return entry


def _build_inserted_word(insertion: Insertion, parameters: AssessmentParameters) -> JsonObject:
    """Inserted speech is not transcribed, so the entry's `Word` is empty."""
    entry = _build_word_entry("", insertion, 0, "Insertion", parameters)
    return entry | {"Syllables": [], "Phonemes": []} if parameters.granularity == "Phoneme" else entry


def _build_word_entry(
    text: str, interval: WordResult | Insertion, score: int, error_type: str, parameters: AssessmentParameters
) -> JsonObject:
    entry = {
        "Word": text.lower(),
        **_build_timing(interval.start, interval.end),
        "Confidence": 0.0,
        "AccuracyScore": _scale_score(score, parameters),
    }
    if parameters.dimension == "Comprehensive" or parameters.enable_miscue:
        entry["ErrorType"] = error_type
    return entry


def _build_prosody_feedback(assessment: Assessment, index: int, previous_index: int | None) -> JsonObject:
    """Describe the pause before the word at `index`. `previous_index` is that of the preceding spoken word."""
    pause: JsonObject = {"ErrorTypes": ["None"], "BreakLength": 0}
    if previous_index is not None:
        kinds = {issue.kind for issue in assessment.prosody_issues if issue.word == previous_index}
        pause_seconds = assessment.words[index].start - assessment.words[previous_index].end
        pause = {
            "ErrorTypes": [name for kind, name in _BREAK_ERROR_TYPES.items() if kind in kinds] or ["None"],
            **{name: {"Confidence": float(kind in kinds)} for kind, name in _BREAK_ERROR_TYPES.items()},
            "BreakLength": _convert_to_ticks(max(pause_seconds, 0)),
        }
    is_monotone = any(issue.kind == "flat_pitch" for issue in assessment.prosody_issues)
    intonation = {
        "ErrorTypes": ["Monotone"] if is_monotone else [],
        "Monotone": {"Confidence": float(is_monotone)},
    }
    return {"Break": pause, "Intonation": intonation}


def _split_syllables(phones: Sequence[PhoneResult]) -> list[Sequence[PhoneResult]]:
    """Split `phones` by the maximal onset principle."""
    symbols = tuple(phone.phone for phone in phones)
    starts = [0]
    for previous_vowel, vowel in pairwise(index for index, symbol in enumerate(symbols) if symbol in VOWELS):
        start = vowel if symbols[vowel - 1] in {*VOWELS, "NG"} else vowel - 1
        while start - 1 > previous_vowel and symbols[start - 1 : vowel] in _ONSET_CLUSTERS:
            start -= 1
        starts.append(start)
    return [phones[start:end] for start, end in pairwise([*starts, len(phones)]) if end > start]


def _build_syllable(phones: Sequence[PhoneResult], parameters: AssessmentParameters) -> JsonObject:
    return {
        "Syllable": "".join(_format_phone(phone.phone, phone.ipa, parameters) for phone in phones),
        **_build_timing(phones[0].start, phones[-1].end),
        "AccuracyScore": _scale_score(fmean(phone.score for phone in phones), parameters),
    }


def _build_phoneme(phone: PhoneResult, parameters: AssessmentParameters) -> JsonObject:
    symbol, score = _format_phone(phone.phone, phone.ipa, parameters), _scale_score(phone.score, parameters)
    entry = {"Phoneme": symbol, **_build_timing(phone.start, phone.end), "AccuracyScore": score}
    if parameters.n_best_phoneme_count:
        candidates = [{"Phoneme": symbol, "Score": score}]
        if phone.heard and phone.heard_ipa:
            heard_symbol = _format_phone(phone.heard, phone.heard_ipa, parameters)
            candidates.insert(0, {"Phoneme": heard_symbol, "Score": _scale_score(100, parameters)})
        entry["NBestPhonemes"] = candidates[: parameters.n_best_phoneme_count]
    return entry


def _format_phone(arpabet: str, ipa: str, parameters: AssessmentParameters) -> str:
    """Return a phone's symbol in the requested alphabet. Azure's IPA has no length marks."""
    if parameters.phoneme_alphabet == "IPA":
        return ipa.replace("ː", "")
    return "ax" if ipa == "ə" else "h" if arpabet == "HH" else arpabet.lower()


def _scale_score(score: float, parameters: AssessmentParameters) -> float:
    """Convert `score`, from 0 to 100, to the requested grading system."""
    return round(score / 20, 2) if parameters.grading_system == "FivePoint" else round(float(score), 1)


def _build_timing(start_seconds: float, end_seconds: float) -> JsonObject:
    offset = _convert_to_ticks(start_seconds)
    return {"Offset": offset, "Duration": _convert_to_ticks(end_seconds) - offset}


def _convert_to_ticks(seconds: float) -> int:
    return round(seconds * _TICKS_PER_SECOND)
