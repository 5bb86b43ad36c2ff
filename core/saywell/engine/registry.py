"""Discovers plugins by entry point, and instantiates their components by name."""

import difflib
import hashlib
import pkgutil
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import Distribution, entry_points
from typing import Any, cast

import pluggy

from saywell import hookspecs
from saywell.components import Component
from saywell.engine.dependencies import check_dependency, get_declared_needs, restrict_dependencies
from saywell.errors import PluginError, Rejection, SaywellError, one_line

COMPONENT_HOOKS = (
    "extractors",
    "recognizers",
    "aligners",
    "classifiers",
    "scorers",
    "policies",
    "lexicons",
    "voices",
)


@dataclass(frozen=True)
class ComponentEntry:
    name: str
    #: One of `COMPONENT_HOOKS`.
    hook: str
    package: str
    version: str
    #: The component's class, or a "module:Class" reference to it.
    target: type | str


@contextmanager
def wrap_plugin_errors(component_name: str) -> Iterator[None]:
    """Re-raise any exception but `Rejection` as a one-line `PluginError` that names the component."""
    try:
        yield
    except Rejection, PluginError:
        raise
    except Exception as error:
        raise PluginError(f"Plugin '{component_name}' failed: {one_line(error)}") from error


def create_unknown_name_error(category: str, name: str, known_names: Iterable[str]) -> SaywellError:
    """Build the error for an unknown `name`, suggesting the closest of `known_names`."""
    matches = difflib.get_close_matches(name, list(known_names), n=1, cutoff=0)
    hint = f" Did you mean '{matches[0]}'?" if matches else ""
    return SaywellError(f"Unknown {category} '{name}'.{hint}")


class Registry:
    """The components and presets of all plugins. Components are instantiated on first use. Thread-safe."""

    def __init__(self, options: Mapping[str, Mapping[str, Any]], plugins: Iterable[object] = ()) -> None:
        """Register the installed plugins, then `plugins`: objects or modules with `@hookimpl` functions.

        `options` maps component names to their `[components.NAME]` settings.
        """
        self.entries: dict[str, ComponentEntry] = {}
        self.presets: dict[str, Mapping[str, Any]] = {}
        self._options = options
        self._preset_packages: dict[str, str] = {}
        self._instances: dict[str, Component] = {}
        self._allowed_dependencies: dict[str, frozenset[str]] = {}
        self._versions: dict[str, str] = {}
        self._lock = threading.RLock()
        self._manager = pluggy.PluginManager("saywell")
        self._manager.add_hookspecs(hookspecs)
        self._register_installed_plugins()
        for plugin in plugins:
            label = getattr(plugin, "__name__", type(plugin).__name__)
            with wrap_plugin_errors(label):
                self._register_plugin(plugin, label, "0")
        for name in options:
            self.get_entry(name)

    def get_entry(self, name: str, hook: str | None = None) -> ComponentEntry:
        """Return the entry for `name`, optionally within one `hook`. Raises `SaywellError` if unknown."""
        known_names = [entry.name for entry in self.entries.values() if hook in (None, entry.hook)]
        if name not in known_names:
            raise create_unknown_name_error(
                f"component for {hook}" if hook else "component", name, known_names
            )
        return self.entries[name]

    def get_component[C: Component](self, name: str, base_class: type[C] | Any = Component) -> C:
        """Return the single instance of component `name`, which must be an instance of `base_class`."""
        with self._lock:
            if name not in self._instances:
                self._instances[name] = self._instantiate_component(self.get_entry(name))
        component = self._instances[name]
        if not isinstance(component, base_class):
            raise PluginError(f"Plugin '{name}' failed: it is not a saywell {base_class.__name__}")
        return cast(C, component)

    def get_version(self, name: str) -> str:
        """Return the component's package and version, and a digest of its weights if it has any."""
        if name not in self._versions:
            entry, component = self.entries[name], cast(Component, self.get_component(name))
            version = f"{entry.package} {entry.version}"
            if component.options.weights or component.packaged_weights:
                digest = hashlib.sha256()
                for path in sorted(component.weights.glob("*.*")):
                    digest.update(path.read_bytes())
                version += f" {digest.hexdigest()[:10]}"
            self._versions[name] = version
        return self._versions[name]

    @contextmanager
    def enter_component(self, name: str) -> Iterator[None]:
        """Run the block as component `name`: enforce its `needs`, and attribute errors to it."""
        if name not in self._allowed_dependencies:
            self._allowed_dependencies[name] = self._resolve_allowed_dependencies(name)
        with wrap_plugin_errors(name), restrict_dependencies(name, self._allowed_dependencies[name]):
            yield

    def _resolve_allowed_dependencies(self, name: str) -> frozenset[str]:
        """Return the component's `needs`, plus those of the peers among them.

        A peer's methods run in the caller's scope, whereas an extractor runs in its own.
        """
        allowed_names: set[str] = set()
        pending_names = [name]
        while pending_names:
            new_names = set(get_declared_needs(self.get_component(pending_names.pop()))) - allowed_names
            allowed_names |= new_names
            entries = (self.entries[need] for need in new_names & self.entries.keys())
            pending_names += [entry.name for entry in entries if entry.hook != "extractors"]
        return frozenset(allowed_names)

    def _get_peer(self, name: str) -> Component:
        check_dependency(name)
        return self.get_component(name)

    def _register_installed_plugins(self) -> None:
        @cache  # Each attribute access parses the distribution's metadata file.
        def get_package_and_version(distribution: Distribution) -> tuple[str, str]:
            return distribution.name, distribution.version

        installed = [(point, *get_package_and_version(point.dist)) for point in entry_points(group="saywell")]
        # Built-in plugins register first, so that a name conflict is attributed to the third-party plugin.
        for entry_point, package, version in sorted(installed, key=lambda plugin: plugin[1] != "saywell"):
            with wrap_plugin_errors(entry_point.name):
                self._register_plugin(entry_point.load(), package, version)

    def _register_plugin(self, plugin: object, package: str, version: str) -> None:
        other_plugins = self._manager.get_plugins()
        self._manager.register(plugin)
        self._manager.check_pending()

        def call_hook(hook: str) -> Iterator[tuple[str, Any]]:
            for mapping in self._manager.subset_hook_caller(f"saywell_{hook}", other_plugins)():
                yield from mapping.items()

        for hook in COMPONENT_HOOKS:
            for name, target in call_hook(hook):
                if name in self.entries:
                    raise SaywellError(f"the name '{name}' is taken by {self.entries[name].package}")
                self.entries[name] = ComponentEntry(name, hook, package, version, target)
        for name, preset in call_hook("presets"):
            if name in self.presets:
                raise SaywellError(f"the preset name '{name}' is taken by {self._preset_packages[name]}")
            self.presets[name], self._preset_packages[name] = preset, package

    def _instantiate_component(self, entry: ComponentEntry) -> Component:
        with wrap_plugin_errors(entry.name):
            cls: Any = pkgutil.resolve_name(entry.target) if isinstance(entry.target, str) else entry.target
            options_type = cls.options_type
        try:
            options = options_type(**self._options.get(entry.name, {}))
        except ValueError as error:
            raise SaywellError(f"Bad setting components.{entry.name}.{one_line(error)}") from error
        with wrap_plugin_errors(entry.name):
            component: Component = cls(options)
            component.peer = self._get_peer
        return component
