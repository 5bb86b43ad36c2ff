"""Polling for asynchronous conditions."""

import time


def wait_until(condition, timeout_seconds=90):
    """Call `condition` until it returns a truthy value, and return that value."""
    deadline = time.monotonic() + timeout_seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"the condition was not met within {timeout_seconds} s"
        time.sleep(0.05)
    return value
