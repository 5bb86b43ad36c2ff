"""Suggests something to practise when a reading scores low without a confident fault."""

from saywell.feedback.corrections import select_phone_tip, select_stress_tip
from saywell.feedback.faults import Correction
from saywell.feedback.prosody_faults import is_phrase
from saywell.feedback.word_states import enumerate_assessed_words
from saywell.feedback.wording import describe_phone, format_advice
from saywell.results import Assessment
from saywell.text.phones import VOWELS

#: If every phone scores at least this, a lower fluency or prosody score is the better explanation.
_MIN_CLEAR_PHONE_SCORE = 70


def suggest_correction(assessment: Assessment, variant: int) -> Correction:
    """Return a tentative correction for the weakest phone or, if all are clear, for fluency or rhythm."""
    scores, assessed_words = assessment.scores, dict(enumerate_assessed_words(assessment))
    assert scores
    # Flagged phones rank first. Unstressed vowels rank last, because their scores are the least reliable.
    candidates = [
        (not phone.error, phone.stress == 0, phone.score, word_index, phone_index)
        for word_index, word in assessed_words.items()
        for phone_index, phone in enumerate(word.phones)
    ]
    if not candidates:
        return _suggest_delivery(assessment, "rhythm", variant)
    is_unflagged, _, score, word_index, phone_index = min(candidates)
    if (
        is_unflagged
        and score >= _MIN_CLEAR_PHONE_SCORE
        and min(scores.fluency, scores.prosody) < scores.accuracy
    ):
        if is_phrase(assessment) and scores.fluency <= scores.prosody:
            return _suggest_delivery(assessment, "fluency", variant)
        return _suggest_stress(assessment, variant) or _suggest_delivery(assessment, "rhythm", variant)
    word = assessed_words[word_index]
    return Correction(
        kind="distorted",
        grade="close",
        tentative=True,
        word=word_index,
        phone=phone_index,
        sound=word.phones[phone_index].phone,
        problem=describe_phone("suggestion", assessment, word_index, phone_index),
        tip=select_phone_tip(word, phone_index, variant),
    )


def _suggest_stress(assessment: Assessment, variant: int) -> Correction | None:
    """Return a suggestion for the polysyllabic word with the lowest stress score, if that score is low."""
    candidates = [
        (word.stress, index)
        for index, word in enumerate_assessed_words(assessment)
        if word.stress < _MIN_CLEAR_PHONE_SCORE and sum(phone.phone in VOWELS for phone in word.phones) > 1
    ]
    if not candidates:
        return None
    _, index = min(candidates)
    problem = format_advice("suggestion.stress", word=assessment.words[index].text)
    tip = select_stress_tip(assessment, index, variant)
    return Correction(kind="stress", grade="close", tentative=True, word=index, problem=problem, tip=tip)


def _suggest_delivery(assessment: Assessment, aspect: str, variant: int) -> Correction:
    """`aspect` is "fluency" or "rhythm"."""
    tip_key = f"fluency_{assessment.mode}" if aspect == "fluency" else "rhythm"
    return Correction(
        kind="fluency" if aspect == "fluency" else "intonation",
        grade="close",
        tentative=True,
        problem=format_advice(f"suggestion.{aspect}"),
        tip=format_advice(f"tip.{tip_key}", variant=variant),
    )
