from saywell.simulation.populations import TUNING_POPULATIONS, sample_populations


def test_sampling_is_determined_by_seed():
    populations = sample_populations(200, "a")
    assert populations == sample_populations(200, "a")
    assert populations[0].learning_rate != sample_populations(1, "b")[0].learning_rate


def test_sampled_parameters_exceed_tuning_range_and_remain_valid():
    populations = sample_populations(200, "a")
    sampled_half_lives = [population.half_life_days for population in populations]
    tuning_half_lives = [population.half_life_days for population in TUNING_POPULATIONS]
    assert (
        0
        < min(sampled_half_lives)
        < min(tuning_half_lives)
        < max(tuning_half_lives)
        < max(sampled_half_lives)
    )
    assert all(0 < population.massed_practice_discount < 1 for population in populations)
    assert all(0 < population.thumb_probability < 1 for population in populations)
