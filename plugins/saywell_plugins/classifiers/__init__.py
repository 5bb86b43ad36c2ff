"""Registered phone classifiers, one per module."""
