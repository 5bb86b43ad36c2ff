"""Registered aligners, one per module, and their shared base class."""
