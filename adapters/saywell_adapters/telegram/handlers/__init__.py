"""Handlers of commands, buttons and recordings: synchronous generators that take a `ChatContext` and yield replies."""
