"""The pluggy hook specifications. A hook registers components by name; the settings select among them.

Each value is a subclass of a `saywell.components` base class, or `"module:Class"` to import it lazily.
"""

from collections.abc import Mapping
from typing import Any

import pluggy

hookspec = pluggy.HookspecMarker("saywell")
hookimpl = pluggy.HookimplMarker("saywell")

type ComponentMap = Mapping[str, type | str]


@hookspec
def saywell_extractors() -> ComponentMap:  # type: ignore[empty-body]
    """Register `Extractor`s, which compute features from a recording."""


@hookspec
def saywell_recognizers() -> ComponentMap:  # type: ignore[empty-body]
    """Register `Recognizer`s, which transcribe free speech."""


@hookspec
def saywell_aligners() -> ComponentMap:  # type: ignore[empty-body]
    """Register `Aligner`s, which force-align a text's phones to a recording."""


@hookspec
def saywell_classifiers() -> ComponentMap:  # type: ignore[empty-body]
    """Register `Classifier`s, which detect and diagnose mispronounced phones."""


@hookspec
def saywell_scorers() -> ComponentMap:  # type: ignore[empty-body]
    """Register `Scorer`s, which compute phone, word and utterance scores."""


@hookspec
def saywell_policies() -> ComponentMap:  # type: ignore[empty-body]
    """Register `Policy` classes, which choose the coach's next action."""


@hookspec
def saywell_lexicons() -> ComponentMap:  # type: ignore[empty-body]
    """Register `Lexicon`s, which map words to pronunciations."""


@hookspec
def saywell_voices() -> ComponentMap:  # type: ignore[empty-body]
    """Register `Voice`s, which synthesise model audio."""


@hookspec
def saywell_presets() -> Mapping[str, Mapping[str, Any]]:  # type: ignore[empty-body]
    """Register presets: `[pipeline]` settings under a unique name. Omitted keys come from `default`."""
