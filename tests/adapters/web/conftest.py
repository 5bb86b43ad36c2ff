from contextlib import ExitStack

import pytest

from saywell import Settings
from saywell.application import Application
from saywell.jobs import ScoringQueue
from tests.support.web_server import GatedWorker


@pytest.fixture
def worker(engine):
    return GatedWorker(engine)


@pytest.fixture
def start_application(engine, worker, tmp_path):
    """Start an application on an empty store. Jobs run on `worker`, or on the engine if `use_engine` is set."""
    with ExitStack() as stack:

        def start_application(*, use_engine=False, worker=worker, worker_count=1, **settings):
            queue = (
                ScoringQueue.with_thread_workers(engine)
                if use_engine
                else ScoringQueue([worker] * worker_count)
            )
            settings = Settings(data_dir=tmp_path / "data", **settings)
            return stack.enter_context(Application(settings, engine=engine, queue=queue))

        yield start_application
        worker.gate.set()


@pytest.fixture
def application(start_application):
    return start_application()


@pytest.fixture
def coach(application):
    return application.coach
