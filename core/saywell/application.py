"""The composition root: builds the core services from settings. Adapters start here."""

from typing import Self

from saywell.classroom import Classroom
from saywell.coach import Coach
from saywell.engine import Engine
from saywell.jobs import ScoringQueue
from saywell.rendering.model_audio import ModelAudio
from saywell.settings import Settings, load_settings
from saywell.store import Store


class Application:
    """One instance serves all threads of a process. Use it as a context manager, or call `start` and `close`."""

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        engine: Engine | None = None,
        queue: ScoringQueue | None = None,
        model_audio: ModelAudio | None = None,
    ) -> None:
        """Open the store in `settings.data_dir` and build every service that is not passed in.

        `settings` defaults to `engine.settings`, or to `load_settings()` if there is no `engine`.
        """
        self.settings = settings or (engine.settings if engine else load_settings())
        self.engine = engine or Engine(self.settings)
        self.store = Store(self.settings.data_dir)
        self.queue = queue or ScoringQueue.from_settings(self.settings)
        self.model_audio = model_audio or ModelAudio(self.engine)
        self.coach = Coach(self.settings, self.engine, self.store, self.queue, self.model_audio)
        self.classroom = Classroom(self.coach)

    def start(self) -> None:
        """Warm up the scoring workers and resume pending attempts, both in the background."""
        self.coach.start()

    def close(self) -> None:
        """Finish the running scoring jobs. Queued attempts stay pending and are resumed at the next start."""
        self.coach.close()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.close()
