"""Background scoring: a pure job function, the workers that run it, and the queue that schedules it."""

from saywell.jobs.job import Job, run_job
from saywell.jobs.queue import QueueClosedError, ScoringFuture, ScoringQueue
from saywell.jobs.workers import Worker, WorkerLostError

__all__ = ["Job", "QueueClosedError", "ScoringFuture", "ScoringQueue", "Worker", "WorkerLostError", "run_job"]
