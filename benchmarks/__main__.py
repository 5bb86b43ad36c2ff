"""Times each feature through each interface, on real servers over loopback, and prints Markdown.

Telegram and the learning platform are the tests' fake servers, and share the machine with the measured processes.
The exit status is 1 if a target is missed.
"""

import functools
import os
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import click

from benchmarks.product import features, load_tests, memory, store_population
from benchmarks.product.environment import BenchmarkEnvironment
from benchmarks.product.samples import PASSAGE, SENTENCE, SIZES, Sample, get_sample_text, synthesize_sample
from benchmarks.product.timings import (
    EMPTY_STORE,
    FULL_STORE,
    STORE_STATES,
    TargetResult,
    Timer,
    format_latencies,
    format_table,
)
from saywell import Engine
from saywell.rendering.model_audio import ModelAudio
from tests.support.deployment import isolate_environment

_START_TIME = time.monotonic()


def log_progress(message: str) -> None:
    click.echo(f"{time.monotonic() - _START_TIME:4.0f} s  {message}", err=True)


def prepare_samples(engine: Engine, output_directory: Path, timer: Timer) -> list[Sample]:
    """Synthesise one sample per size, and put the model audio of its text in the cache that the servers use."""
    engine.speak("Ready.")
    engine.speak = functools.cache(engine.speak)  # type: ignore[method-assign]
    samples, timer.interface = [], "Python"
    for size in SIZES:
        timer.size = size
        with timer.measure("`Engine.speak`"):
            engine.speak(get_sample_text(size), accent=None, speed=1.0)
        samples.append(synthesize_sample(engine, output_directory, size))
        for audio_format in ("ogg", "mp3"):
            ModelAudio(engine).get_text_audio(samples[-1].text, format=audio_format)
    return samples


def time_features(
    environment: BenchmarkEnvironment, samples: list[Sample], timer: Timer, round_count: int
) -> None:
    def repeat_samples(count: int) -> Iterator[Sample]:
        """Yield each sample `count` times and the passage once, setting `timer.size`."""
        for sample in samples:
            timer.size = sample.size
            yield from [sample] * (1 if sample.size == PASSAGE else count)

    log_progress("The command line")
    for sample in repeat_samples(min(round_count, 3)):
        features.time_commands(sample, timer)
    for sample in repeat_samples(1):
        if sample.size != PASSAGE:
            features.time_batch_command(sample, timer)
    benchmark = features.InterfaceBenchmark(environment, timer)
    link_id = store_population.create_seed_assignment(environment)
    for store_state in STORE_STATES:
        timer.store_state = store_state
        if store_state == FULL_STORE:
            log_progress("Populating the store")
            store_population.populate_store(environment, link_id)
        log_progress(f"{store_state} store")
        for sample in repeat_samples(round_count):
            benchmark.time_reading_features(sample)
        timer.size = ""
        for _ in range(min(round_count, 3)):
            benchmark.time_other_features(link_id)


def check_latency_targets(timer: Timer) -> Iterator[TargetResult]:
    attempts_per_student = store_population.ITEM_COUNT * store_population.ATTEMPTS_PER_ITEM
    class_size = f"{store_population.STUDENT_COUNT} students with {attempts_per_student} attempts each"
    for description, key, limit_ms in (
        ("Page: scores and advice for a sentence", ("Page", features.SCORES, SENTENCE), 300),
        ("Page: its picture too", ("Page", features.SCORES_AND_IMAGE, SENTENCE), 500),
        ("Bot: a sentence, from update to reply", ("Bot", features.SCORES_AND_IMAGE, SENTENCE), 700),
        (f"LTI: class screen, {class_size}", ("LTI", features.CLASS_SCREEN, ""), 300),
        ("LTI: a grade, from result to gradebook", ("LTI", features.GRADE_DELIVERY, SENTENCE), 2000),
    ):
        durations = timer.get_durations(*key, FULL_STORE)
        is_met = 1000 * statistics.median(durations) <= limit_ms
        yield TargetResult(description, format_latencies(durations), f"{limit_ms:,} ms", is_met)


def run_speed_benchmark(
    environment: BenchmarkEnvironment, directory: Path, *, round_count: int, use_cpu_time: bool
) -> bool:
    """Print the tables, and return whether every target is met. With `use_cpu_time`, no target is checked."""
    timer = Timer(environment.get_cpu_seconds) if use_cpu_time else Timer()
    log_progress("Synthesising the recordings")
    _, sentence, passage = samples = prepare_samples(environment.engine, directory, timer)
    time_features(environment, samples, timer, round_count)
    unit = "CPU milliseconds, callers included" if use_cpu_time else "milliseconds"
    click.echo(
        f"Medians of up to {round_count} runs; the passage is run once. The sentence lasts five seconds and the "
        f"passage five minutes.\nThe empty store holds only the benchmark's own attempts. The full one holds "
        f"{store_population.TOTAL_ATTEMPT_COUNT:,}, {store_population.ATTEMPTS_PER_LEARNER} of them each user's.\n"
    )
    header = [
        "Interface",
        "Feature",
        *(f"{size}, {state.lower()}" for size in SIZES for state in STORE_STATES),
    ]
    click.echo(format_table(f"Reading a text ({unit})", header, timer.build_rows(SIZES)))
    header = ["Interface", "Feature", EMPTY_STORE, FULL_STORE]
    click.echo(format_table(f"Other features ({unit})", header, timer.build_rows([""])))
    if use_cpu_time:
        return True
    log_progress("Load tests")
    results = [
        *check_latency_targets(timer),
        load_tests.check_api_burst(environment, sentence),
        load_tests.check_bot_burst(environment, sentence),
        load_tests.check_short_job_latency(environment, sentence, passage),
        load_tests.check_overload(environment, sentence),
    ]
    rows = [
        (result.description, result.measurement, result.target, "yes" if result.is_met else "**no**")
        for result in results
    ]
    click.echo(format_table("Targets, with the full store", ["Check", "Result", "Target", "Met"], rows))
    return all(result.is_met for result in results)


def run_memory_benchmark(environment: BenchmarkEnvironment, attempt_count: int) -> None:
    rows = []
    for row in memory.measure_resource_usage(environment, attempt_count):
        log_progress(" ".join(row))
        rows.append(row)
    click.echo(format_table("Resident memory", memory.TABLE_HEADER, rows))


@click.command(help=__doc__)
@click.option("--rounds", "round_count", type=click.IntRange(1), default=5, show_default=True,
              help="Runs of each short case.")  # fmt: skip
@click.option("--cpu", "use_cpu_time", is_flag=True,
              help="Report CPU time, which is less sensitive to other load, and skip the targets.")  # fmt: skip
@click.option("--memory", "attempt_count", type=int, is_flag=False, flag_value=10_000, metavar="[ATTEMPTS]",
              help="Instead, measure memory over 10,000 attempts.")  # fmt: skip
def main(round_count: int, use_cpu_time: bool, attempt_count: int | None) -> None:
    isolate_environment()
    are_targets_met = True
    with tempfile.TemporaryDirectory() as name, BenchmarkEnvironment(Engine(), Path(name)) as environment:
        if attempt_count:
            run_memory_benchmark(environment, attempt_count)
        else:
            are_targets_met = run_speed_benchmark(
                environment, Path(name), round_count=round_count, use_cpu_time=use_cpu_time
            )
    log_progress("Done")
    raise SystemExit(not are_targets_met)


if __name__ == "__main__":
    main()
