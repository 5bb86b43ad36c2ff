"""Enforces `Component.needs`: a running component may request only the dependencies that it declares."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from saywell.components import Component
from saywell.errors import PluginError


class _Scope(NamedTuple):
    component_name: str
    allowed_names: Collection[str]


_current_scope: ContextVar[_Scope | None] = ContextVar("component_scope", default=None)


def get_declared_needs(component: Component) -> list[str]:
    """Return the `needs` of `component` and of its base classes, whose inherited methods also run."""
    class_values = [vars(cls).get("needs", ()) for cls in type(component).__mro__]
    names: list[str] = []
    for needs in (component.needs, *class_values):
        if isinstance(needs, str):  # ("pitch"), written without the trailing comma.
            names.append(needs)
        elif isinstance(needs, Collection):  # A property is covered by `component.needs`.
            names.extend(needs)
    return list(dict.fromkeys(names))


@contextmanager
def restrict_dependencies(component_name: str, allowed_names: Collection[str]) -> Iterator[None]:
    """Make `check_dependency` accept only `allowed_names` in this thread. The innermost block applies."""
    with _current_scope.set(_Scope(component_name, allowed_names)):
        yield


def check_dependency(name: str) -> None:
    """Raise `PluginError` if a component is running and has not declared `name`."""
    scope = _current_scope.get()
    if scope and name not in scope.allowed_names:
        raise PluginError(
            f"Plugin '{scope.component_name}' failed: it requested '{name}', which is not in its `needs`. "
            f"Add '{name}' to that class attribute."
        )
