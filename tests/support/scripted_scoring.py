"""A scoring worker whose results are specified by the test, so that grades can be asserted exactly."""

import hashlib
import itertools

import numpy as np

from saywell.audio import SAMPLE_RATE, encode_audio
from saywell.jobs import Worker
from saywell.results import Assessment, PhoneResult, Scores, SpeechMeasures, Vocabulary, WordResult
from saywell.text.phones import get_stress, strip_stress, to_ipa

_WORD_SECONDS = 0.5
_WORD_SCORES = {"omitted": 0, "mispronounced": 40, None: 95}
#: The transcript of all free speech. It lasts three seconds.
TRANSCRIPT = "I think my town is green"
_SPEECH_MEASURES = SpeechMeasures(
    words_per_minute=120,
    pauses_in_phrases=1,
    fillers=2,
    repetitions=0,
    flat_pitch=False,
    vocabulary=Vocabulary(word_count=6, distinct_word_count=6, diversity=None),
)
_seeds = itertools.count()


def build_assessment(
    engine, text, overall=80, *, heard_phones=None, omitted_word_count=0, confidence=0.95, **scores
):
    """Build a scored assessment of `text`.

    `heard_phones` maps a word to its spoken ARPAbet phones, one per expected phone. Each difference is a
    substitution with `confidence`. The last `omitted_word_count` words are omitted. `scores` sets accuracy,
    fluency or prosody, which default to `overall`.
    """
    script_words = engine.parse_text(text).words
    first_omitted_index = len(script_words) - omitted_word_count
    words = [
        _build_word(
            word, index, (heard_phones or {}).get(word.text, ""), index >= first_omitted_index, confidence
        )
        for index, word in enumerate(script_words)
    ]
    scores = dict.fromkeys(("overall", "accuracy", "fluency", "prosody"), overall) | scores
    completeness = round(100 - 100 * omitted_word_count / len(words))
    return Assessment(
        status="scored",
        text=text,
        duration=len(words) * _WORD_SECONDS,
        words=words,
        scores=Scores(**scores, completeness=completeness),
    )


def _build_word(word, word_index, heard_arpabet, is_omitted, confidence):
    variants = [pronunciation.phones for pronunciation in word.pronunciations]
    heard_phones = heard_arpabet.split() or list(map(strip_stress, variants[0]))
    matching_variants = (phones for phones in variants if list(map(strip_stress, phones)) == heard_phones)
    start = word_index * _WORD_SECONDS
    times = {"start": start, "end": start + (0 if is_omitted else _WORD_SECONDS)}
    phones = []
    for expected, heard in zip(next(matching_variants, variants[0]), heard_phones, strict=True):
        verdict = {"score": 0, "error": "omitted"} if is_omitted else {"score": 95}
        if heard != strip_stress(expected):
            verdict = {"score": 20, "error": "substituted", "heard": heard, "heard_ipa": to_ipa(heard)}
            verdict |= {"confidence": confidence, "grade": "error"}
        phones.append(
            PhoneResult(
                phone=strip_stress(expected),
                ipa=to_ipa(expected),
                stress=get_stress(expected),
                **times,
                **verdict,
            )
        )
    error = "omitted" if is_omitted else "mispronounced" if any(phone.error for phone in phones) else None
    return WordResult(
        text=word.text,
        score=_WORD_SCORES[error],
        stress=100,
        error=error,
        span=word.span,
        phones=phones,
        **times,
    )


class ScriptedScoringWorker(Worker):
    """Returns the result that `make_recording` registered for a recording, or else an overall score of 80."""

    def __init__(self, engine):
        self._engine = engine
        self._options_by_digest = {}

    def make_recording(self, overall=80, **result_options):
        """Return a unique WAV of noise, which is rejected if `overall` is None. See `build_assessment`."""
        noise = np.random.default_rng(next(_seeds)).normal(0, 0.1, SAMPLE_RATE).astype(np.float32)
        audio = encode_audio(noise, container="wav", codec="pcm_s16le")
        self._options_by_digest[hashlib.sha256(audio).digest()] = {"overall": overall, **result_options}
        return audio

    def get_result_options(self, audio):
        """Return the options registered for `audio`. Mutating them changes the result of rescoring."""
        return self._options_by_digest.get(hashlib.sha256(audio).digest(), {"overall": 80})

    def run(self, job):
        options = self.get_result_options(job.audio)
        if options["overall"] is None:
            return Assessment(status="rejected", reason="no_speech", message="I heard nothing.").to_json()
        if job.text is None:
            assessment = build_assessment(self._engine, TRANSCRIPT, **options)
            return assessment.model_copy(update={"mode": "free", "speech": _SPEECH_MEASURES}).to_json()
        return build_assessment(self._engine, job.text, **options).to_json()
