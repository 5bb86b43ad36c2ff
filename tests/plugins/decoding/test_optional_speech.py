"""Optional words, gaps and guessed words in forced alignment, on synthetic posteriors."""

from dataclasses import replace
from itertools import compress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from saywell.text.script import Script
from saywell_plugins.decoding.forced_alignment import force_align
from saywell_plugins.decoding.graph import Costs
from tests.support.posteriors import build_one_hot_posteriors, build_script, generate_words, get_spoken_mask


def build_flagged_script(words, mask, **flags):
    """Return the script of `words`, with `flags` set on those that `mask` selects."""
    pairs = zip(build_script(*words).words, mask, strict=True)
    return Script("", tuple(replace(word, **flags) if is_selected else word for word, is_selected in pairs))


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.integers(0, 2**32 - 1),
    st.lists(st.sampled_from(["required", "read", "skipped"]), min_size=2, max_size=9).filter(
        lambda kinds: "required" in kinds
    ),
)
def test_optional_words_get_no_phones_and_no_insertions(seed, kinds):
    words = generate_words(seed, len(kinds))
    script = build_flagged_script(words, [kind != "required" for kind in kinds], optional=True)
    spoken_words = list(compress(words, [kind != "skipped" for kind in kinds]))
    alignment = force_align(
        build_one_hot_posteriors(" ".join(spoken_words)), script, Costs(), lambda *_: True
    )
    assert get_spoken_mask(alignment) == [kind == "required" for kind in kinds]
    assert [phone.end - phone.start for phone in alignment.phones] == pytest.approx(
        [0.08] * len(alignment.phones)
    )
    assert not alignment.insertions


def test_run_of_optional_words_longer_than_the_beam_is_skipped():
    words = generate_words(1, 620)
    is_optional = [10 <= index < 610 for index in range(620)]
    posteriors = build_one_hot_posteriors(" ".join(words[:10] + words[610:]))
    alignment = force_align(posteriors, build_flagged_script(words, is_optional, optional=True), Costs())
    assert get_spoken_mask(alignment) == [not flag for flag in is_optional]


@pytest.mark.parametrize(
    ("answer", "is_reported"), [("", False), ("M OY _ JH AW G", False), ("M OY JH AW G " * 15, True)]
)
def test_gap_accepts_a_few_words(answer, is_reported):
    script = build_flagged_script(["K AE T", "B L EY", "S IY P"], [0, 1, 0], optional=True, wildcard=True)
    alignment = force_align(build_one_hot_posteriors(f"_ K AE T {answer} S IY P _"), script, Costs())
    assert get_spoken_mask(alignment) == [True, False, True]
    assert bool(alignment.insertions) == is_reported


def test_insertion_after_an_optional_word_has_the_script_index():
    script = build_flagged_script(["B UW", "K AE T", "S IY P"], [1, 0, 0], optional=True)
    alignment = force_align(build_one_hot_posteriors("_ B UW K AE T _ JH OY G M _ S IY P _"), script, Costs())
    assert [(insertion.kind, insertion.word) for insertion in alignment.insertions] == [("word", 2)]


@pytest.mark.parametrize(("name", "is_spoken"), [("M OY JH AW G", True), ("_ _", False)])
def test_guessed_word_is_omitted_only_if_nothing_was_said(name, is_spoken):
    script = build_flagged_script(["K AE T", "UW F UH", "S IY P"], [0, 1, 0], guessed=True)
    posteriors = build_one_hot_posteriors(f"_ K AE T {name} S IY P _")
    assert get_spoken_mask(force_align(posteriors, script, Costs(), lambda *_: False)) == [
        True,
        is_spoken,
        True,
    ]
