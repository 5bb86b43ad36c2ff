"""The state and reward that `History` computes from a learner's turns."""

import pytest

from saywell.coach.history import History, Observation, Turn
from tests.support.observations import observe_th

DAY_SECONDS = 86400


def build_history(*turns):
    return History(Turn(observation=observation, action=action) for observation, action in turns)


def test_stage_depends_on_attempt_count():
    stages = [
        build_history(*[(observe_th(20), "retry")] * count).compute_state(observe_th(20)).stage
        for count in (0, 49, 50, 199, 200)
    ]
    assert stages == ["early", "early", "middle", "middle", "late"]


def test_trend_tracks_the_flagged_sound():
    history = build_history((observe_th(25), "explain"))
    trends = [history.compute_state(observe_th(score)).trend for score in (5, 27, 45)]
    assert trends == ["falling", "flat", "rising"]


def test_try_count_resets_in_new_session():
    history = build_history((observe_th(20), "explain"), (observe_th(20), "isolate"))
    assert [history.compute_state(observe_th(20, time=time)).tries for time in (60, DAY_SECONDS)] == [2, 0]


def test_state_reports_most_effective_method():
    turns = [(observe_th(20), "explain"), (observe_th(20), "demonstrate"), (observe_th(45), "advance")] * 5
    assert build_history(*turns[:2]).compute_state(observe_th(20)).suits is None
    assert build_history(*turns).compute_state(observe_th(20)).suits == "demonstrate"


def test_most_effective_method_is_tracked_per_error_type():
    def observe_vowel(score):
        return Observation(time=0, scores={"AE": score}, sound="AE", severity="error", error="vowel")

    turns = []
    for day in range(20):
        for observe, effective_method, ineffective_method in (
            (observe_th, "explain", "isolate"),
            (observe_vowel, "isolate", "explain"),
        ):
            session = [
                (observe(20), ineffective_method),
                (observe(10), "advance"),
                (observe(20), effective_method),
                (observe(45), "advance"),
            ]
            turns += [
                (observation.model_copy(update={"time": day * DAY_SECONDS}), action)
                for observation, action in session
            ]
    history = build_history(*turns)
    assert history.compute_state(observe_th(20)).suits == "explain"
    assert history.compute_state(observe_vowel(20)).suits == "isolate"


@pytest.mark.parametrize(
    ("severity", "score", "expected_reward"),
    # From 20 to 40, the score gains 20 points, and the level exceeds its previous best by 5.
    [("error", 40, 20 + 5 * 5), ("deviation", 40, 16 + 5 * 5), ("error", 10, -10)],
)
def test_reward_is_severity_weighted_gain_plus_progress(severity, score, expected_reward):
    history = build_history((observe_th(20, severity=severity), "explain"))
    assert history.compute_reward(observe_th(score)) == pytest.approx(expected_reward)


def test_recovered_level_counts_as_progress_only_in_later_session():
    declining_turns = [(observe_th(80), "advance"), (observe_th(0), "advance")]  # The level is now 60.
    history = build_history(*declining_turns, (observe_th(60), "explain"))
    assert history.compute_reward(observe_th(100)) == pytest.approx(40)
    # Two sessions later, the best level has decayed from 80 to 65, and the level reaches 70.
    history = build_history(
        *declining_turns,
        (observe_th(60, time=DAY_SECONDS), "advance"),
        (observe_th(60, time=2 * DAY_SECONDS), "explain"),
    )
    assert history.compute_reward(observe_th(100, time=2 * DAY_SECONDS)) == pytest.approx(40 + 5 * 5)


def test_drill_score_offset_is_not_rewarded():
    assert build_history((observe_th(20), "isolate")).compute_reward(observe_th(26, drill=True)) == 0


def test_review_reward_uses_the_reviewed_sound():
    observation = Observation(time=60, scores={"TH": 90, "IH": 85}, target="IH")
    assert build_history((observe_th(20), "review")).compute_reward(observation) == pytest.approx(-10)


def test_unrelated_attempt_gives_no_reward():
    assert History().compute_reward(observe_th(90)) is None
    assert build_history((observe_th(20), "explain")).compute_reward(observe_th(90, followed=False)) is None
    assert build_history((observe_th(20), "advance")).compute_reward(Observation(time=1, scores={})) == 0
