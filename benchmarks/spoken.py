"""Detection of errors injected into the audio instead of the text: `python -m benchmarks.spoken`.

A synthetic voice that is in no model's training data reads the built-in curriculum, correctly and with errors.
This is a simulation: the voice does not always produce the requested phones, and no listener has verified it.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from saywell import Engine, Settings
from saywell.audio import encode_audio
from saywell.curriculum.lessons import Lesson, load_curriculum
from saywell.results import WordResult
from saywell.text.overrides import with_override
from saywell.text.phones import CONFUSIONS, strip_stress

VOICE = "en_US-kristin-medium"
#: (metric name, outcome) pairs.
type TrialOutcomes = Iterator[tuple[str, bool]]


def assess_synthesized(engine: Engine, spoken_text: str, expected_text: str) -> Sequence[WordResult]:
    """Synthesize `spoken_text` and assess it against `expected_text`. Returns no words if it is rejected."""
    return engine.assess(encode_audio(engine.speak(spoken_text, accent="us", speed=0.9)), expected_text).words


def run_sentence_trials(engine: Engine, lesson: Lesson) -> TrialOutcomes:
    """Assess the sentence read correctly, with one phone substituted, and with one word substituted."""
    text, (target_phone,) = lesson.text, lesson.sounds
    rng = np.random.default_rng(list(lesson.id.encode()))
    results = assess_synthesized(engine, text, text)
    yield "Correct sentences: rejected or flagged", not results or any(result.error for result in results)
    for result in results:
        yield from (("Correct sentences: phones flagged", bool(phone.error)) for phone in result.phones)
    candidates = [
        (word_index, word, phone_index)
        for word_index, word in enumerate(engine.parse_text(text, accent="us").words)
        if not word.guessed and not any(pronunciation.weak for pronunciation in word.pronunciations)
        for phone_index, phone in enumerate(word.pronunciations[0].phones)
        if strip_stress(phone) == target_phone and not phone.endswith("0")
    ]
    if not candidates:
        return
    word_index, word, phone_index = candidates[rng.integers(len(candidates))]

    phones, substitute = list(word.pronunciations[0].phones), CONFUSIONS[target_phone][0]
    phones[phone_index] = phones[phone_index].replace(target_phone, substitute)
    results = assess_synthesized(engine, with_override(text, word, phones), text)
    phone_results = results[word_index].phones if results else []
    flagged = [phone for phone in phone_results if phone.error and phone.phone == target_phone]
    yield "Target phone replaced by its usual confusion: flagged", bool(flagged)
    if flagged:
        yield "Of those, the substitute is identified", any(phone.heard == substitute for phone in flagged)

    examples = [guide.example for guide in load_curriculum().sounds.values() if guide.example not in text]
    substitute_word = engine.parse_text(str(rng.choice(examples)), accent="us").words[0]
    results = assess_synthesized(
        engine, with_override(text, word, substitute_word.pronunciations[0].phones), text
    )
    yield "Word replaced by another: flagged or rejected", not results or bool(results[word_index].error)


def run_minimal_pair_trials(engine: Engine, lesson: Lesson) -> TrialOutcomes:
    """Assess each word of the pair against itself and against the other word."""
    words = lesson.text.split(", ")
    for spoken_word, other_word in (words, words[::-1]):
        results = assess_synthesized(engine, spoken_word, spoken_word)
        yield "Minimal pair, correct word: flagged or rejected", not results or bool(results[0].error)
        results = assess_synthesized(engine, spoken_word, other_word)
        yield "Minimal pair, other word: flagged", bool(results and results[0].error)
        yield "Minimal pair, other word: rejected", not results


def main() -> None:
    engine, curriculum = Engine(Settings(components={"piper": {"us": VOICE}})), load_curriculum()
    trials = [run_sentence_trials(engine, lesson) for lesson in curriculum.list_sentences()]
    trials += [run_minimal_pair_trials(engine, lesson) for lesson in curriculum.list_minimal_pairs()]
    outcomes_by_metric = defaultdict(list)
    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        for outcomes in pool.map(list, trials):  # Each generator runs in a worker thread.
            for metric, outcome in outcomes:
                outcomes_by_metric[metric].append(outcome)
    for metric, outcomes in outcomes_by_metric.items():
        print(f"| {metric} | {np.mean(outcomes):.1%} of {len(outcomes):,} |")


if __name__ == "__main__":
    main()
