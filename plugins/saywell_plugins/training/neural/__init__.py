"""Training of `posteriors`, `neural`, `rater` and `detector`. Requires the `train` extra."""
