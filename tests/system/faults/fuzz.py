"""Fuzzes Saywell's parsers under CPU and memory limits: `python -m tests.system.faults.fuzz [--cases N] [--seed N]`.

Every input must be parsed, or rejected with a short message. Most inputs are mutated examples or random token
sequences. One in fifty repeats a few tokens up to the size limit, to detect superlinear running time.
"""

import random
import resource
import signal
import tempfile
import time
import traceback
from pathlib import Path

import click
import psutil

from saywell import Engine, SaywellError
from tests.support.deployment import isolate_environment
from tests.system.faults.fuzz_targets import FuzzTarget, build_targets

CPU_LIMIT_SECONDS, MEMORY_LIMIT_MB = 2, 200
_UNUSUAL_CHARACTERS = "\0\x1f\x85\xa0\xad\u0301\u200b\u2028\u202e\ufeff\ufffd\ud800İßﬁ㎞Ⅷ①٣５中я😀"


class CpuLimitExceeded(BaseException):
    """Not an `Exception`, so that a parser's own error handling cannot catch it."""


def generate_input(target: FuzzTarget, rng: random.Random) -> str:
    def draw_token() -> str:
        if (draw := rng.random()) < 0.9:
            return rng.choice(target.tokens)
        return rng.choice(_UNUSUAL_CHARACTERS) if draw < 0.97 else chr(rng.randrange(0x3400))

    def draw_tokens(max_count: int) -> str:
        return "".join(draw_token() for _ in range(rng.randint(1, max_count)))

    strategy_draw, text = rng.random(), rng.choice(target.examples)
    if strategy_draw < 0.02:
        index, repeated = rng.choice((0, rng.randrange(len(text)), len(text))), draw_tokens(3)
        size = rng.choice((190, 1900, 3900, target.max_size - len(text)))
        return text[:index] + repeated * (size // len(repeated.encode(errors="replace"))) + text[index:]
    if strategy_draw < 0.4:
        return draw_tokens(10)
    for _ in range(rng.randint(1, 3)):
        index = rng.randrange(len(text) + 1)
        text = text[:index] + draw_tokens(3) * rng.randint(0, 1) + text[index + rng.choice((0, 0, 1, 4)) :]
    return text


def run_case(target: FuzzTarget, text: str) -> bool:
    """Return True if `text` is accepted, and False if it is rejected."""
    signal.setitimer(signal.ITIMER_PROF, CPU_LIMIT_SECONDS)
    try:
        target.check_input(text)
    except SaywellError as error:
        assert 0 < len(str(error)) < 1000, "the error message is empty or has 1000 characters or more"
        return False
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return True


def fuzz_target(target: FuzzTarget, case_count: int, rng: random.Random) -> tuple[int, float, dict[str, str]]:
    """Return the accepted input count, the longest CPU time in seconds, and the shortest input per failure site."""
    accepted_count, max_seconds, failures = 0, 0.0, {}
    for _ in range(case_count):
        text, start_time = generate_input(target, rng), time.process_time()
        try:
            accepted_count += run_case(target, text)
        except (Exception, CpuLimitExceeded) as error:
            # The last frame of a `CpuLimitExceeded` is the signal handler.
            frame = traceback.extract_tb(error.__traceback__)[
                -2 if isinstance(error, CpuLimitExceeded) else -1
            ]
            site = f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
            failures[site] = min(failures.get(site, text), text, key=len)
        max_seconds = max(max_seconds, time.process_time() - start_time)
    return accepted_count, max_seconds, failures


def _raise_cpu_limit_exceeded(*_: object) -> None:
    raise CpuLimitExceeded


@click.command(help=__doc__)
@click.option("--cases", "case_count", default=20_000, show_default=True, help="Inputs per parser.")
@click.option("--seed", default=0, show_default=True)
@click.argument("names", nargs=-1)
def main(case_count: int, seed: int, names: tuple[str, ...]) -> None:
    isolate_environment()
    engine, failure_lines = Engine(), []
    engine.parse_text("Load every lexicon before the limits apply: 42 zorbleflax")
    signal.signal(signal.SIGPROF, _raise_cpu_limit_exceeded)
    max_bytes = psutil.Process().memory_info().vms + (MEMORY_LIMIT_MB << 20)
    resource.setrlimit(resource.RLIMIT_AS, (max_bytes, max_bytes))
    click.echo("| Parser | Inputs | Accepted | Slowest, CPU ms | Failure sites |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as directory:
        for name, target in build_targets(engine, Path(directory)).items():
            if names and name not in names:
                continue
            rng = random.Random(f"{seed} {name}")
            accepted_count, max_seconds, failures = fuzz_target(target, case_count, rng)
            click.echo(
                f"| {name} | {case_count:,} | {accepted_count:,} | {1000 * max_seconds:,.0f} | {len(failures)} |"
            )
            failure_lines += [
                f"{name}, {site}: {text[:200]!r} ({len(text)})" for site, text in failures.items()
            ]
    if failure_lines:
        raise click.ClickException("\n" + "\n".join(failure_lines))


if __name__ == "__main__":
    main()
