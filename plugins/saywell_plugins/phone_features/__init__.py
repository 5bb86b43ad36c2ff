"""Per-phone and per-phrase inputs to classifiers and scorers, computed from an alignment."""
