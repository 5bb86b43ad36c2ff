"""Records and repositories of the classroom tables."""
