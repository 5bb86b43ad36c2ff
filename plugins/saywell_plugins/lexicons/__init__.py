"""Registers the built-in lexicons."""

from saywell.hookspecs import ComponentMap, hookimpl


@hookimpl
def saywell_lexicons() -> ComponentMap:
    return {
        "cmudict": "saywell_plugins.lexicons.cmudict:CmudictLexicon",
        "espeak": "saywell_plugins.lexicons.espeak:EspeakLexicon",
    }
