"""The assessment engine: the pipeline, the plugin registry, and batch and training runs."""

from saywell.engine.pipeline import Engine

__all__ = ["Engine"]
