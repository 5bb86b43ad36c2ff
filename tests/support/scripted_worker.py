"""A fake scoring worker whose result is encoded in the recording, for testing the coach without a model."""

import json
import time

from saywell.jobs import Worker
from saywell.results import Assessment, Scores, SpeechMeasures, Vocabulary, WordResult
from saywell.text.phones import strip_stress
from tests.support.assessments import build_phone_result, make_substitution

#: The transcript of all free speech, and a corrected transcript that is rejected.
TRANSCRIPT, MISMATCHED_TRANSCRIPT = "I think three things are very good", "Something else"
REJECTED_ASSESSMENT = Assessment(
    status="rejected", reason="no_speech", message="I could not hear any speech."
)


def make_recording(score=90, **substitutions):
    """Return unique bytes for `ScriptedWorker`. `make_recording(60, TH="S")` scores 60, with each TH as S."""
    return json.dumps([score, substitutions, time.time_ns()]).encode()


class ScriptedWorker(Worker):
    """Rejects any audio that neither comes from `make_recording` nor is a key of `scripts_by_audio`."""

    def __init__(self, engine):
        self.engine = engine
        #: Maps real audio to the `make_recording` bytes that determine its result.
        self.scripts_by_audio = {}
        self.jobs = []

    def run(self, job):
        self.jobs.append(job)
        script = self.scripts_by_audio.get(job.audio, job.audio)
        if not script.startswith(b"["):
            return REJECTED_ASSESSMENT.to_json()
        score, substitutions, _ = json.loads(script)
        if job.text is not None:
            return _build_scripted_assessment(self.engine, job.text, score, substitutions).to_json()
        if job.transcript == MISMATCHED_TRANSCRIPT:
            return Assessment(
                status="rejected", mode="free", reason="wrong_text", message="Other words."
            ).to_json()
        assessment = _build_scripted_assessment(
            self.engine, job.transcript or TRANSCRIPT, score, substitutions
        )
        vocabulary = Vocabulary(word_count=len(assessment.words), distinct_word_count=6, diversity=None)
        speech = SpeechMeasures(
            words_per_minute=120,
            pauses_in_phrases=1,
            fillers=2,
            repetitions=0,
            flat_pitch=False,
            vocabulary=vocabulary,
        )
        return assessment.model_copy(update={"mode": "free", "speech": speech}).to_json()


def _build_scripted_assessment(engine, text, score, substitutions):
    words = []
    for word_index, word in enumerate(engine.parse_text(text).words):
        times = {"start": 0.4 * word_index, "end": 0.4 * word_index + 0.3}
        phones = []
        for phone in word.pronunciations[0].phones:
            heard = substitutions.get(strip_stress(phone))
            verdict = make_substitution(heard, confidence=0.95, grade="error") if heard else {"score": 95}
            phones.append(build_phone_result(phone, **times, **verdict))
        has_error = any(phone.error for phone in phones)
        verdict = {"score": 45, "error": "mispronounced"} if has_error else {"score": 95}
        words.append(
            WordResult(text=word.text, stress=100, span=word.span, phones=phones, **times, **verdict)
        )
    return Assessment(
        status="scored",
        text=text,
        duration=0.4 * len(words),
        scores=Scores(overall=score, accuracy=score, fluency=90, prosody=90, completeness=100),
        words=words,
        models={"scripted": "1"},
    )
