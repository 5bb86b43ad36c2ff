"""Presentation of results: annotated text, PNG images, model audio and audio clips."""
