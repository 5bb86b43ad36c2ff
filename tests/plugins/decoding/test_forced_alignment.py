"""Forced alignment on synthetic posteriors."""

from itertools import compress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from saywell.engine.validation import validate_alignment
from saywell.reading import Recording
from saywell.text.phones import SILENCE
from saywell_plugins.decoding.forced_alignment import force_align
from saywell_plugins.decoding.graph import Costs
from saywell_plugins.decoding.omission_verification import load_attempt_predicate
from saywell_plugins.models.posteriors import Posteriors
from saywell_plugins.weights import WEIGHTS_DIRECTORY
from tests.support.posteriors import build_one_hot_posteriors, build_script, generate_words, get_spoken_mask

PROPERTY_SETTINGS = settings(max_examples=40, derandomize=True, deadline=None, database=None)
SEEDS = st.integers(0, 2**32 - 1)


@pytest.fixture(scope="module")
def is_attempted():
    return load_attempt_predicate(WEIGHTS_DIRECTORY / "neural")


@PROPERTY_SETTINGS
@given(SEEDS, st.integers(1, 12), st.sampled_from([1, 3]))
def test_exact_reading_has_frame_accurate_boundaries(seed, word_count, states_per_phone):
    words = generate_words(seed, word_count)
    phones = " ".join(words)
    posteriors = build_one_hot_posteriors(f"_ {phones} _", states_per_phone=states_per_phone)
    alignment = force_align(posteriors, build_script(*words), Costs())
    expected_starts = [0.08 * states_per_phone * (index + 1) for index in range(len(phones.split()))]
    assert [phone.start for phone in alignment.phones] == pytest.approx(expected_starts)
    assert not alignment.insertions


@PROPERTY_SETTINGS
@given(SEEDS, st.lists(st.booleans(), min_size=2, max_size=10).filter(any))
def test_exactly_the_unspoken_words_are_omitted(is_attempted, seed, spoken_mask):
    words = generate_words(seed, len(spoken_mask))
    posteriors = build_one_hot_posteriors(f"_ {' '.join(compress(words, spoken_mask))} _")
    assert (
        get_spoken_mask(force_align(posteriors, build_script(*words), Costs(), is_attempted)) == spoken_mask
    )


@PROPERTY_SETTINGS
@given(SEEDS, st.integers(1, 8), st.integers(1, 120), st.sampled_from([0.02, 0.3, 5]))
def test_random_posteriors_give_a_valid_alignment(seed, word_count, frame_count, concentration):
    probabilities = np.random.default_rng(seed).dirichlet([concentration] * (SILENCE + 1), frame_count)
    posteriors = Posteriors(probabilities.astype(np.float32), 0.02)
    script = build_script(*generate_words(seed, word_count))
    rng = np.random.default_rng(seed)
    alignment = force_align(posteriors, script, Costs(), lambda *_: rng.random() < 0.6)
    validate_alignment(alignment, Recording(np.zeros(frame_count * 320, np.float32), extract=None), script)
    for insertion in alignment.insertions:
        assert all(
            phone.end <= insertion.start + 1e-6 or phone.start >= insertion.end - 1e-6
            for phone in alignment.phones
        )


def test_spoken_pronunciation_variant_is_selected():
    alignment = force_align(build_one_hot_posteriors("_ B AA TH _"), build_script("B AE TH|B AA TH"), Costs())
    assert alignment.words[0].pronunciation.phones == ("B", "AA", "TH")


def test_substituted_phone_is_aligned_to_the_expected_phone():
    alignment = force_align(build_one_hot_posteriors("_ S IH NG K _"), build_script("TH IH NG K"), Costs())
    assert (alignment.phones[0].start, alignment.phones[0].end) == pytest.approx((0.08, 0.16))


def test_later_of_two_equal_repetitions_is_selected():
    posteriors = build_one_hot_posteriors("_ K AE T _ K AE T S IY N _")
    alignment = force_align(posteriors, build_script("K AE T", "S IY N"), Costs())
    assert alignment.phones[0].start == pytest.approx(0.4)
    insertions = [
        (insertion.kind, insertion.start, insertion.end, insertion.word) for insertion in alignment.insertions
    ]
    assert insertions == [("repetition", 0.08, 0.32, 0)]


def test_repeating_an_earlier_word_keeps_the_following_words():
    words = ["K AE T", "S IY N", "B UW F", "L OW JH"]
    posteriors = build_one_hot_posteriors(f"_ {' '.join(words)} _ S IY N _")
    alignment = force_align(posteriors, build_script(*words), Costs())
    assert all(get_spoken_mask(alignment))
    assert [insertion.kind for insertion in alignment.insertions] == ["repetition"]


def test_word_with_every_phone_substituted_is_not_omitted(is_attempted):
    posteriors = build_one_hot_posteriors("_ K AE T _ M OY ZH _ B UW F _")
    alignment = force_align(posteriors, build_script("K AE T", "S IY P", "B UW F"), Costs(), is_attempted)
    assert all(get_spoken_mask(alignment))
    assert not alignment.insertions


def test_long_substituted_vowel_is_not_absorbed_by_the_previous_word(is_attempted):
    posteriors = build_one_hot_posteriors("_ S EY T UW D UW UW UW UW UW _")
    alignment = force_align(posteriors, build_script("S EY", "T UW", "D UH"), Costs(), is_attempted)
    assert all(get_spoken_mask(alignment))


@PROPERTY_SETTINGS
@given(SEEDS, st.lists(st.booleans(), min_size=2, max_size=9).filter(any))
def test_omission_verifier_can_restore_any_short_run(seed, spoken_mask):
    words = generate_words(seed, len(spoken_mask))
    phones = " _ _ _ _ _ _ ".join(compress(words, spoken_mask))
    posteriors = build_one_hot_posteriors(f"_ {phones} _", frames_per_state=12)
    assert all(get_spoken_mask(force_align(posteriors, build_script(*words), Costs(), lambda *_: True)))


@pytest.mark.parametrize("skipped", [range(0), range(60, 90), range(50, 250), range(120, 300)])
def test_long_passage_is_aligned_across_windows_and_skips(skipped):
    words = generate_words(1, 300)
    spoken_mask = [index not in skipped for index in range(300)]
    spoken_words = list(compress(words, spoken_mask))
    spoken_words[40] += " _" * 400
    alignment = force_align(build_one_hot_posteriors(" ".join(spoken_words)), build_script(*words), Costs())
    assert get_spoken_mask(alignment) == spoken_mask
    assert not alignment.insertions
