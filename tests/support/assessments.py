"""Builders for synthetic assessments, for testing logic that needs no audio."""

import math

from saywell.engine.marking import get_grade_for_score
from saywell.results import Assessment, Intonation, PhoneResult, Scores, WordResult
from saywell.text.phones import get_stress, strip_stress, to_ipa

_PHONE_SECONDS = 0.09


def make_phone_error(error, score=20, confidence=0.9, **fields):
    """Return the `PhoneResult` fields of a flagged phone."""
    return {
        "error": error,
        "score": score,
        "confidence": confidence,
        "grade": get_grade_for_score(score),
        **fields,
    }


def make_substitution(heard, score=20, confidence=0.9, **fields):
    return make_phone_error("substituted", score, confidence, heard=heard, heard_ipa=to_ipa(heard), **fields)


def build_phone_result(phone, **fields):
    """Build the result for `phone`, an ARPAbet symbol with an optional stress digit."""
    return PhoneResult(phone=strip_stress(phone), ipa=to_ipa(phone), stress=get_stress(phone), **fields)


def build_assessment(engine, text, errors=None, *, omitted=(), misstressed=(), fluency=90, **fields):
    """Build a scored assessment of `text`.

    `errors` maps (word index, phone index) to the result of `make_phone_error` or `make_substitution`.
    `omitted` and `misstressed` contain word indexes.
    """
    words, time = [], 0.2
    for word_index, word in enumerate(engine.parse_text(text).words):
        phones = []
        for phone_index, phone in enumerate(word.pronunciations[0].phones):
            if word_index in omitted:
                verdict = make_phone_error("omitted", 0, None)
            else:
                verdict = (errors or {}).get((word_index, phone_index), {"score": 95})
            phones.append(build_phone_result(phone, start=time, end=time + _PHONE_SECONDS, **verdict))
            time += _PHONE_SECONDS
        has_error = word_index in misstressed or any(phone.error for phone in phones)
        words.append(
            WordResult(
                text=word.text,
                span=word.span,
                guessed=word.guessed,
                start=phones[0].start,
                end=time,
                score=50 if has_error else min(phone.score for phone in phones),
                stress=100,
                stress_error=word_index in misstressed,
                error="omitted" if word_index in omitted else "mispronounced" if has_error else None,
                phones=phones,
            )
        )
    completeness = round(100 - 100 * len(omitted) / len(words))
    scores = Scores(overall=84, accuracy=78, fluency=fluency, prosody=81, completeness=completeness)
    return Assessment(status="scored", text=text, duration=time, scores=scores, words=words, **fields)


def build_intonation(duration_seconds, *, amplitude=3.0, score=80):
    """Build sinusoidal contours at 50 frames/s, 80% voiced. `amplitude` is the learner's, in semitones."""
    times = [frame / 50 for frame in range(int(50 * duration_seconds))]

    def build_contour(amplitude, phase):
        return [
            amplitude * math.sin(4 * time + phase) if frame % 40 < 32 else None
            for frame, time in enumerate(times)
        ]

    return Intonation(
        score=score,
        distance=1,
        source="predicted",
        times=times,
        learner=build_contour(amplitude, 0),
        reference=build_contour(3.5, 0.6),
    )
