"""Evaluates a configuration on corpora, end to end through `Engine.assess`."""
