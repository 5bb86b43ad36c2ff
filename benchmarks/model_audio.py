"""Latency and memory of streamed model audio: `python -m benchmarks.model_audio`. Linux only."""

import re
import tempfile
import time
from pathlib import Path

import click

from saywell import Engine, Settings
from saywell.curriculum.lessons import load_curriculum
from saywell.rendering.model_audio import ModelAudio
from saywell.text.script import Accent


def read_peak_megabytes() -> int:
    return int(re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[0]) >> 10


@click.command()
@click.option("--accent", type=click.Choice(["us", "uk"]), default="us")
@click.option("--words", "word_count", default=750)
def main(accent: Accent, word_count: int) -> None:
    """Stream the course's level 3 sentences from an empty cache, with the voice already loaded."""
    lessons = [lesson for lesson in load_curriculum().list_lessons("sentence") if lesson.level == 3]
    text = " ".join(" ".join(lesson.display_text for lesson in lessons).split()[:word_count])
    with tempfile.TemporaryDirectory() as directory:
        model_audio = ModelAudio(Engine(Settings()), Path(directory))
        model_audio.get_text_audio("Hi.", accent=accent)
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak to the current resident size.
        baseline_megabytes, start_time = read_peak_megabytes(), time.process_time()
        stream = model_audio.stream_text_audio(text, accent=accent)
        next(stream)
        click.echo(f"First audio: {time.process_time() - start_time:.2f} s of CPU")
        for _ in stream:
            pass
    click.echo(f"All audio: {time.process_time() - start_time:.1f} s of CPU")
    click.echo(f"Extra memory at the peak: {read_peak_megabytes() - baseline_megabytes} MB")


if __name__ == "__main__":
    main()
