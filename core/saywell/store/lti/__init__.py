"""Records and repositories of the LTI tables."""
