"""Training of the `neural` aligner's omission and utterance verifiers, from matching and mismatched scripts."""

from collections.abc import Iterator

import numpy as np
from tqdm import tqdm

from saywell.engine.training import TrainingJob
from saywell.text.overrides import strip_overrides
from saywell_plugins.decoding.forced_alignment import force_align
from saywell_plugins.decoding.graph import Costs
from saywell_plugins.decoding.omission_verification import load_attempt_predicate
from saywell_plugins.decoding.utterance_verification import compute_match_features
from saywell_plugins.training.mispronunciations import inject_mispronunciations
from saywell_plugins.training.neural.dataset import TrainingDataset
from saywell_plugins.training.neural.examples import assign_example_folds
from saywell_plugins.training.omission_verifier import CompleteReading, train_omission_verifier
from saywell_plugins.training.utterance_verifier import VerificationExample, train_utterance_verifier

#: The fraction of learners' readings that the utterance verifier may reject.
_FALSE_REJECTION_RATE = 0.003


def train_neural_aligner(job: TrainingJob, costs: Costs) -> None:
    """Write both verifiers to `job.output`, using all original learner readings and a quarter of other examples."""
    dataset, engine, rng = TrainingDataset(job), job.engine, np.random.default_rng(0)
    calibration_ids = {id(example) for example in dataset.learners}
    pairs = [
        (example, posteriors)
        for example, posteriors in dataset.compute_held_out_posteriors()
        if id(example) in calibration_ids or rng.random() < 0.25
    ]
    transcripts = [strip_overrides(example.text).lower().split() for example, _ in pairs]
    folds = assign_example_folds([example for example, _ in pairs], 3)

    def generate_complete_readings() -> Iterator[CompleteReading]:
        for (example, posteriors), fold in zip(tqdm(pairs, "Simulating omissions"), folds, strict=True):
            script = engine.parse_text(example.text)
            word_scores = [1.0] * len(script.words)
            if example.kind == "learner":
                word_scores = [
                    word.accuracy / 100 for word in dataset.learner_utterances[example.source_id].words
                ]
                plain_script = engine.parse_text(strip_overrides(example.text).lower())
                if len(plain_script.words) == len(word_scores) and rng.random() < 0.7:
                    script = plain_script
            yield CompleteReading(posteriors, script, word_scores, fold, id(example) in calibration_ids)

    train_omission_verifier(generate_complete_readings(), costs, job.output)
    is_attempted = load_attempt_predicate(job.output)

    def generate_verification_examples() -> Iterator[VerificationExample]:
        for (example, posteriors), words, fold in zip(
            tqdm(pairs, "Aligning"), transcripts, folds, strict=True
        ):
            other_words = transcripts[rng.integers(len(transcripts))]
            if len(words) < 3 and rng.random() < 0.7:
                other_words = other_words[-len(words) :]
            matching_text = " ".join(words)
            if example.kind != "learner":
                matching_text = (
                    example.intended_text
                    or inject_mispronunciations(engine.parse_text(matching_text), rng)[0]
                )
            # (text, is match, is calibration)
            trials = [(matching_text, True, id(example) in calibration_ids)]
            if len(set(other_words) & set(words)) < len(other_words) / 2:
                trials.append((" ".join(other_words), False, False))
            if len(words) > 2 and rng.random() < 0.3:
                cut_index = int(rng.integers(len(words)))
                if len(words) < 7 or rng.random() < 0.6:  # The speaker stopped early.
                    edited_words = words + other_words
                else:  # The speaker inserted words.
                    edited_words = words[:cut_index] + words[cut_index + 3 :]
                trials.append((" ".join(edited_words), True, False))
            for text, is_match, is_calibration in trials:
                alignment = force_align(posteriors, engine.parse_text(text), costs, is_attempted)
                if alignment.phones:
                    features = compute_match_features(posteriors, alignment)
                    yield VerificationExample(features, is_match, fold, is_calibration)

    train_utterance_verifier(
        generate_verification_examples(), job.output, false_rejection_rate=_FALSE_REJECTION_RATE
    )
