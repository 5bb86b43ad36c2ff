import asyncio
import time

from saywell_adapters.telegram.rate_limiting import SlidingWindowLimiter, TokenBucket


def test_token_bucket_allows_burst_then_rate_per_key():
    bucket = TokenBucket(rate=0.01, burst=2)
    assert [round(bucket.reserve_token(1), -2) for _ in range(4)] == [0, 0, 100, 200]
    assert bucket.reserve_token(2) == 0


def test_sliding_window_limits_arrivals_despite_latency():
    limiter, arrival_times = SlidingWindowLimiter(max_requests=3, window_seconds=0.05), []

    async def send_request(latency_seconds):
        async with limiter.acquire():
            await asyncio.sleep(latency_seconds)
            arrival_times.append(time.monotonic())

    async def send_all_requests():
        await asyncio.gather(*map(send_request, [0.1, 0.1, 0.05] + [0] * 9))

    asyncio.run(send_all_requests())
    assert len(arrival_times) == 12
    assert all(
        fourth - first >= 0.05 for first, fourth in zip(arrival_times, arrival_times[3:], strict=False)
    )
