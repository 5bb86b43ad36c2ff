"""Collects durations, and formats them as Markdown."""

import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

EMPTY_STORE, FULL_STORE = STORE_STATES = ("Empty", "Full")


class TargetResult(NamedTuple):
    description: str
    measurement: str
    target: str
    is_met: bool


class Timer:
    def __init__(self, clock: Callable[[], float] = time.perf_counter) -> None:
        self.clock = clock
        #: Seconds, by `(interface, feature)` and then by `(size, store_state)`.
        self._durations: dict[tuple[str, str], dict[tuple[str, str], list[float]]] = {}
        #: The labels of the next measurement. `size` is empty for a feature that has no input text.
        self.interface, self.size, self.store_state = "", "", EMPTY_STORE

    @contextmanager
    def measure(self, feature: str) -> Iterator[None]:
        start_time = self.clock()
        yield
        self.add_duration(feature, self.clock() - start_time)

    def add_duration(self, feature: str, seconds: float) -> None:
        durations = self._durations.setdefault((self.interface, feature), defaultdict(list))
        durations[self.size, self.store_state].append(seconds)

    def get_durations(self, interface: str, feature: str, size: str, store_state: str) -> list[float]:
        return self._durations[interface, feature].get((size, store_state), [])

    def build_rows(self, sizes: Sequence[str]) -> Iterator[list[str]]:
        """Yield the interface, the feature, and the median in milliseconds for each size and store state."""
        interfaces = list(dict.fromkeys(interface for interface, _ in self._durations))
        for key in sorted(self._durations, key=lambda key: interfaces.index(key[0])):
            cells = [self.get_durations(*key, size, state) for size in sizes for state in STORE_STATES]
            if any(cells):
                yield [*key, *(f"{1000 * statistics.median(cell):,.0f}" if cell else "" for cell in cells)]


def format_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
    return "\n".join([f"### {title}", "", *lines, ""])


def format_latencies(seconds: Sequence[float]) -> str:
    return f"median {1000 * statistics.median(seconds):,.0f} ms, worst {1000 * max(seconds):,.0f} ms"
