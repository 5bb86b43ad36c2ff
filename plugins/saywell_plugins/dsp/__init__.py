"""Signal processing: plain functions over NumPy arrays."""
