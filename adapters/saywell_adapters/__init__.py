"""Adapters that translate between external protocols and the core. They contain no domain rules or SQL."""
