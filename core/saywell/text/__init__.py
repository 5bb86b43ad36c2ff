"""The text front end: tokenization, verbalization and pronunciation lookup. Start at `parse.parse_text`."""
