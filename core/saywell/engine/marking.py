"""The marking rules, which turn any components' verdicts and ratings into an `Assessment`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import fmean

from saywell.errors import SaywellError
from saywell.reading import AlignedPhone, AlignedWord, Reading, Verdict
from saywell.results import PHONE_INSERTION_KINDS, Assessment, Grade, PhoneResult, Scores, WordResult
from saywell.text.phones import CONFUSIONS, get_stress, strip_stress
from saywell.text.script import Accent
from saywell.text.transcription import transcribe_phone, transcribe_word

MAX_FLAGGED_PHONE_SCORE = 87
MAX_FLAGGED_WORD_SCORE = 89
#: The cap for a word with an added vowel.
MAX_ADDED_VOWEL_WORD_SCORE = 75
MAX_FLAGGED_STRESS_SCORE = 50
#: Only a confident flag lowers a mark much: experts often pass what a teacher would still correct.
_CONFIDENCE_EXPONENT = 6
#: A flagged phone's cap falls from 100 by this times the flag's certainty.
_PHONE_PENALTY, _OMISSION_PENALTY = 75, 120
#: The severity of each kind of error in a word. A certain omission or unrelated substitute counts as 1.
_CONFUSION_SEVERITY, _STRESS_SEVERITY, _INSERTION_SEVERITY = 0.85, 0.8, 0.4
#: Whatever its length, a word keeps this fraction of its score for each unit of severity.
_SEVERITY_FACTOR = 0.88
#: The minimum score of each grade above `error`. They correspond to expert scores of 1.8, 1.2 and 0.5 out of 2.
GRADE_THRESHOLDS: tuple[tuple[Grade, int], ...] = (("correct", 88), ("close", 58), ("deviation", 25))


def get_grade_for_score(score: float) -> Grade:
    return next((grade for grade, min_score in GRADE_THRESHOLDS if score >= min_score), "error")


@dataclass(frozen=True)
class _ScoredWord:
    result: WordResult
    #: The points by which the caps lowered the scorer's word score.
    penalty: float = 0.0


def build_assessment(reading: Reading, *, models: dict[str, str]) -> Assessment:
    """Build the result for a classified and scored `reading`. `models` maps component names to versions."""
    rating, insertions = reading.rating, reading.insertions
    scored_words = _score_words(reading)
    required_words = [word for word in scored_words if not word.result.optional]
    spoken_words = [word for word in required_words if word.result.error != "omitted"]
    assessed_words = [word for word in spoken_words if not word.result.guessed] or spoken_words
    mean_penalty = fmean(word.penalty for word in assessed_words)
    if rating.accuracy is None:
        accuracy = fmean(word.result.score for word in assessed_words)
    else:
        accuracy = rating.accuracy - mean_penalty
    overall = accuracy if rating.overall is None else rating.overall - mean_penalty
    completeness = len(assessed_words) / (len(assessed_words) + len(required_words) - len(spoken_words))
    scores = Scores(
        overall=_round_score(overall * completeness),
        accuracy=_round_score(accuracy),
        fluency=_round_score(accuracy if rating.fluency is None else rating.fluency),
        prosody=_round_score(accuracy if rating.prosody is None else rating.prosody),
        completeness=_round_score(100 * completeness),
    )
    return Assessment(
        status="scored",
        text=reading.script.text,
        duration=round(reading.recording.duration, 2),
        scores=scores,
        words=tuple(word.result for word in scored_words),
        insertions=insertions,
        prosody_issues=rating.prosody_issues,
        fluency=rating.measures,
        intonation=rating.intonation,
        lips=rating.lips,
        extras=rating.extras,
        models=models,
    )


def _round_score(value: float) -> int:
    """Clamp `value` to 0-100 and round it."""
    return round(min(max(value, 0), 100))


def _score_words(reading: Reading) -> list[_ScoredWord]:
    rating, accent = reading.rating, reading.script.accent
    if rating.phones is None:
        raise SaywellError("Bad setting pipeline.scorers: none of them gives phone scores.")
    phone_ratings = zip(reading.verdicts, rating.phones, strict=True)
    word_scores, stress_scores = iter(rating.words or ()), iter(rating.stress or ())
    insertion_counts = Counter((insertion.word, insertion.kind) for insertion in reading.insertions)
    scored_words: list[_ScoredWord] = []
    for word_index, word in enumerate(reading.alignment.words):
        if word.phones:
            scored_word = _score_spoken_word(
                word,
                list(islice(phone_ratings, len(word.phones))),
                next(word_scores, None),
                next(stress_scores, 100),
                added_kinds=[kind for kind in PHONE_INSERTION_KINDS if insertion_counts[word_index, kind]],
                accent=accent,
            )
        else:
            previous_end = scored_words[-1].result.end if scored_words else 0.0
            scored_word = _ScoredWord(_build_unspoken_word(word, time=previous_end, accent=accent))
        scored_words.append(scored_word)
    return scored_words


def _score_spoken_word(
    word: AlignedWord,
    phone_ratings: Sequence[tuple[Verdict, float]],
    word_score: float | None,
    stress_score: float,
    *,
    added_kinds: Sequence[str],
    accent: Accent,
) -> _ScoredWord:
    """`added_kinds` are the `PHONE_INSERTION_KINDS` that were found in the word."""
    if word.word.guessed:
        # A guessed pronunciation may itself be wrong, so the word is not assessed.
        phone_ratings = [(Verdict(), 100)] * len(phone_ratings)
        word_score, stress_score, added_kinds = 100, 100, ()
    symbols = transcribe_word(word.word, word.pronunciation, accent)
    phones = tuple(
        _build_phone_result(phone, ipa, verdict, score, accent)
        for phone, ipa, (verdict, score) in zip(word.phones, symbols, phone_ratings, strict=True)
    )
    raw_score = fmean(score for _, score in phone_ratings) if word_score is None else word_score
    has_stress_error = any(verdict.unstressed for verdict, _ in phone_ratings)
    is_flagged = has_stress_error or "consonant" in added_kinds or any(phone.error for phone in phones)
    severity = (
        sum(map(_get_severity, phones))
        + _STRESS_SEVERITY * has_stress_error
        + _INSERTION_SEVERITY * len(added_kinds)
    )
    # One wrong sound spoils a short word more than a long one, but not in proportion below three phones.
    cap = 100 * max(1 - severity / max(len(phones), 3), 0) * _SEVERITY_FACTOR**severity
    capped_score = min(
        raw_score,
        cap,
        MAX_ADDED_VOWEL_WORD_SCORE
        if "vowel" in added_kinds
        else MAX_FLAGGED_WORD_SCORE
        if is_flagged
        else 100,
    )
    result = WordResult(
        text=word.word.text,
        start=phones[0].start,
        end=phones[-1].end,
        score=_round_score(capped_score),
        stress=_round_score(
            min(stress_score, MAX_FLAGGED_STRESS_SCORE) if has_stress_error else stress_score
        ),
        error="mispronounced" if is_flagged else None,
        stress_error=has_stress_error,
        guessed=word.word.guessed,
        span=word.word.span,
        phones=phones,
    )
    return _ScoredWord(result, penalty=raw_score - capped_score)


def _get_certainty(confidence: float | None) -> float:
    """Return the weight of a flag in the marks, from 0 to 1. A flag with no `confidence` is certain."""
    return 1 if confidence is None else confidence**_CONFIDENCE_EXPONENT


def _get_severity(phone: PhoneResult) -> float:
    """Return 0 for a phone with no flag, up to 1 for one that was certainly omitted or replaced by an unrelated one."""
    if not phone.error:
        return 0
    is_near = phone.error == "distorted" or phone.heard in CONFUSIONS[phone.phone]
    return _get_certainty(phone.confidence) * (_CONFUSION_SEVERITY if is_near else 1)


def _build_phone_result(
    phone: AlignedPhone, ipa: str, verdict: Verdict, score: float, accent: Accent
) -> PhoneResult:
    error = verdict.error
    grade = verdict.grade
    if error:
        penalty = _get_certainty(verdict.confidence) * (
            _OMISSION_PENALTY if error == "omitted" else _PHONE_PENALTY
        )
        score = min(score, 100 - penalty, MAX_FLAGGED_PHONE_SCORE)
        if grade not in ("deviation", "error"):
            grade = "error" if get_grade_for_score(score) == "error" else "deviation"
    heard = verdict.heard if error == "substituted" else None
    return PhoneResult(
        phone=phone.phone,
        ipa=ipa,
        start=round(phone.start, 3),
        end=round(phone.end, 3),
        score=_round_score(score),
        error=error,
        heard=heard,
        heard_ipa=transcribe_phone(heard, accent) if heard else None,
        confidence=round(verdict.confidence, 3) if error and verdict.confidence is not None else None,
        grade=grade or get_grade_for_score(score),
        diagnosis=verdict.diagnosis if error else None,
        stress=phone.stress,
        formants=verdict.formants if error else None,
    )


def _build_unspoken_word(word: AlignedWord, *, time: float, accent: Accent) -> WordResult:
    """Build a zero-length result at `time`, in seconds, for an omitted or optional word."""
    if word.word.optional:
        return WordResult(
            text=word.word.text,
            start=time,
            end=time,
            score=100,
            stress=100,
            optional=True,
            span=word.word.span,
            phones=(),
        )
    phones = tuple(
        PhoneResult(
            phone=strip_stress(phone),
            ipa=ipa,
            start=time,
            end=time,
            score=0,
            error="omitted",
            grade="error",
            stress=get_stress(phone),
        )
        for phone, ipa in zip(
            word.pronunciation.phones, transcribe_word(word.word, word.pronunciation, accent), strict=True
        )
    )
    return WordResult(
        text=word.word.text,
        start=time,
        end=time,
        score=0,
        stress=0,
        error="omitted",
        guessed=word.word.guessed,
        span=word.word.span,
        phones=phones,
    )
