"""Server administration: backup, restore, retention and health checks."""
