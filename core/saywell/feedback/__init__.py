"""Pure functions that turn an assessment into ranked corrections and praise."""
