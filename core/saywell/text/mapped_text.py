"""A rewritten text that keeps each character's offsets in the original."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

#: (start, end, replacement)
type Edit = tuple[int, int, str]


class MappedText(NamedTuple):
    text: str
    #: For each character of `text`, its start and end offsets in the original text.
    starts: Sequence[int]
    ends: Sequence[int]

    @classmethod
    def from_original(cls, text: str) -> MappedText:
        return cls(text, range(len(text)), range(1, len(text) + 1))

    def apply_edits(self, edits: Iterable[Edit]) -> MappedText:
        """Apply non-empty, ordered, disjoint `edits`. Each new character maps to the whole range that it replaces."""
        parts: list[str] = []
        starts: list[int] = []
        ends: list[int] = []
        offset = 0
        for start, end, replacement in edits:
            parts += [self.text[offset:start], replacement]
            starts += [*self.starts[offset:start], *[self.starts[start]] * len(replacement)]
            ends += [*self.ends[offset:start], *[self.ends[end - 1]] * len(replacement)]
            offset = end
        if not parts:
            return self
        text = "".join(parts) + self.text[offset:]
        return MappedText(text, [*starts, *self.starts[offset:]], [*ends, *self.ends[offset:]])

    def substitute(
        self, pattern: re.Pattern[str], replacement: str | Callable[[re.Match[str]], str | None]
    ) -> MappedText:
        """Replace each match's group `target` or, if there is none, the whole match. None leaves a match as it is."""
        group = "target" if "target" in pattern.groupindex else 0
        return self.apply_edits(
            (*match.span(group), text)
            for match in pattern.finditer(self.text)
            if (text := replacement if isinstance(replacement, str) else replacement(match)) is not None
        )
