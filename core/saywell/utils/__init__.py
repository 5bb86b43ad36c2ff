"""Generic utilities. Nothing here imports the rest of Saywell."""
