"""CPU time per recording, on one machine and through Redis: `python -m benchmarks.capacity`.

Unlike wall time, CPU time gives the capacity of a core even though the broker and the worker share this machine.
"""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import click
import psutil
import requests

from saywell import Engine, Settings
from saywell.audio import SAMPLE_RATE, encode_audio
from tests.support.processes import ManagedProcess, allocate_port, start_redis, start_saywell

TEXT = "I think this ship is cheap, and the weather in the north is very good for sailing."


def list_process_tree(program: ManagedProcess) -> list[psutil.Process]:
    return [program.process, *program.process.children(recursive=True)]


def get_cpu_seconds(program: ManagedProcess) -> float:
    """Return the user and system time of the process tree."""
    return sum(sum(process.cpu_times()[:2]) for process in list_process_tree(program))


def get_memory_mb(program: ManagedProcess) -> float:
    """Return the proportional set size of the process tree."""
    return sum(process.memory_full_info().pss for process in list_process_tree(program)) / 2**20


def measure_programs(
    directory: Path, audio: bytes, recording_count: int, *, use_cluster: bool
) -> dict[str, tuple[float, float]]:
    """Return `(CPU seconds per recording, memory in MB)` by program name."""
    port, programs = allocate_port(), {}
    settings: dict[str, object] = {"data_dir": directory / "data", "server_port": port, "coach_workers": 1}
    with ExitStack() as stack:
        if use_cluster:
            broker_port = allocate_port()
            settings |= {
                "cluster_broker_url": f"redis://:benchmark@127.0.0.1:{broker_port}",
                "cluster_jobs": 1,
            }
            programs["Redis"] = stack.enter_context(start_redis(directory, broker_port, "benchmark"))
            programs["worker"] = stack.enter_context(
                start_saywell(directory / "worker", "worker", **settings)
            )
        programs["server"] = stack.enter_context(
            start_saywell(directory / f"server{port}", "serve", **settings)
        )
        programs["server"].wait_for_log("Saywell is at")

        def post_recording(_: int) -> None:
            url = f"http://127.0.0.1:{port}/api/assess"
            assert requests.post(url, {"text": TEXT}, files={"audio": audio}).json()["status"] == "scored"

        post_recording(0)
        initial_seconds = {name: get_cpu_seconds(program) for name, program in programs.items()}
        with ThreadPoolExecutor(4) as executor:
            list(executor.map(post_recording, range(recording_count)))
        return {
            name: (
                (get_cpu_seconds(program) - initial_seconds[name]) / recording_count,
                get_memory_mb(program),
            )
            for name, program in programs.items()
        }


@click.command()
@click.option("--recordings", "recording_count", default=60, show_default=True)
def main(recording_count: int) -> None:
    samples = Engine(Settings()).speak(TEXT)
    audio = encode_audio(samples)
    print(
        f"{recording_count} recordings of {len(samples) / SAMPLE_RATE:.1f} s ({len(audio) >> 10} KB each)\n"
    )
    print(
        "| Set-up | Program | CPU per recording | Recordings per core-minute | Memory |\n|---|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as directory:
        for label, use_cluster in (("One machine", False), ("Cluster", True)):
            results = measure_programs(Path(directory), audio, recording_count, use_cluster=use_cluster)
            for name, (cpu_seconds, memory_mb) in results.items():
                per_minute = 60 / max(cpu_seconds, 1e-4)
                print(
                    f"| {label} | {name} | {1000 * cpu_seconds:.0f} ms | {per_minute:,.0f} | {memory_mb:.0f} MB |"
                )


if __name__ == "__main__":
    main()
