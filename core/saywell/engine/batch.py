"""Batch assessment: reads a JSON Lines manifest and assesses its entries in a process pool."""

import json
import multiprocessing
import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from saywell.engine.pipeline import Engine
from saywell.errors import Rejection, SaywellError
from saywell.results import Assessment


class ManifestEntry(NamedTuple):
    audio: Path
    #: None for free speech, to which the other fields apply.
    text: str | None
    question: str | None = None
    transcript: str | None = None


class BatchResult(NamedTuple):
    assessment_json: str
    #: True if a plugin or the configuration failed, as opposed to the entry being rejected.
    is_internal_error: bool


def read_manifest(path: Path) -> list[ManifestEntry | Rejection]:
    """Return an entry, or the reason why it is invalid, for each non-blank line.

    A relative audio path is resolved against the manifest's directory, and then the working directory.
    """
    try:
        content = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise SaywellError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    if re.match(r"\s*\[\s*\{", content) and content.rstrip().endswith("]"):
        raise SaywellError(
            f"{path} is one JSON list. Put each {{...}} on a line of its own, with no [ ] or commas between."
        )
    lines = enumerate(content.split("\n"), start=1)
    return [_parse_entry(line, line_number, path.parent) for line_number, line in lines if line.strip()]


def _parse_entry(line: str, line_number: int, base_directory: Path) -> ManifestEntry | Rejection:
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError) as error:
        return Rejection("unreadable", f"Line {line_number} is not JSON: {getattr(error, 'msg', error)}.")
    if not isinstance(fields, dict) or not isinstance(fields.get("audio"), str):
        return Rejection("unreadable", f'Line {line_number} has no "audio" path.')
    # A reading's other keys are the user's own, and are ignored.
    names = ("text", "question", "transcript") if fields.get("text") is None else ("text",)
    texts = {name: fields.get(name) for name in names}
    for name, value in texts.items():
        if not isinstance(value, str | None):
            return Rejection("bad_text", f'Line {line_number} has no "{name}" in quotes.')
    # Otherwise a reading would silently be assessed as free speech.
    if "text" not in fields and (
        miscased_key := next((key for key in fields if key.strip().lower() == "text"), None)
    ):
        return Rejection("bad_text", f'Line {line_number} has "{miscased_key}" where "text" belongs.')
    # Path.expanduser raises for an unknown user; os.path.expanduser does not.
    audio_path = Path(os.path.expanduser(fields["audio"].replace("\0", "")))  # noqa: PTH111
    if (base_directory / audio_path).exists() or not audio_path.exists():
        audio_path = base_directory / audio_path
    return ManifestEntry(audio_path, **texts)


def assess_batch(
    entries: Sequence[ManifestEntry | Rejection],
    *,
    preset: str | None,
    process_count: int | None,
    **options: Any,
) -> Iterator[BatchResult]:
    """Yield one result per entry, in order. `process_count` defaults to the number of cores.

    `options` are keyword arguments for `Engine.assess`.
    """
    assess_entry = partial(_assess_entry, preset=preset, **options)
    _get_engine(preset).load_models()
    process_count = min(process_count or os.process_cpu_count() or 1, len(entries))
    if process_count <= 1:
        yield from map(assess_entry, entries)
        return
    pool = ProcessPoolExecutor(process_count, multiprocessing.get_context("spawn"))
    try:
        yield from pool.map(assess_entry, entries)
    except BrokenProcessPool as error:
        raise SaywellError(
            "A worker process was killed, perhaps for lack of memory. Try fewer --jobs."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


@cache
def _get_engine(preset: str | None) -> Engine:
    return Engine(preset=preset)


def _assess_entry(entry: ManifestEntry | Rejection, *, preset: str | None, **options: Any) -> BatchResult:
    if isinstance(entry, Rejection):
        return BatchResult(Assessment.rejected(entry).to_json(), is_internal_error=False)
    try:
        assessment = _get_engine(preset).assess(**entry._asdict(), **options)
    except SaywellError as error:
        rejection = Rejection("unreadable", str(error))
        return BatchResult(Assessment.rejected(rejection).to_json(), is_internal_error=True)
    return BatchResult(assessment.to_json(), is_internal_error=False)
