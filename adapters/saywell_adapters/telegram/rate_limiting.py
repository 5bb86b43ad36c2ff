"""Rate limiters. Not thread-safe: use them from one event loop."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

_PRUNE_INTERVAL_SECONDS = 60


class TokenBucket:
    """One token bucket per key, holding `burst` tokens and refilled at `rate` tokens per second."""

    def __init__(self, rate: float, burst: int) -> None:
        self._seconds_per_token, self._burst = 1 / rate, burst
        #: The `time.monotonic` value at which each key's bucket is full again.
        self._full_at: dict[int, float] = {}
        self._next_prune_at = 0.0

    def reserve_token(self, key: int) -> float:
        """Take a token and return the delay in seconds until it may be used."""
        now = time.monotonic()
        if now > self._next_prune_at:
            self._full_at = {key: full_at for key, full_at in self._full_at.items() if full_at > now}
            self._next_prune_at = now + _PRUNE_INTERVAL_SECONDS
        self._full_at[key] = max(self._full_at.get(key, now), now) + self._seconds_per_token
        return max(0.0, self._full_at[key] - self._burst * self._seconds_per_token - now)


class SlidingWindowLimiter:
    """Lets at most `max_requests` reach the server in any `window_seconds`, whatever their latency.

    Spacing the send times cannot guarantee that, because a network stall makes requests arrive together. A slot
    is therefore released `window_seconds` after its request completes.
    """

    def __init__(self, max_requests: int, window_seconds: float) -> None:
        self._slots, self._window_seconds = asyncio.Semaphore(max_requests), window_seconds

    @asynccontextmanager
    async def acquire(self) -> AsyncIterator[None]:
        await self._slots.acquire()
        try:
            yield
        finally:
            asyncio.get_running_loop().call_later(self._window_seconds, self._slots.release)
