"""Run `python -m benchmarks.product.coach_latency`: the page's latencies for a learner with 10,000 attempts.

The app and a scoring thread run in this process. CPU time is reported too, for a machine that has other work.
"""

import io
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.product.samples import SENTENCE_TEXT
from benchmarks.product.store_population import AttemptCopy, insert_copies
from benchmarks.product.timings import format_table
from saywell import Engine, Settings
from saywell.application import Application
from saywell.audio import SAMPLE_RATE, encode_audio
from saywell.jobs import ScoringQueue
from saywell_adapters.web.app import create_app

ATTEMPT_COUNT = 10_000
_ROUND_COUNT = 9


def measure_medians(run_request: Callable[[], object]) -> list[str]:
    """Return the median wall time and CPU time of `run_request`, in milliseconds."""
    durations = []
    for _ in range(_ROUND_COUNT):
        wall_start, cpu_start = time.perf_counter(), time.process_time()
        run_request()
        durations.append((time.perf_counter() - wall_start, time.process_time() - cpu_start))
    return [f"{1000 * statistics.median(column):,.0f}" for column in zip(*durations, strict=True)]


def run_benchmark(application: Application) -> str:
    client, coach = create_app(application).test_client(), application.coach
    samples = application.engine.speak(SENTENCE_TEXT)
    audio = encode_audio(samples)
    client.post("/text", data={"text": SENTENCE_TEXT})
    exercise = coach.get_current_exercise(1)

    def get_advice() -> None:
        response = client.post(f"/items/{exercise.id}/attempts", data={"audio": (io.BytesIO(audio), "a")})
        while response.json["status"] == "pending":
            response = client.get(response.json["url"])
        assert response.json["status"] == "scored", response.json

    def get_progress_page() -> None:
        assert [client.get(path).status_code for path in ("/progress", "/progress.png")] == [200, 200]

    get_advice()
    with application.store.transaction():
        insert_copies(application.store.database, [AttemptCopy(1, 1, None)] * (ATTEMPT_COUNT - 1))
    rows = [
        [f"Advice on a {len(samples) / SAMPLE_RATE:.1f} s recording", *measure_medians(get_advice), "300"],
        ["Progress page and its chart", *measure_medians(get_progress_page), "200"],
        ["Plan and lessons", *measure_medians(lambda: client.get("/lessons")), ""],
        ["History", *measure_medians(lambda: client.get("/history")), ""],
    ]
    return format_table(f"After {ATTEMPT_COUNT:,} attempts", ["Median, ms", "Wall", "CPU", "Target"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        engine = Engine(Settings(data_dir=Path(directory)))
        with Application(engine=engine, queue=ScoringQueue.with_thread_workers(engine, 1)) as application:
            print(run_benchmark(application))
