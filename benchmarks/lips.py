"""Measures lip advice on GRID, and the CPU time of video assessment: `python -m benchmarks.lips DATA`.

The recognisers' figures come from `saywell compare audiovisual --corpus DATA/grid --noise 10,0,-5`.
"""

import argparse
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image

from saywell import Engine
from saywell.audio import decode_audio
from saywell.corpus.grid import read_grid
from saywell.errors import Rejection
from saywell.reading import AlignedPhone
from saywell_plugins.training.audiovisual.grid import GridClip, load_clips
from saywell_plugins.vision.articulation import GESTURE_BY_PHONE, MIN_FULL_VOWEL_SECONDS, find_lip_faults
from saywell_plugins.vision.lip_geometry import LipTrack
from tests.support.video import decode_frames, encode_video

#: The phones whose lip shape is substituted to simulate each fault. If empty, the last frame (at rest) is used.
SOURCE_PHONES = {"closure": ("AA", "AY", "EH", "EY"), "rounding": ("EY", "IY"), "opening": ()}


def simulate_faults(track: LipTrack, phones: list[AlignedPhone]) -> Iterator[tuple[str, bool]]:
    """Yield (gesture, is_detected) for each phone with a gesture, after holding a wrong lip shape through it."""
    for index, phone in enumerate(phones):
        gesture = GESTURE_BY_PHONE.get(phone.phone)
        # GRID has /æ/ only in "at", where it is usually reduced.
        if not gesture or (gesture == "opening" and phone.end - phone.start < MIN_FULL_VOWEL_SECONDS):
            continue
        sources = [other for other in phones if other.phone in SOURCE_PHONES[gesture]]
        if SOURCE_PHONES[gesture] and not sources:
            continue
        source = max(sources, key=lambda other: other.end - other.start, default=None)
        source_time = (source.start + source.end) / 2 if source else track.times[-1]
        points = track.points.copy()
        is_replaced = (track.times > phone.start - 0.09) & (track.times < phone.end + 0.05)
        points[is_replaced] = points[np.abs(track.times - source_time).argmin()]
        faults = find_lip_faults(replace(track, points=points), phones) or ()
        yield gesture, any(fault.phone_index == index for fault in faults)


def report_advice(clips: list[GridClip], title: str) -> None:
    engine, audiovisual_engine = Engine(), Engine(preset="audiovisual")
    counts: Counter[str] = Counter()
    for clip in clips:
        recording = engine.load_recording(clip.path)
        recording.features["lip-points"] = clip.track
        try:
            reading = engine.align_recording(recording, engine.parse_text(clip.text))
            result = audiovisual_engine.assess_reading(
                audiovisual_engine.align_recording(recording, reading.script)
            )
        except Rejection:
            counts["rejected"] += 1
            continue
        if result.extras != {"audiovisual": {"fused": False}}:
            flags = [bool(phone.error) for word in result.words for phone in word.phones]
            counts.update(fused=1, phones=len(flags), flagged=sum(flags))
        phones = list(reading.alignment.phones)
        faults = find_lip_faults(clip.track, phones)
        counts.update(advised=int(bool(faults)), unsynchronised=int(faults is None))
        for gesture, is_detected in simulate_faults(clip.track, phones):
            counts.update({gesture: 1, f"{gesture} detected": int(is_detected)})
    print(f"{title}: advice in {counts['advised']} of {len(clips)} correct clips", end="; ")
    print(f"{counts['unsynchronised']} not synchronised, {counts['rejected']} rejected")
    print(
        f"  audiovisual preset: {counts['fused']} fused; {counts['flagged']} of {counts['phones']} phones flagged"
    )
    for gesture in SOURCE_PHONES:
        print(f"  simulated {gesture} faults detected: {counts[f'{gesture} detected']} of {counts[gesture]}")


def report_cpu_time(corpus_directory: Path) -> None:
    """Time a five-second video made from two GRID clips, at the sizes of a video note and of 720p."""
    first, second = [utterance for utterance in read_grid(corpus_directory) if utterance.speaker == "s1"][1:3]
    frames = np.concatenate([decode_frames(first.path)[12:], decode_frames(second.path)[:62]])
    first_samples, second_samples = (
        np.resize(decode_audio(utterance.path.read_bytes()).samples, 48_000) for utterance in (first, second)
    )
    samples, text = (
        np.concatenate([first_samples[7680:], second_samples[:39_680]]),
        f"{first.text}, {second.text}",
    )
    frame_times = np.arange(150) / 30
    for size, crop_box in (((384, 384), (36, 0, 324, 288)), ((1280, 720), (0, 70, 360, 272))):
        resized = [
            Image.fromarray(frames[int(seconds * 25)]).resize(size, box=crop_box) for seconds in frame_times
        ]
        video = encode_video(np.array(resized), samples, times=frame_times)
        for preset in ("default", "audiovisual"):
            engine, cpu_seconds = Engine(preset=preset), []
            for _ in range(4):
                start_time = time.process_time()
                lips = engine.assess(video, text).lips
                cpu_seconds.append(time.process_time() - start_time)
                assert lips and lips["seen"], lips
            print(
                f"5 s of {size[0]}x{size[1]} at 30 fps, {preset}: {median(cpu_seconds[1:]):.2f} CPU-s",
                end=" ",
            )
            print(f"(first call {cpu_seconds[0]:.2f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory that contains grid/")
    corpus_directory = parser.parse_args().data / "grid"
    report_cpu_time(corpus_directory)
    report_advice(load_clips(corpus_directory, "test"), "Training speaker, held-out sentences")
    report_advice(load_clips(corpus_directory, "others"), "Other faces")


if __name__ == "__main__":
    main()
