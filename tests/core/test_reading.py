"""NumPy values in components' outputs."""

import numpy as np
import pytest
from pydantic import ValidationError

from saywell.reading import Rating, Verdict


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
def test_rating_converts_numpy_arrays_and_scalars(dtype):
    scores = np.array([20, 100], dtype)
    rating = Rating(
        phones=scores,
        words=scores[:1],
        stress=list(scores),
        overall=scores[0],
        extras={"all": scores, "max": [scores.max()]},
    )
    expected = Rating(
        phones=[20, 100], words=[20], stress=[20, 100], overall=20, extras={"all": [20, 100], "max": [100]}
    )
    assert rating == expected
    assert Rating.model_validate_json(rating.model_dump_json(exclude_unset=True)) == expected


@pytest.mark.parametrize("scores", [[101.0], [np.nan], [[50.0, 50.0]], 50.0])
def test_rating_validates_the_range_and_shape_of_an_array(scores):
    with pytest.raises(ValidationError, match="phones"):
        Rating(phones=np.array(scores))


def test_verdict_converts_numpy_arrays_and_scalars():
    verdict = Verdict(
        heard=np.str_("S"), confidence=np.float32(0.5), formants=np.array([300, 2200]), unstressed=np.True_
    )
    assert verdict == Verdict(heard="S", confidence=0.5, formants=(300, 2200), unstressed=True)
