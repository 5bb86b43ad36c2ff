import pytest

from saywell import Settings
from saywell.application import Application
from saywell.coach import policy_runner
from saywell.jobs import ScoringQueue
from saywell.rendering.model_audio import ModelAudio
from tests.support.scripted_worker import ScriptedWorker, make_recording


@pytest.fixture
def speech_cache_directory(tmp_path):
    return tmp_path / "speech"


@pytest.fixture
def create_coach(engine, tmp_path, speech_cache_directory):
    """Each call simulates another process on the same data directory. The coach is not started."""
    applications = []

    def create_coach(worker=None, engine=engine, **settings):
        application = Application(
            Settings(data_dir=tmp_path / "data", **settings),
            engine=engine,
            queue=ScoringQueue([worker or ScriptedWorker(engine)]),
            model_audio=ModelAudio(engine, speech_cache_directory),
        )
        applications.append(application)
        return application.coach

    yield create_coach
    for application in applications:
        application.close()


@pytest.fixture
def worker(engine):
    return ScriptedWorker(engine)


@pytest.fixture
def coach(create_coach, worker):
    return create_coach(worker)


@pytest.fixture
def force_action(monkeypatch):
    """Replace the policy with one that chooses the given action, or `advance` if that is unavailable."""

    def force_action(action):
        def choose_action(engine, store, learner_id, observation, unavailable):
            return "advance" if action in unavailable else action

        monkeypatch.setattr(policy_runner, "choose_action", choose_action)

    return force_action


@pytest.fixture
def learner_id(coach):
    return coach.store.learners.get_or_create("test:1").id


@pytest.fixture
def play_turn(coach, learner_id):
    """`play_turn("I think so", 60, TH="S", days_ago=1)` submits and scores a text or an exercise."""

    def play_turn(prompt, score=90, *, days_ago=0, course=None, **substitutions):
        target = {"text": prompt} if isinstance(prompt, str) else {"exercise": prompt}
        attempt = coach.submit_attempt(
            learner_id, make_recording(score, **substitutions), course=course, **target
        )
        coach.store.database.update_row("attempts", attempt.id, created=attempt.created - 86400 * days_ago)
        return coach.score_attempt(attempt.id).result(60)

    return play_turn
