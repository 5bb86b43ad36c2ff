"""Defines which trials run on which corpora, and runs them in a thread pool."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from saywell.corpus.corpora import Corpora
from saywell.corpus.utterance import Utterance
from saywell.engine import Engine
from saywell.errors import SaywellError
from saywell.evaluation.error_trials import ERROR_TRIAL_TYPES
from saywell.evaluation.free_speech_trials import FREE_SPEECH_TRIAL_TYPES
from saywell.evaluation.metrics import MetricResult, Observation, compute_metrics
from saywell.evaluation.trials import TRIAL_TYPES, Trial


@dataclass(frozen=True)
class TrialSet:
    #: A key of `TRIAL_TYPES`.
    trial_type: str
    corpus: Sequence[Utterance]
    #: The number of trials, spaced evenly over the corpus. Defaults to one per utterance.
    trial_count: int | None = None


def build_full_suite(corpora: Corpora) -> dict[str, list[TrialSet]]:
    """Return the trial sets of `saywell evaluate`, by section name."""
    learners, natives = corpora.learners, corpora.natives
    # GRID's speaker s1 has most of the clips, and is subsampled.
    british = [utterance for utterance in corpora.british if utterance.speaker != "s1"]
    british += [utterance for utterance in corpora.british if utterance.speaker == "s1"][::25]
    return {
        "planted": [
            TrialSet("planted", natives, 2 * len(natives)),
            TrialSet("garbled", natives),
            TrialSet("other_word", natives),
        ],
        "natives": [
            TrialSet("native", natives),
            TrialSet("microphone", natives, 80),
            TrialSet("room", natives, 80),
            TrialSet("passage", natives, 24),
            TrialSet("british", british),
        ],
        "rejection": [
            TrialSet("non_speech", learners, 25),
            TrialSet("wrong_text", learners, 300),
            TrialSet("wrong_text", natives, 50),
        ],
        "miscues": [
            TrialSet("unread", learners, 150),
            TrialSet("unread", natives, 50),
            TrialSet("added", learners, 200),
            TrialSet("added", natives, 50),
        ],
        "agreement": [TrialSet("agreement_given", learners), TrialSet("agreement_text", learners)],
        "pairs": [TrialSet("minimal_pair", corpora.minimal_pairs)],
        "errors": [
            TrialSet("common_voice", corpora.crowd),
            TrialSet("spliced", [utterance for utterance in learners if utterance.words]),
            TrialSet("added_consonant", natives),
            TrialSet("added_short_word", natives),
            TrialSet("speed", learners, 200),
        ],
        "free": [
            TrialSet("free_learner", learners),
            TrialSet("free_native_transcript", natives),
            TrialSet("free_native_flags", corpora.crowd),
            TrialSet("free_non_speech", learners, 20),
        ],
        "stability": [TrialSet("stability", learners, 120), TrialSet("stability", natives, 12)],
    }


def build_comparison_suite(corpora: Corpora) -> list[TrialSet]:
    """Return the trial sets of `saywell compare`."""
    return [
        TrialSet("agreement_given", corpora.learners),
        TrialSet("planted", corpora.natives),
        TrialSet("native", corpora.natives),
    ]


def run_suite(
    engine: Engine, suite: Sequence[TrialSet], *, limit: int | None = None, snr: float | None = None
) -> list[MetricResult]:
    """Run at most `limit` trials of each set, with white noise at `snr` decibels if it is given.

    The random draws depend only on the suite, so every engine receives the same trials.
    """
    trials = [
        (trial_set.trial_type, trial)
        for trial_set in suite
        for trial in _create_trials(engine, trial_set, limit, snr)
    ]
    if not trials:
        raise SaywellError("There are no recordings to assess. Give --data, --corpus or --natives.")
    engine.load_models()
    observations: list[Observation] = []
    pool = ThreadPoolExecutor(os.process_cpu_count())
    try:
        futures = [pool.submit(_run_trial, trial_type, trial) for trial_type, trial in trials]
        for future in tqdm(futures, "Assessing", unit=" trials"):
            observations += future.result()
    finally:
        pool.shutdown(cancel_futures=True)
    return compute_metrics(observations)


def _create_trials(
    engine: Engine, trial_set: TrialSet, limit: int | None, snr: float | None
) -> Iterator[Trial]:
    corpus = trial_set.corpus
    if not corpus:
        return
    trial_count = trial_set.trial_count or len(corpus)
    trial_count = min(trial_count, limit or trial_count)
    for trial_index in range(trial_count):
        rng = np.random.default_rng([trial_index, *trial_set.trial_type.encode()])
        yield Trial(engine, corpus[trial_index * len(corpus) // trial_count], corpus, rng, snr)


def _run_trial(trial_type: str, trial: Trial) -> list[Observation]:
    return list((TRIAL_TYPES | ERROR_TRIAL_TYPES | FREE_SPEECH_TRIAL_TYPES)[trial_type](trial))
