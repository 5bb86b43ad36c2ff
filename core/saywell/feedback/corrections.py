"""Describes each fault in the words of an assessment."""

from collections.abc import Iterator

from saywell.curriculum.common_words import load_common_words
from saywell.curriculum.lessons import load_curriculum
from saywell.feedback.faults import Correction, Fault
from saywell.feedback.prosody_faults import find_prosody_faults, is_whispered
from saywell.feedback.spelling import get_spoken_form, mark_phone
from saywell.feedback.word_states import enumerate_assessed_words
from saywell.feedback.wording import describe_phone_error, find_confusable_word, format_advice, mark_example
from saywell.i18n.messages import Message
from saywell.results import Assessment, Insertion, PhoneResult, WordResult
from saywell.text.phones import IPA, VOWELS, strip_stress

__all__ = ["Correction", "find_faults", "find_phone_faults", "select_phone_tip", "select_stress_tip"]

#: A flag with lower confidence is displayed on its word, but produces no correction.
MIN_CONFIDENCE = 0.5
_DEFAULT_CONFIDENCE = 0.75
#: With this many flags, on more than half of its phones, a word was probably skipped or replaced.
_MIN_UNRECOGNIZED_FLAG_COUNT = 3
#: Contrasts with a low functional load: they distinguish few words.
_LOW_LOAD_CONTRASTS = {
    frozenset(pair.split()) for pair in ("DH D", "DH Z", "TH F", "ZH SH", "ZH JH", "UH UW", "N NG")
}
#: Contrasts that a whisper neutralizes.
_VOICING_CONTRASTS = {
    frozenset(pair.split()) for pair in ("B P", "D T", "G K", "V F", "DH TH", "Z S", "ZH SH", "JH CH")
}


def find_faults(
    assessment: Assessment, variant: int = 0, *, min_confidence: float = MIN_CONFIDENCE
) -> list[Fault]:
    """Return all faults, unranked. `variant` rotates tips; `min_confidence` (0-1) filters phone flags."""
    return [
        *find_phone_faults(assessment, variant, min_confidence),
        *_find_stress_faults(assessment, variant),
        *_find_insertion_faults(assessment, variant),
        *_find_omission_faults(assessment, variant),
        *find_prosody_faults(assessment, variant),
    ]


def find_phone_faults(
    assessment: Assessment, variant: int = 0, min_confidence: float = MIN_CONFIDENCE
) -> Iterator[Fault]:
    """Yield a fault for each flagged phone, or one fault with no `sound` for a word that is mostly flagged."""
    ignored_contrasts = _VOICING_CONTRASTS if is_whispered(assessment) else set()
    for word_index, word in enumerate_assessed_words(assessment):
        flagged_phones = {
            index: phone
            for index, phone in enumerate(word.phones)
            if phone.error
            and _get_confidence(phone) >= min_confidence
            and {phone.phone, phone.heard} not in ignored_contrasts
        }
        if len(flagged_phones) >= _MIN_UNRECOGNIZED_FLAG_COUNT and 2 * len(flagged_phones) > len(word.phones):
            problem = format_advice("problem.unrecognized_word", word=word.text)
            tip = _select_reading_tip(assessment, word_index) or format_advice("tip.unrecognized_word")
            yield Fault(
                Correction(kind="distorted", grade="error", word=word_index, problem=problem, tip=tip), 1.5
            )
            continue
        for phone_index, phone in flagged_phones.items():
            assert phone.error
            correction = Correction(
                kind=phone.error,
                grade=phone.grade,
                word=word_index,
                phone=phone_index,
                sound=phone.phone,
                heard=phone.heard,
                problem=describe_phone_error(assessment, word_index, phone_index),
                tip=select_phone_tip(word, phone_index, variant),
            )
            yield Fault(correction, _get_confidence(phone) ** 2 * _compute_functional_load(word, phone))


def select_phone_tip(word: WordResult, phone_index: int, variant: int) -> Message:
    phone, curriculum = word.phones[phone_index], load_curriculum()
    tips = list(curriculum.list_tips(phone.phone, phone.heard))
    if phone.diagnosis:
        # The substitution-specific tips stay first, because they subsume the diagnosis.
        specific_tip_count = len(curriculum.sounds[phone.phone].instead.get(phone.heard or "", ()))
        tips.insert(specific_tip_count, format_advice(f"tip.{phone.diagnosis}"))
    elif phone.error == "omitted" and phone_index == len(word.phones) - 1:
        tips.insert(0, format_advice("tip.ending"))
    return tips[variant % len(tips)]


def select_stress_tip(assessment: Assessment, word_index: int, variant: int) -> Message:
    """Return a tip that marks the stressed vowel, if the word has exactly one and its letters are known."""
    stressed_indexes = [
        index for index, phone in enumerate(assessment.words[word_index].phones) if phone.stress == 1
    ]
    if (
        len(stressed_indexes) == 1
        and (marked := mark_phone(assessment, word_index, stressed_indexes[0])).letters
    ):
        # Uppercase keeps the mark visible in plain text.
        marked = marked._replace(
            prefix=marked.prefix.lower(), letters=marked.letters.upper(), suffix=marked.suffix.lower()
        )
        return format_advice("tip.stress", variant=variant, word=marked.message)
    return format_advice("tip.stress_unknown")


def _get_confidence(phone: PhoneResult) -> float:
    return _DEFAULT_CONFIDENCE if phone.confidence is None else phone.confidence


def _compute_functional_load(word: WordResult, phone: PhoneResult) -> float:
    """Return the relative importance of `phone` in distinguishing `word` from other words."""
    load = 1.4 if find_confusable_word(word) else 1.0
    if phone.phone in VOWELS and phone.stress == 0:
        load *= 0.6
    return load * 0.7 if {phone.phone, phone.heard} in _LOW_LOAD_CONTRASTS else load


def _select_reading_tip(assessment: Assessment, word_index: int) -> Message | None:
    """Return a tip that spells out a number, symbol or abbreviation, or None for an ordinary word."""
    text, spoken_form = assessment.words[word_index].text, get_spoken_form(assessment, word_index)
    return None if spoken_form == text else format_advice("tip.spoken_form", word=text, spoken=spoken_form)


def _find_stress_faults(assessment: Assessment, variant: int) -> Iterator[Fault]:
    for index, word in enumerate_assessed_words(assessment):
        if word.stress_error:
            problem = format_advice("problem.stress", word=word.text)
            tip = select_stress_tip(assessment, index, variant)
            yield Fault(Correction(kind="stress", word=index, problem=problem, tip=tip))


def _find_insertion_faults(assessment: Assessment, variant: int) -> Iterator[Fault]:
    assessed_words = dict(enumerate_assessed_words(assessment))
    for insertion in assessment.insertions:
        index = insertion.word
        if insertion.kind == "word" and assessment.mode == "read":
            problem, tip = _describe_added_word(assessment, insertion), format_advice("tip.added_word")
            yield Fault(Correction(kind="added_word", problem=problem, tip=tip))
        elif index is None or index not in assessed_words:
            continue
        elif insertion.kind == "vowel":
            problem = format_advice("problem.added_vowel", word=assessed_words[index].text)
            tip = format_advice("tip.added_vowel", variant=variant)
            yield Fault(Correction(kind="added_vowel", word=index, problem=problem, tip=tip))
        elif insertion.kind == "consonant":
            problem = _describe_added_consonant(assessed_words[index], insertion)
            tip = format_advice("tip.added_consonant", variant=variant)
            yield Fault(Correction(kind="added_consonant", word=index, problem=problem, tip=tip))


def _describe_added_consonant(word: WordResult, insertion: Insertion) -> Message:
    if insertion.heard not in IPA:
        return format_advice("problem.added_sound", word=word.text)
    example = mark_example(insertion.heard)
    return format_advice(
        "problem.added_consonant",
        word=word.text,
        letters=example.letters,
        ipa=IPA[insertion.heard],
        example=example.message,
    )


def _describe_added_word(assessment: Assessment, insertion: Insertion) -> Message:
    if insertion.word is None or insertion.word >= len(assessment.words):
        return format_advice("problem.added_last_word")
    other = load_common_words().get(" ".join(map(strip_stress, (insertion.heard or "").split())))
    key = "problem.added_known_word" if other else "problem.added_word"
    return format_advice(key, word=assessment.words[insertion.word].text, other=other)


def _find_omission_faults(assessment: Assessment, variant: int) -> Iterator[Fault]:
    words = assessment.words
    required_indexes = [index for index, word in enumerate(words) if not word.optional]
    if not (omitted_indexes := [index for index in required_indexes if words[index].error == "omitted"]):
        return
    first_index, omitted_count = omitted_indexes[0], len(omitted_indexes)
    omitted_fraction = omitted_count / len(required_indexes)
    if omitted_indexes == required_indexes[-omitted_count:]:
        position = "end"
    else:
        position = "start" if omitted_indexes == required_indexes[:omitted_count] else "middle"
    key = "unread_word" if omitted_count == 1 else "unread_words"
    reading_tip = _select_reading_tip(assessment, first_index) if omitted_count == 1 else None
    correction = Correction(
        kind="unread",
        grade="error" if omitted_fraction > 0.25 else "deviation",
        word=first_index,
        problem=format_advice(f"problem.{key}", word=words[first_index].text, count=omitted_count),
        tip=reading_tip or format_advice(f"tip.unread_{position}", variant=variant),
    )
    yield Fault(correction, 0.6 + 6 * omitted_fraction)
