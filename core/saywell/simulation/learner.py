"""A simulated learner with per-sound skills, method aptitudes, forgetting and fatigue."""

from dataclasses import dataclass
from random import Random
from statistics import fmean

from saywell.coach.history import METHODS, Action, ErrorType, Thumb
from saywell.simulation.populations import METHOD_EFFECTIVENESS, Population
from saywell.text.phones import PHONES, VOWELS

SOUNDS = (*PHONES, "stress")
#: The transient score boost after a lesson, as a multiple of the lasting gain.
PRIMING_FACTOR = 2.0
#: The effect of reading a sound without feedback, relative to an average lesson.
EXPOSURE_EFFECT = 0.03
#: An action's effect is multiplied by this if it was also the last action on that sound that day.
REPEATED_ACTION_DISCOUNT = 0.6


@dataclass(slots=True)
class Skill:
    """A learner's state for one sound. Skill values are in [0, 1]."""

    initial_value: float
    value: float
    error: ErrorType
    days_practised: int = 0
    lessons_today: int = 0
    priming: float = 0.0
    last_action: Action | None = None


class SimulatedLearner:
    """A learner drawn from `population`. `seed` determines all traits, independently of the policy."""

    def __init__(self, population: Population, seed: str) -> None:
        self.population = population
        self._rng = rng = Random(seed)
        weak_sounds = rng.sample(SOUNDS, population.weak_sound_count + rng.randint(-3, 3))
        self.skills: dict[str, Skill] = {}
        for sound in SOUNDS:
            is_weak = sound in weak_sounds
            value = population.weak_skill + rng.uniform(-0.2, 0.2) if is_weak else rng.uniform(0.9, 1)
            self.skills[sound] = Skill(value, value, _sample_error_type(sound, rng))
        self._learning_rate = population.learning_rate * rng.lognormvariate(0, 0.25)
        self._half_life_days = population.half_life_days * rng.lognormvariate(0, 0.3)
        self._fatigue_rate = population.fatigue_rate * rng.lognormvariate(0, 0.3)
        self._praise_recovery = rng.uniform(0, 0.3)
        aptitudes = {method: rng.lognormvariate(0, population.aptitude_sigma) for method in METHODS}
        self._aptitudes = {method: value / fmean(aptitudes.values()) for method, value in aptitudes.items()}
        # Each population perturbs the table, so that no policy knows an unseen population's values exactly.
        population_rng = Random(population.name)
        self._effectiveness = {
            error: {method: value * population_rng.lognormvariate(0, 0.2) for method, value in row.items()}
            for error, row in METHOD_EFFECTIVENESS.items()
        }
        self._energy = 1.0

    def take_test(self) -> float:
        """Return the score (0-100) on a long test of every sound, unaffected by fatigue and priming."""
        return 100 * fmean(skill.value for skill in self.skills.values()) + self._rng.gauss(0, 0.5)

    def read_sounds(self, sounds: list[str], *, is_drill: bool) -> dict[str, float]:
        """Simulate one attempt, and return the score (0-100) of each of `sounds`."""
        offset = self.population.drill_bonus * is_drill - 5 * (1 - self._energy)
        exposure = self._learning_rate * EXPOSURE_EFFECT * self._energy
        gauss, sigma = self._rng.gauss, self.population.score_sigma
        scores = {}
        for sound in sounds:
            skill = self.skills[sound]
            skill.value += exposure * skill.value * (1 - skill.value)
            # The noise decreases as skill increases.
            score = 100 * (skill.value + skill.priming) + offset + gauss(0, sigma) * (1.4 - skill.value)
            scores[sound] = 0.0 if score < 0 else 100.0 if score > 100 else score
            skill.priming *= 0.3
        self._consume_energy(self._fatigue_rate)
        return scores

    def receive_feedback(self, action: Action, sound: str | None) -> Thumb:
        """Apply the effect of `action` on `sound`, and return the learner's rating (0 if unrated)."""
        if action == "encourage":
            self._consume_energy(-self._praise_recovery)
            return self._sample_thumb(0.5 + 3 * self._praise_recovery)
        if action == "advance" or sound is None:
            return self._sample_thumb(0.7)
        skill = self.skills[sound]
        effect = self._compute_effect(action, skill)
        discount = self.population.massed_practice_discount**skill.lessons_today
        gain = min(self._learning_rate * effect * discount * self._energy, 0.3) * (1 - skill.value)
        skill.value += gain
        skill.priming += PRIMING_FACTOR * gain
        # Each further lesson on the same sound costs more energy.
        self._consume_energy(self._fatigue_rate * skill.lessons_today)
        skill.lessons_today += 1
        skill.last_action = action
        return self._sample_thumb(effect * discount)

    def end_day(self) -> None:
        """Restore energy, and decay every skill towards its initial value by one day."""
        self._energy = 1.0
        for skill in self.skills.values():
            skill.days_practised += skill.lessons_today > 0
            half_life_days = self._half_life_days * (1 + 0.25 * skill.days_practised)
            retention = 0.5 ** (1 / half_life_days)
            skill.value = skill.initial_value + (skill.value - skill.initial_value) * retention
            skill.lessons_today, skill.priming, skill.last_action = 0, 0.0, None

    def _compute_effect(self, action: Action, skill: Skill) -> float:
        if action in METHODS:
            # Instruction is most effective at low skill, and drills at high skill.
            readiness = 1.5 - skill.value if action in ("demonstrate", "explain") else 0.5 + skill.value
            effect = self._effectiveness[skill.error][action] * self._aptitudes[action] * readiness
        else:
            effect = 0.8 * skill.value  # At low skill, unaided practice mostly repeats the error.
        return effect * REPEATED_ACTION_DISCOUNT if action == skill.last_action else effect

    def _consume_energy(self, amount: float) -> None:
        self._energy = min(max(self._energy - amount, 0.1), 1.0)

    def _sample_thumb(self, perceived_benefit: float) -> Thumb:
        if self._rng.random() >= self.population.thumb_probability:
            return 0
        return 1 if perceived_benefit + self._rng.gauss(0, 0.5) > 0.7 else -1


def _sample_error_type(sound: str, rng: Random) -> ErrorType:
    if sound == "stress":
        return "stress"
    weights: dict[ErrorType, int] = {"consonant": 12, "distorted": 3, "omitted": 4, "added": 1}
    if sound in VOWELS:
        weights = {"vowel": 3, "distorted": 1}
    return rng.choices(list(weights), list(weights.values()))[0]
