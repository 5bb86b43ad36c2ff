"""Builders for ad hoc plugins and components."""

from saywell import hookimpl
from saywell.components import Extractor, Scorer


def make_plugin(hook, **components):
    """Return a plugin whose hook `saywell_<hook>` registers `components`."""
    return type("TestPlugin", (), {f"saywell_{hook}": hookimpl(lambda _self: components)})()


def make_component(base_class, method_name, function, **attributes):
    """Return a subclass of `base_class` whose method `method_name` calls `function`, without `self`."""
    method = {method_name: lambda _self, *arguments: function(*arguments)}
    return type("TestComponent", (base_class,), method | attributes)


def make_scorer(function, **attributes):
    return make_component(Scorer, "score", function, **attributes)


def make_extractor(function, **attributes):
    return make_component(Extractor, "extract", function, **attributes)
