"""Concatenation restores a recording exactly, and splices change only what they report."""

import numpy as np

from saywell.corpus.resynthesis import (
    FRAME_SAMPLES,
    Segment,
    SegmentBank,
    concatenate_segments,
    create_run,
    splice_errors,
)
from saywell.reading import AlignedPhone, AlignedWord
from saywell.text.phones import INDEX, SILENCE
from saywell.text.script import Pronunciation, Word


def build_word(phones, start):
    pronunciation = Pronunciation(tuple(phones))
    aligned = (
        AlignedPhone(phone, None, start + index / 10, start + (index + 1) / 10)
        for index, phone in enumerate(phones)
    )
    return AlignedWord(Word("word", (pronunciation,)), pronunciation, tuple(aligned))


def test_adjacent_segments_restore_the_recording():
    samples = np.random.default_rng(0).standard_normal(10 * FRAME_SAMPLES, np.float32)
    joined = concatenate_segments([Segment(SILENCE, samples, *span) for span in ((0, 3), (3, 4), (4, 10))])
    np.testing.assert_allclose(joined[80:-80], samples[80:-80], atol=1e-5)


def test_splice_takes_the_substitute_from_the_same_speaker():
    words = [build_word(["IH", "Z"], 0), build_word(["OW", "S"], 0.2)]
    samples = np.repeat(np.arange(1, 5, dtype=np.float32), 5 * FRAME_SAMPLES)
    rates = np.zeros((SILENCE, SILENCE + 1))
    rates[INDEX["Z"], INDEX["S"]] = 1
    bank = SegmentBank([create_run(words, samples)])
    spliced, errors = splice_errors(samples, words, [True, True], bank, rates, np.random.default_rng(0))
    assert errors == [(0, 1, INDEX["S"])]
    assert spliced[800::1600].tolist() == [1, 4, 3, 4]
    assert splice_errors(samples, words, [False, True], bank, rates, np.random.default_rng(0))[1] == []
