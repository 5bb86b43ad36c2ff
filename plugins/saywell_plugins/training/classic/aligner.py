"""Trains the omission and utterance verifiers of `gmm-hmm`, on speakers held out from the acoustic model."""

import shutil
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from tqdm import tqdm

from saywell.audio import SAMPLE_RATE
from saywell.corpus.utterance import assign_speaker_folds
from saywell.engine.training import TrainingJob
from saywell_plugins.aligners.base import SearchAligner
from saywell_plugins.decoding.forced_alignment import force_align
from saywell_plugins.decoding.omission_verification import load_attempt_predicate
from saywell_plugins.decoding.utterance_verification import compute_match_features
from saywell_plugins.training.classic.dataset import AudioExample, cut_excerpts, load_examples
from saywell_plugins.training.mispronunciations import inject_mispronunciations
from saywell_plugins.training.omission_verifier import CompleteReading, train_omission_verifier
from saywell_plugins.training.utterance_verifier import VerificationExample, train_utterance_verifier

_FALSE_REJECTION_RATE = 0.007
#: A threshold for so low a rate cannot be estimated from fewer held-out readings.
_MIN_HELD_OUT_READINGS = 300
#: The threshold is calibrated on readings with at least this accuracy. This model cannot tell worse ones from
#: readings of another text.
_MIN_CALIBRATION_ACCURACY = 50


def train_gmm_aligner(job: TrainingJob, aligner: SearchAligner) -> None:
    """Write both verifiers to `job.output`, or copy the current ones if the corpus is too small."""
    engine, rng = job.engine, np.random.default_rng(0)
    learners = [example for example in load_examples(job) if example.is_held_out]
    if len(learners) < _MIN_HELD_OUT_READINGS:
        print(
            f"Keeping the current gmm-hmm verifiers: {len(learners)} held-out readings, "
            f"{_MIN_HELD_OUT_READINGS} required. Train `gmm` to adapt the acoustic model."
        )
        shutil.copytree(aligner.weights, job.output, dirs_exist_ok=True)
        return
    examples = [*learners, *[example for example in load_examples(job) if example.is_native][::8]]
    folds = assign_speaker_folds((example.utterance.speaker for example in examples), 3)
    distractor_texts = [example.utterance.text.lower().split() for example in learners]

    def build_complete_reading(example: AudioExample) -> CompleteReading:
        utterance = example.utterance
        script = engine.parse_text(utterance.given_text)
        word_scores = [word.accuracy / 100 for word in utterance.words] or [1.0] * len(script.words)
        posteriors = aligner.posteriors(example.create_recording(engine))
        return CompleteReading(
            posteriors, script, word_scores, folds[utterance.speaker], _is_clean_learner(example)
        )

    readings = map(build_complete_reading, tqdm(examples, "Simulating omissions"))
    train_omission_verifier(readings, aligner.costs, job.output)
    is_attempted = load_attempt_predicate(job.output)

    def generate_segments(example: AudioExample) -> Iterator[AudioExample]:
        """Yield a native's excerpts, or a learner's whole reading and sometimes one word cut from it."""
        if not example.is_native:
            yield example
        if example.is_native or rng.random() < 0.4:
            script = engine.parse_text(example.utterance.given_text)
            posteriors = aligner.posteriors(example.create_recording(engine))
            alignment = force_align(posteriors, script, aligner.costs, is_attempted)
            if example.is_native:
                yield from cut_excerpts(example, alignment, rng)
            elif words := [word for word in alignment.spoken if len(word.phones) > 2]:
                word = words[rng.integers(len(words))]
                start, stop = (
                    round(time * SAMPLE_RATE) for time in (word.phones[0].start, word.phones[-1].end)
                )
                utterance = replace(example.utterance, text=word.word.text, words=())
                samples = np.pad(example.samples[start:stop], 3200)
                yield replace(example, utterance=utterance, samples=samples, is_augmented=True)

    def generate_trials(example: AudioExample) -> Iterator[VerificationExample]:
        """Align the audio with its own text, with an unrelated text, and sometimes with a partial match."""
        text, distractor = (
            example.utterance.text.lower(),
            distractor_texts[rng.integers(len(distractor_texts))],
        )
        words = text.split()
        distractor = distractor[-len(words) :] if len(words) < 3 else distractor
        if example.is_native and rng.random() < 0.6:
            text = inject_mispronunciations(engine.parse_text(text), rng)[0]
        is_intelligible = (example.utterance.accuracy or 0) >= _MIN_CALIBRATION_ACCURACY
        # Each trial is (text, is_match, is_calibration).
        trials = [(text, True, _is_clean_learner(example) and is_intelligible)]
        if 2 * len(set(distractor) & set(words)) < len(distractor):
            trials.append((" ".join(distractor), False, False))
        if len(words) > 2 and rng.random() < 0.25:
            # The speaker stopped before the end of the text, or continued past it.
            partial = words + distractor if rng.random() < 0.7 else words[: 1 - len(words) // 2] or words
            trials.append((" ".join(partial), True, False))
        posteriors = aligner.posteriors(example.create_recording(engine))
        for trial_text, is_match, is_calibration in trials:
            alignment = force_align(posteriors, engine.parse_text(trial_text), aligner.costs, is_attempted)
            if alignment.phones:
                features = compute_match_features(posteriors, alignment)
                yield VerificationExample(
                    features, is_match, folds[example.utterance.speaker], is_calibration
                )

    verification_examples = [
        trial
        for example in tqdm(examples, "Aligning")
        for segment in generate_segments(example)
        for trial in generate_trials(segment)
    ]
    train_utterance_verifier(verification_examples, job.output, false_rejection_rate=_FALSE_REJECTION_RATE)


def _is_clean_learner(example: AudioExample) -> bool:
    return not (example.is_native or example.is_augmented)
