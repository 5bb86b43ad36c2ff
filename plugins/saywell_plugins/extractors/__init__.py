"""Registered feature extractors, one per module."""
