"""Parameters of the simulated learner populations. Every value is an assumption; see docs/policy.md."""

from dataclasses import astuple, dataclass
from random import Random

from saywell.coach.history import Action, ErrorType

#: The relative effect of each method on each error type, before per-population and per-learner variation.
METHOD_EFFECTIVENESS: dict[ErrorType, dict[Action, float]] = {
    "vowel": {"demonstrate": 1.0, "explain": 0.6, "minimal_pair": 1.4, "isolate": 0.7},
    "consonant": {"demonstrate": 0.6, "explain": 1.4, "minimal_pair": 1.1, "isolate": 0.7},
    "distorted": {"demonstrate": 1.0, "explain": 1.1, "minimal_pair": 0.5, "isolate": 0.8},
    "omitted": {"demonstrate": 0.8, "explain": 0.6, "minimal_pair": 0.7, "isolate": 1.4},
    "added": {"demonstrate": 0.8, "explain": 0.6, "minimal_pair": 0.5, "isolate": 1.4},
    "stress": {"demonstrate": 1.4, "explain": 0.4, "minimal_pair": 0.5, "isolate": 1.0},
}


@dataclass(frozen=True)
class Population:
    name: str
    #: How many of the 40 sounds (39 phones, and stress) start weak, and their mean skill in [0, 1].
    weak_sound_count: int
    weak_skill: float
    #: The fraction of the gap to mastery that one average lesson closes.
    learning_rate: float
    #: The standard deviation, across learners, of the log of a method's effect.
    aptitude_sigma: float
    #: The half-life of the skill gained in one session.
    half_life_days: float
    #: The energy, out of 1, that an attempt costs.
    fatigue_rate: float
    #: A lesson's effect is multiplied by this for each earlier lesson on that sound that day.
    massed_practice_discount: float
    #: The standard deviation of a sound's score between attempts, and the score bonus in a drill, in points.
    score_sigma: float
    drill_bonus: float
    #: The probability that the learner rates an action.
    thumb_probability: float


#: Policies are trained and tuned on populations that `sample_populations` draws around these.
TUNING_POPULATIONS = (
    Population("steady", 11, 0.45, 0.050, 0.55, 14, 0.030, 0.70, 10, 6, 0.15),
    Population("beginners", 14, 0.35, 0.045, 0.45, 10, 0.040, 0.75, 11, 8, 0.20),
    Population("quick", 9, 0.45, 0.060, 0.70, 18, 0.025, 0.60, 9, 4, 0.10),
)
#: Used only for reporting results.
HELD_OUT_POPULATIONS = (
    Population("forgetful", 12, 0.40, 0.055, 0.60, 7, 0.030, 0.65, 10, 5, 0.12),
    Population("weary", 15, 0.42, 0.050, 0.40, 12, 0.055, 0.80, 12, 9, 0.05),
    Population("particular", 8, 0.32, 0.040, 0.80, 21, 0.020, 0.55, 8, 3, 0.25),
)


def sample_populations(count: int, seed: str) -> list[Population]:
    """Draw `count` populations, each parameter uniformly from twice its range in `TUNING_POPULATIONS`.

    A policy trained on only a few populations overfits them.
    """
    rng = Random(seed)
    _, *parameters = zip(*map(astuple, TUNING_POPULATIONS), strict=True)

    def sample_parameter(tuning_values: tuple[float, ...]) -> float:
        margin = (max(tuning_values) - min(tuning_values)) / 2
        return rng.uniform(min(tuning_values) - margin, max(tuning_values) + margin)

    samples = ([sample_parameter(values) for values in parameters] for _ in range(count))
    return [
        Population(f"{seed} {index}", round(weak_sound_count), *other_parameters)
        for index, (weak_sound_count, *other_parameters) in enumerate(samples)
    ]
