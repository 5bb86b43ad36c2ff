"""Registered scorers, one per module."""
