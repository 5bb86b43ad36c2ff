"""Targets under concurrent load."""

import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.product.environment import BenchmarkEnvironment, WebClient, read_scored_reply
from benchmarks.product.samples import Sample
from benchmarks.product.timings import TargetResult, format_latencies
from tests.support.telegram_clients import TelegramUser
from tests.support.waiting import wait_until

_BURST_SIZE = 30
#: More than the server's thread count.
_OVERLOAD_SIZE = 120


def check_api_burst(environment: BenchmarkEnvironment, sentence: Sample) -> TargetResult:
    start_time = time.monotonic()
    with ThreadPoolExecutor(_BURST_SIZE) as executor:
        list(executor.map(lambda _: WebClient(environment).assess_sample(sentence), range(_BURST_SIZE)))
    seconds = time.monotonic() - start_time
    description = f"API: {_BURST_SIZE} sentences at once"
    return TargetResult(description, f"last answer after {seconds:.1f} s", "5 s", seconds <= 5)


def check_bot_burst(environment: BenchmarkEnvironment, sentence: Sample) -> TargetResult:
    start_time = time.monotonic()
    voice_notes = _send_voice_notes(environment, sentence, _BURST_SIZE)
    seconds = max(read_scored_reply(*voice_note).sent_at for voice_note in voice_notes) - start_time
    description = f"Bot: {_BURST_SIZE} students at once"
    return TargetResult(description, f"last reply after {seconds:.1f} s", "8 s", seconds <= 8)


def check_short_job_latency(
    environment: BenchmarkEnvironment, sentence: Sample, passage: Sample
) -> TargetResult:
    """Submit one passage per worker. A FIFO queue would delay the first sentence by a whole passage."""
    worker_count, client, latencies = len(environment.web_server.list_workers()), WebClient(environment), []
    with ThreadPoolExecutor(worker_count) as executor:
        futures = [
            executor.submit(WebClient(environment).assess_sample, passage) for _ in range(worker_count)
        ]
        wait_until(lambda: client.get("/healthz").json()["waiting"] or futures[0].done())
        while not latencies or not any(future.done() for future in futures):
            start_time = time.monotonic()
            client.assess_sample(sentence)
            latencies.append(time.monotonic() - start_time)
        for future in futures:
            future.result()
    return TargetResult(
        f"API: sequential sentences beside {worker_count} five-minute passages",
        f"{format_latencies(latencies)}, of {len(latencies)}",
        "each under 1 s",
        max(latencies) < 1,
    )


def check_overload(environment: BenchmarkEnvironment, sentence: Sample) -> TargetResult:
    """The page reports a queue position immediately, and the bot after six seconds."""
    clients = [WebClient(environment) for _ in range(_OVERLOAD_SIZE)]
    for client in clients:
        client.set_text(sentence.text)
    database, count_sql = environment.store.database, "SELECT count(*) FROM attempts WHERE status = 'scored'"
    initial_count, start_time = database.fetch_value(count_sql), time.monotonic()
    with ThreadPoolExecutor(_OVERLOAD_SIZE) as executor:
        futures = [executor.submit(client.submit_recording, sentence.audio) for client in clients]
        voice_notes = _send_voice_notes(environment, sentence, _OVERLOAD_SIZE)
        for future in futures:
            future.result()
    for voice_note in voice_notes:
        read_scored_reply(*voice_note)
    seconds, scored_count = time.monotonic() - start_time, database.fetch_value(count_sql) - initial_count
    notified_page_count = sum(bool(client.queue_positions) for client in clients)
    notified_chat_count = sum(
        any("in the queue" in message.text for message in user.received_messages) for user, _ in voice_notes
    )
    return TargetResult(
        f"Overload: {_OVERLOAD_SIZE} on the page and {_OVERLOAD_SIZE} in chats at once",
        f"{scored_count} scored in {seconds:.0f} s; "
        f"{notified_page_count} pages and {notified_chat_count} chats were told their queue position",
        "none dropped, positions reported",
        scored_count == 2 * _OVERLOAD_SIZE and notified_page_count > 0,
    )


def _send_voice_notes(
    environment: BenchmarkEnvironment, sample: Sample, user_count: int
) -> list[tuple[TelegramUser, int]]:
    """Send `sample` from each of `user_count` new users, and return `(user, message_id)` pairs."""
    users = [TelegramUser(environment.telegram) for _ in range(user_count)]
    return [(user, user.send_recording(sample.audio, caption=sample.text)) for user in users]
