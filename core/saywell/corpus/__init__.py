"""Corpus readers and audio augmentation, for training and evaluation."""
