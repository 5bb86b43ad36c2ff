"""The end-to-end benchmarks that `python -m benchmarks` runs."""
