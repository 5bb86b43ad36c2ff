"""Contract checks for plugin authors. A failed check raises `AssertionError` or `SaywellError`.

    from saywell.testing import check_component

    def test_contract():
        check_component("my-scorer")

Most checks synthesise speech with the configured voice, which is downloaded on first use.
"""

import copy
import random
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher
from functools import partial
from typing import get_args

import numpy as np

from saywell.audio import SAMPLE_RATE, Samples
from saywell.coach.history import ErrorType, History, Observation, Thumb, Turn
from saywell.coach.policy import MemoryValues, Policy, decide, rate
from saywell.components import Aligner, Classifier, Extractor, Lexicon, Recognizer, Scorer, Voice
from saywell.engine import Engine, validation
from saywell.engine.registry import wrap_plugin_errors
from saywell.errors import Rejection
from saywell.reading import Alignment, Reading, Recording
from saywell.settings import Settings
from saywell.text.script import Script

_SENTENCE = "I think this ship is cheap."
_WORD = "ship"
_SENTENCE_WITH_OVERRIDE = "We sat by the river{L IH1 V ER0}."
#: (spoken text, expected text): a sentence, a single word, a substitution, and a reading that stops early.
_READING_CASES = (
    (_SENTENCE, _SENTENCE),
    (_WORD, _WORD),
    (_SENTENCE_WITH_OVERRIDE, "We sat by the river."),
    ("Please open the window", "Please open the window before you leave."),
)


def check_component(name: str, *, plugins: Iterable[object] = (), settings: Settings | None = None) -> None:
    """Run the contract check for the hook that provides component `name`.

    As for `Engine`, `plugins` adds plugins that are not installed, and `settings` defaults to
    `load_settings()`, which reads `SAYWELL_CONFIG`.
    """
    engine = Engine(settings, plugins=plugins)
    _CHECK_BY_HOOK[engine.registry.get_entry(name).hook](engine, name)


def check_extractor(engine: Engine, name: str) -> None:
    """Check that features are deterministic, the samples are not modified, and silence does not crash."""
    extractor: Extractor = engine.registry.get_component(name, Extractor)
    samples = engine.speak(_SENTENCE)
    original_samples = samples.copy()
    _assert_deterministic(
        engine,
        name,
        lambda: validation.validate_features(extractor.extract(engine.create_recording(samples))),
    )
    assert np.array_equal(samples, original_samples), f"'{name}' modified the recording's samples"
    for sample_count in (1, SAMPLE_RATE):
        silence = engine.create_recording(np.zeros(sample_count, np.float32))
        with suppress(Rejection), engine.registry.enter_component(name):
            extractor.extract(silence)


def check_recognizer(engine: Engine, name: str) -> None:
    """Check that a sentence is mostly recognised, deterministically, and that silence and noise give no words."""
    recognizer: Recognizer = engine.registry.get_component(name, Recognizer)

    def transcribe_samples(samples: Samples, question: str | None) -> list[str]:
        with engine.registry.enter_component(name):
            words = recognizer.transcribe(engine.create_recording(samples), question=question)
            return [word.text.lower().strip(".,?!") for word in validation.validate_recognized_words(words)]

    speech, expected_words = engine.speak(_SENTENCE), _SENTENCE.lower().strip(".").split()
    noise = np.random.default_rng(0).uniform(-0.1, 0.1, 2 * SAMPLE_RATE).astype(np.float32)
    for question in (None, "What do you think of this ship?"):
        words = transcribe_samples(speech, question)
        similarity = SequenceMatcher(None, words, expected_words).ratio()
        assert similarity > 0.6, f"'{name}' transcribed {_SENTENCE!r} as {words} with {question=}"
        for samples in (noise, 0 * noise, noise[:1]):
            with suppress(Rejection):
                words = transcribe_samples(samples, question)
                assert not words, f"'{name}' found the words {words} in silence or noise with {question=}"
    _assert_deterministic(engine, name, lambda: recognizer.transcribe(engine.create_recording(speech)))


def check_aligner(engine: Engine, name: str) -> None:
    """Check that alignments are valid and deterministic, and that no word is aligned to silence."""
    aligner: Aligner = engine.registry.get_component(name, Aligner)

    def align_recording(recording: Recording, script: Script) -> Alignment:
        with engine.registry.enter_component(name):
            return validation.validate_alignment(aligner.align(recording, script), recording, script)

    for text in (_SENTENCE, _WORD):
        recording, script = engine.create_recording(engine.speak(text)), engine.parse_text(text)
        assert align_recording(recording, script).spoken, f"'{name}' found none of the words of {text!r}"
    _assert_deterministic(engine, name, lambda: aligner.align(recording, script))
    silence = engine.create_recording(np.zeros(SAMPLE_RATE, np.float32))
    with suppress(Rejection):
        assert not align_recording(silence, script).spoken, f"'{name}' found words in silence"


def check_classifier(engine: Engine, name: str) -> None:
    """Check that there is one verdict per spoken phone, and that verdicts are deterministic."""
    classifier: Classifier = engine.registry.get_component(name, Classifier)
    _check_on_readings(
        engine, name, lambda reading: validation.validate_verdicts(classifier.classify(reading), reading)
    )


def check_scorer(engine: Engine, name: str) -> None:
    """Check that scores are within 0-100, match the phone and word counts, and are deterministic."""
    scorer: Scorer = engine.registry.get_component(name, Scorer)
    _check_on_readings(
        engine, name, lambda reading: validation.validate_rating(scorer.score(reading), reading)
    )


def check_lexicon(engine: Engine, name: str) -> None:
    """Check that any word yields valid ARPAbet pronunciations or an empty sequence."""
    lexicon: Lexicon = engine.registry.get_component(name, Lexicon)
    words = ("ship", "wouldn't", "a", "zqxjkv", "naïve", "x" * 60)
    _assert_deterministic(
        engine, name, lambda: [validation.validate_pronunciations(lexicon.pronounce(word)) for word in words]
    )


def check_voice(engine: Engine, name: str) -> None:
    """Check both accents, an override, the duration and amplitude, and the effect of `speed`."""
    voice: Voice = engine.registry.get_component(name, Voice)
    script = engine.parse_text(_SENTENCE_WITH_OVERRIDE)
    with wrap_plugin_errors(name):
        normal, slow = (validation.validate_speech(voice.speak(script, speed=speed)) for speed in (1.0, 0.6))
        validation.validate_speech(voice.speak(script, accent="uk"))
    duration, peak = len(normal) / SAMPLE_RATE, np.abs(normal).max()
    assert 0.5 < duration < 8, f"'{name}' took {duration:.1f} s for five words; expected 0.5-8 s"
    assert 0.01 < peak <= 1, f"'{name}' has a peak amplitude of {peak:.3f}; expected 0.01-1"
    assert len(slow) > len(normal), f"'{name}' is not slower at speed=0.6 than at speed=1.0"


def check_policy(engine: Engine, name: str) -> None:
    """Check that only allowed actions are chosen, over 120 random attempts."""
    policy: Policy = engine.registry.get_component(name, Policy)
    rng, values = random.Random(0), MemoryValues()
    turns: list[Turn] = []
    for minute in range(120):
        error = rng.choice(get_args(ErrorType))
        observation = Observation(
            time=60 * minute,
            scores={"TH": rng.uniform(0, 100)},
            sound=None if error == "none" else "TH",
            severity="correct" if error == "none" else rng.choice(["deviation", "error"]),
            error=error,
        )
        with wrap_plugin_errors(name):
            decision = decide(policy, History(turns), observation, values, rng)
            turns.append(Turn(observation=observation, action=decision.action))
            rate(policy, turns, rng.choice(get_args(Thumb)), values)


def _check_on_readings(engine: Engine, name: str, run_component: Callable[[Reading], object]) -> None:
    for spoken_text, expected_text in _READING_CASES:
        recording = engine.create_recording(engine.speak(spoken_text))
        assessed = engine.align_recording(recording, engine.parse_text(expected_text))
        engine.assess_reading(assessed)
        # The copy has no memoised `shared` results, which could hide an undeclared extractor.
        reading = replace(assessed)
        reading.verdicts = list(assessed.verdicts)
        _assert_deterministic(engine, name, partial(run_component, reading))
        assert (reading.verdicts, reading.rating) == (assessed.verdicts, assessed.rating), (
            f"'{name}' modified the reading in place"
        )


def _assert_deterministic(engine: Engine, name: str, call: Callable[[], object]) -> None:
    """Assert that `call`, run as component `name`, returns the same value alone and from concurrent threads."""

    def call_as_component() -> object:
        with engine.registry.enter_component(name):
            return call()

    with wrap_plugin_errors(name), ThreadPoolExecutor(2) as pool:
        expected = copy.deepcopy(call_as_component())
        results = [future.result() for future in [pool.submit(call_as_component) for _ in range(2)]]
    for result in results:
        np.testing.assert_equal(
            _unpack_dataclasses(result),
            _unpack_dataclasses(expected),
            f"'{name}' returned different results for the same input",
        )


def _unpack_dataclasses(value: object) -> object:
    """Convert nested dataclasses to dicts, because `==` fails on dataclasses that contain arrays."""
    fields = getattr(value, "__dataclass_fields__", None)
    return {name: _unpack_dataclasses(getattr(value, name)) for name in fields} if fields else value


_CHECK_BY_HOOK = {
    "extractors": check_extractor,
    "recognizers": check_recognizer,
    "aligners": check_aligner,
    "classifiers": check_classifier,
    "scorers": check_scorer,
    "policies": check_policy,
    "lexicons": check_lexicon,
    "voices": check_voice,
}
