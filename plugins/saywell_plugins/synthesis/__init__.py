"""Speech synthesis with Piper models: phonemization and inference."""
