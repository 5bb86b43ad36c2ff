"""Registers the built-in voice."""

from saywell.hookspecs import ComponentMap, hookimpl


@hookimpl
def saywell_voices() -> ComponentMap:
    return {"piper": "saywell_plugins.voices.piper:PiperVoice"}
