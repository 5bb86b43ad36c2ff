"""Persistent storage: one SQLite file and a directory of recordings. All SQL lives in this package."""

from saywell.store.attempts import Attempt
from saywell.store.database import StoreError
from saywell.store.exercises import Exercise
from saywell.store.learners import Learner
from saywell.store.store import Store

__all__ = ["Attempt", "Exercise", "Learner", "Store", "StoreError"]
