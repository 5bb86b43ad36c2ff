"""Offline training of feedback policies on simulated learners."""
