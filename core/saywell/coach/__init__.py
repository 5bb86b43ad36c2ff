"""Lesson flow and learner state: submits attempts, applies the feedback policy and selects exercises."""

import pkgutil
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from saywell.coach.coach import Coach
    from saywell.coach.turns import Turn

__all__ = ["Coach", "Turn"]


def __getattr__(name: str) -> Any:
    # Lazy, so that a policy plugin can import `saywell.coach.policy` without loading the store and the queue.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return pkgutil.resolve_name(f"saywell.coach.coach:{name}")
