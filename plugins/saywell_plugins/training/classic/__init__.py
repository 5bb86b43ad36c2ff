"""Training of the `classic` preset's components, with scikit-learn."""
