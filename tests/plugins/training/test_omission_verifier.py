"""Training of the omission verifier on synthetic posteriors."""

from saywell_plugins.decoding.forced_alignment import force_align
from saywell_plugins.decoding.graph import Costs
from saywell_plugins.decoding.omission_verification import load_attempt_predicate
from saywell_plugins.training.omission_verifier import CompleteReading, train_omission_verifier
from tests.support.posteriors import build_one_hot_posteriors, build_script, generate_words, get_spoken_mask


def test_trained_verifier_distinguishes_substituted_from_omitted_words(tmp_path):
    readings = []
    for seed in range(120):
        words = generate_words(seed, 5)
        posteriors = build_one_hot_posteriors(f"_ {' '.join(words)} _")
        readings.append(
            CompleteReading(posteriors, build_script(*words), [1] * 5, seed % 3, is_calibration=True)
        )
    train_omission_verifier(readings, Costs(), tmp_path)

    script, is_attempted = build_script("K AE T", "S IY P", "B UW F"), load_attempt_predicate(tmp_path)
    omitted = build_one_hot_posteriors("_ K AE T B UW F _")
    substituted = build_one_hot_posteriors("_ K AE T M OY ZH B UW F _")
    assert get_spoken_mask(force_align(omitted, script, Costs(), is_attempted)) == [True, False, True]
    assert get_spoken_mask(force_align(substituted, script, Costs(), is_attempted)) == [True] * 3
