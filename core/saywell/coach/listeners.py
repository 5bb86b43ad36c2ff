"""The interface through which higher layers take part in the coach's transactions."""

from collections.abc import Iterable

from saywell.results import Assessment
from saywell.store import Attempt


class CoachListener:
    """Subclass this and register it with `Coach.add_listener`.

    The `on_` methods run inside the coach's transaction, so an exception rolls the transaction back.
    """

    def on_attempt_finished(self, attempt: Attempt, assessment: Assessment) -> None:
        """Called after `attempt` has been scored, rejected or rescored."""

    def on_learner_forgotten(self, learner_id: int) -> None:
        """Called before the learner's practice data is deleted."""

    def list_texts_in_use(self) -> Iterable[str]:
        """Return the texts whose cached model audio must be retained when a learner is forgotten."""
        return ()
