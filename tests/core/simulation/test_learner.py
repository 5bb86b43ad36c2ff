from saywell.coach.history import METHODS
from saywell.simulation.learner import SimulatedLearner
from saywell.simulation.populations import TUNING_POPULATIONS


def create_learner(seed="a"):
    return SimulatedLearner(TUNING_POPULATIONS[0], seed)


def measure_lesson_gain(learner, method="explain"):
    """Apply `method` to the learner's weakest sound, and return the change in that skill."""
    sound = min(learner.skills, key=lambda sound: learner.skills[sound].initial_value)
    value_before = learner.skills[sound].value
    learner.receive_feedback(method, sound)
    return learner.skills[sound].value - value_before


def test_most_effective_method_varies_between_learners():
    best_methods = {
        max(METHODS, key=lambda method: measure_lesson_gain(create_learner(seed), method))
        for seed in range(40)
    }
    assert best_methods == set(METHODS)


def test_skill_gain_decays_over_days():
    learner = create_learner()
    gain = measure_lesson_gain(learner)
    for _ in range(30):
        learner.end_day()
    assert 0 < sum(skill.value - skill.initial_value for skill in learner.skills.values()) < gain / 2


def test_fatigue_reduces_lesson_gain():
    fatigued_learner = create_learner()
    for _ in range(10):
        fatigued_learner.read_sounds([], is_drill=False)
    assert measure_lesson_gain(fatigued_learner) < 0.9 * measure_lesson_gain(create_learner())
