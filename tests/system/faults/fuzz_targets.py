"""The fuzzer's targets: each parser's input tokens, and the invariants of whatever it accepts."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from saywell import Engine
from saywell.classroom import text_lists
from saywell.classroom.item_matching import assign_item_keys
from saywell.corpus.csv_corpus import read_csv_corpus
from saywell.engine.batch import ManifestEntry, read_manifest
from saywell.store.classroom.assignment_config import MAX_ITEMS, AssignmentConfig, AssignmentItem
from saywell.text.overrides import strip_overrides, with_pronunciations
from saywell.text.phones import INDEX, VOWELS, get_stress, strip_stress
from saywell.text.tokenizer import FRACTIONS, MAX_CHARACTERS


class FuzzTarget(NamedTuple):
    #: Raises `SaywellError` to reject its input. Any other exception is a failure.
    check_input: Callable[[str], None]
    examples: Sequence[str]
    tokens: Sequence[str]
    #: The length of the largest inputs, in characters.
    max_size: int


_TEXT_TOKENS = [
    *"aAIVXxsSekK0129 .,:;/-–'’\"$£€¥₹¢%°&+=×÷#@()!?…²³é\n", *FRACTIONS[:4],
    "the ", "read ", "Dr", "St.", "May ", "No.", "th", "st", "nd", "'s", "n't", "ing", "un", "pm", "a.m.", "km", "m",
    "bn", "US", "00", "000", "12", "31", "1998", "Henry ", "www.", "http://", ".com", " million", "/h", "Kyiv", "zq",
]  # fmt: skip
_OVERRIDE_TOKENS = [
    *"{}{}|+ ,/[].-ˈˌː012θðʃʒŋəɜɪiaeoutdkrɹʔ｛｝", "TH ", "IH1 ", "NG ", "AH ", "ax", "ER0", "think", "record", "42",
]  # fmt: skip
_TABLE_TOKENS = [
    *",;\t|\"'\n\r 1.)-*`",
    "\r\n",
    '""',
    "sep=",
    "```",
    "text",
    "Sentence",
    "ship",
    "Yes, please",
    "1,200",
]
_CORPUS_TOKENS = [
    "audio",
    "mark",
    "speaker",
    "fluency",
    "a.ogg",
    "..\\",
    "~",
    "75",
    "7,5",
    "/",
    "%",
    "0",
    "999",
    "٧",
]
_JSON_TOKENS = [
    *'{}[]:,"\\\n\r 1~/',
    '"audio"',
    '"text"',
    '"a.ogg"',
    "null",
    "\\u0000",
    "\\ud800",
    "1e999",
    "NaN",
]


def build_targets(engine: Engine, directory: Path) -> dict[str, FuzzTarget]:
    """Return the targets by name. File inputs are written in `directory`."""
    (directory / "a.ogg").touch()

    def write_input(content: str) -> Path:
        (directory / "input").write_bytes(_encode_input(content))
        return directory / "input"

    def check_text(text: str) -> None:
        previous_end, script = 0, engine.parse_text(text, accent=("any", "us", "uk")[len(text) % 3])
        for word in script.words:
            assert previous_end <= word.span[0] < word.span[1] and text.startswith(word.text, word.span[0])
            assert word.pronunciations
            previous_end = word.span[1]
            for pronunciation in word.pronunciations:
                phones = pronunciation.phones
                assert phones and all(strip_stress(phone) in INDEX for phone in phones)
                assert all(strip_stress(phone) in VOWELS for phone in phones if get_stress(phone) is not None)
                assert all(0 < index < len(phones) for index in pronunciation.breaks)
        assert not set(strip_overrides(text)) & set("{}｛｝"), "strip_overrides left a brace"
        if len(script.words) < 50 and len(text) < 1000:
            check_override_round_trip(text, script.words, len(text) % len(script.words))

    def check_override_round_trip(text, words, word_index) -> None:
        """Adding an override to one word, as the assignment editor does, must change nothing else."""
        word = words[word_index]
        try:
            new_words = engine.parse_text(with_pronunciations(text, word, word.pronunciations[:1])).words
        except Exception as error:
            raise AssertionError(f"rejected after adding an override to {word.text!r}: {error}") from error
        assert [new.text for new in new_words] == [old.text for old in words], (
            "the override changed the words"
        )
        # Stress is ignored, because missing stress may have been filled in.
        new_phones = new_words[word_index].pronunciations[0].phones
        assert list(map(strip_stress, new_phones)) == list(map(strip_stress, word.pronunciations[0].phones))

    def check_text_list(content: str) -> None:
        filename = "list.csv" if len(content) % 4 else "list.txt"
        table = text_lists.read_table(_encode_input(content), filename)
        texts = text_lists.split_texts("\n".join(table.select_texts(*table.suggest_selection())))
        assert 0 < len(texts) <= MAX_ITEMS and all(text == text.strip() != "" for text in texts)
        AssignmentConfig(items=tuple(assign_item_keys([AssignmentItem(text=text) for text in texts])))

    def check_manifest(content: str) -> None:
        for entry in read_manifest(write_input(content)):
            if isinstance(entry, ManifestEntry):
                os.fspath(entry.audio)
            else:
                entry.message.encode()

    def check_csv_corpus(content: str) -> None:
        for utterance in read_csv_corpus(write_input(content), out_of=(None, 100)[len(content) % 2]):
            assert utterance.path.is_file() and utterance.text and 0 <= utterance.overall <= 100

    return {
        "text": FuzzTarget(
            check_text,
            [
                "Dr. Lee paid $3.50 on 3rd May 1998 at 5:30 p.m., didn't she?",
                "Henry VIII ran 1,200 km (about 7½%) in the '90s; call 555-0100 or see www.example.com/a.",
                "It's -4°C on 12/31/2020, and £2.5bn buys 10-12 m² of St. John's.",
            ],
            _TEXT_TOKENS,
            MAX_CHARACTERS,
        ),
        "overrides": FuzzTarget(
            check_text,
            [
                "I think{S IH1 NG K} so",
                "record{/rɪˈkɔːd/} 42{F AO1 R T IY0 + T UW1 | f ɔ r + t u}",
                "Dr.{d ɒ k}",
            ],
            _OVERRIDE_TOKENS,
            MAX_CHARACTERS,
        ),
        "lesson lists": FuzzTarget(
            check_text_list,
            ["1. Ship\n2) Yes, please\n", 'Week 1;\nLevel;Sentence\n1;"Well; I think so."\n2;Sheep\n'],
            _TABLE_TOKENS,
            200_000,
        ),
        "batch manifests": FuzzTarget(
            check_manifest, ['{"audio": "a.ogg", "text": "Yes"}\n' * 2], _JSON_TOKENS, 200_000
        ),
        "school tables": FuzzTarget(
            check_csv_corpus,
            [
                'audio,text,mark,fluency\na.ogg,"Yes, please",72.5,7/10\n',
                "7B\nScore;Sentence;File\n75%;No;a.ogg\n",
            ],
            _TABLE_TOKENS + _CORPUS_TOKENS,
            200_000,
        ),
    }


def _encode_input(content: str) -> bytes:
    """Encode as UTF-8. A lone surrogate deliberately produces an invalid sequence."""
    return content.encode(errors="surrogatepass")
