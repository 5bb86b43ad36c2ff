"""Built-in teaching material: articulation guides, lessons and word lists."""
