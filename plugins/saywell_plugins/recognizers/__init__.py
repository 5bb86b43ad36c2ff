"""Speech recognisers: one module per registered component."""
