"""Heteronym accuracy on labelled sentences: `python -m benchmarks.heteronyms [FILE]`.

In the file, `[word]` has the reading that its `Heteronym.pattern` matches, and `<word>` has the other one.
"""

import re
import sys
from pathlib import Path

from saywell import Engine
from saywell.text.heteronym_table import HETERONYMS

HELD_OUT_PATH = Path(__file__).with_name("heteronym_sentences.txt")


def main(path: Path = HELD_OUT_PATH) -> None:
    engine = Engine()
    word_count = correct_count = settled_count = refused_count = 0
    lines = (line for line in path.read_text(encoding="utf-8").splitlines() if not line.startswith("#"))
    for sentence in (sentence for line in lines for sentence in line.split(" | ")):
        words = {word.span[0]: word for word in engine.parse_text(re.sub(r"[\[\]<>]", "", sentence)).words}
        for label_index, label in enumerate(re.finditer(r"([\[<])(\w+)", sentence)):
            pattern = HETERONYMS[label[2].lower()].pattern
            is_expected = [
                bool(re.search(pattern, " ".join(pronunciation.phones))) == (label[1] == "[")
                for pronunciation in words[label.start() - 2 * label_index].pronunciations
            ]
            word_count += 1
            correct_count += is_expected[0]
            settled_count += all(is_expected)
            refused_count += not any(is_expected)
            if not is_expected[0]:
                print("second: " if any(is_expected) else "refused:", sentence)
    print(f"{word_count} heteronyms")
    for name, count in (("first", correct_count), ("alone", settled_count), ("refused", refused_count)):
        print(f"right reading {name}: {count} ({count / word_count:.1%})")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
