"""The curriculum: an articulation guide for each phone, and the lessons that practise them."""

import functools
import tomllib
from collections.abc import Iterator
from importlib import resources
from typing import Any, Final, Literal

from saywell.i18n.messages import Message, format_template, format_text
from saywell.i18n.translations import CURRICULUM_CONTEXT, translate
from saywell.results import Record
from saywell.text.overrides import strip_overrides
from saywell.text.phones import CONFUSIONS, IPA

LessonKind = Literal["sentence", "pair", "stress", "intonation", "placement"]
LEVELS = (1, 2, 3)
#: The practice targets that are not phones. Each is also a `LessonKind`.
PROSODY_TOPICS: Final = ("stress", "intonation")
#: The practice targets that are patterns of phones. Their lessons are of kind `sentence` or `pair`.
PATTERN_TOPICS: Final = ("finals", "endings", "clusters", "weak_forms", "linking")
TOPICS: Final = (*PROSODY_TOPICS, *PATTERN_TOPICS)


class Lesson(Record):
    #: Stored data and assignments refer to this id, so it is never reassigned to another text.
    id: str
    kind: LessonKind
    text: str
    level: int = 1
    #: The target phones. For a minimal pair, the contrasting phones of its first and second word.
    sounds: tuple[str, ...] = ()
    #: One of `TOPICS`, for a lesson that has no target phones.
    topic: str | None = None
    #: The English template of `note`. For a minimal pair, `{first}` and `{second}` are the IPA of `sounds`.
    source_note: str = ""

    @property
    def note(self) -> str:
        """A hint that is displayed with the text, in the current language."""
        symbols = dict(zip(("first", "second"), (IPA[sound] for sound in self.sounds), strict=False))
        return format_template(self.source_note and translate_text(self.source_note), **symbols).plain

    @property
    def display_text(self) -> str:
        return strip_overrides(self.text)

    @property
    def words(self) -> tuple[str, ...]:
        """The two words of a pair."""
        return tuple(self.text.split(", "))

    def get_word(self, sound: str) -> str:
        """Return the word of a pair that contains the phone `sound` or, for a topic, the full form."""
        return self.words[0 if self.topic else self.sounds.index(sound)]


class Guide(Record):
    """The `source_` fields are English. The properties of the same names are in the current language."""

    source_how: str
    source_tips: tuple[str, ...]

    @property
    def how(self) -> str:
        """The main instruction. Like the tips, it is a message template."""
        return translate_text(self.source_how)

    @property
    def tips(self) -> tuple[str, ...]:
        return tuple(map(translate_text, self.source_tips))


class TopicGuide(Guide):
    name: str
    source_title: str

    @property
    def title(self) -> str:
        return format_template(translate_text(self.source_title)).plain


class SoundGuide(Guide):
    phone: str
    ipa: str
    #: A message template: an example word, with emphasis on the letters that spell the phone.
    marked_example: str
    source_instead: dict[str, tuple[str, ...]]

    @property
    def instead(self) -> dict[str, tuple[str, ...]]:
        """Tips for specific substitutions, keyed by the substituted phone."""
        return {heard: tuple(map(translate_text, tips)) for heard, tips in self.source_instead.items()}

    @property
    def example(self) -> str:
        return self.marked_example.replace("*", "")

    @property
    def letters(self) -> str:
        return self.marked_example.split("*")[1]

    @property
    def label(self) -> str:
        return format_text("advice.sound_label", letters=self.letters, ipa=self.ipa, example=self.example)


class Curriculum:
    def __init__(self) -> None:
        self.sounds = {
            phone: SoundGuide(
                phone=phone,
                ipa=IPA[phone],
                marked_example=fields["marked_example"],
                source_how=fields["how"],
                source_tips=fields["tips"],
                source_instead=fields["instead"],
            )
            for phone, fields in read_data_file("sounds").items()
        }
        self.topics = {
            name: TopicGuide(
                name=name, source_title=fields["title"], source_how=fields["how"], source_tips=fields["tips"]
            )
            for name, fields in read_data_file("topics").items()
        }
        #: The commonly confused pairs of phones, most frequent first.
        self.contrasts = tuple(map(_parse_contrast, read_data_file("contrasts")))
        self.lessons = {lesson.id: lesson for lesson in _read_lessons()}
        self.placement_lessons = self.list_lessons("placement")

    def list_lessons(self, kind: LessonKind) -> tuple[Lesson, ...]:
        return tuple(lesson for lesson in self.lessons.values() if lesson.kind == kind)

    def list_sentences(self, sound: str | None = None, level: int | None = None) -> tuple[Lesson, ...]:
        """Return the sentences on one phone, lowest level first. Every phone has some at every level."""
        return tuple(
            lesson
            for lesson in self.list_lessons("sentence")
            if len(lesson.sounds) == 1 and sound in (None, *lesson.sounds) and level in (None, lesson.level)
        )

    def list_practice_sentences(self, sound: str, other: str | None = None) -> tuple[Lesson, ...]:
        """Return the sentences for a phone or topic, lowest level first.

        They include the sentences that contrast `sound` with `other` or, if it is None, with any phone.
        """
        lessons = (
            lesson
            for lesson in self.lessons.values()
            if lesson.kind != "pair" and (lesson.sounds == (sound,) or _has_targets(lesson, sound, other))
        )
        return tuple(sorted(lessons, key=lambda lesson: lesson.level))

    def list_minimal_pairs(self, sound: str | None = None, other: str | None = None) -> tuple[Lesson, ...]:
        """Return the pairs that contrast `sound` with `other`, in either order, or those of a topic.

        None matches any phone.
        """
        return tuple(lesson for lesson in self.list_lessons("pair") if _has_targets(lesson, sound, other))

    def select_contrast(self, sound: str, heard: str | None = None) -> str | None:
        """Return the phone to contrast with `sound`, preferring `heard` if it has pairs. None for a topic."""
        if sound not in self.sounds:
            return None
        if heard and heard != sound and self.list_minimal_pairs(sound, heard):
            return heard
        partners = (
            phone for contrast in self.contrasts if sound in contrast for phone in contrast if phone != sound
        )
        return next(partners, CONFUSIONS[sound][0])

    def list_tips(self, sound: str, heard: str | None = None) -> tuple[Message, ...]:
        """Return the articulation tips for `sound`, starting with those for its substitution by `heard`."""
        guide = self.sounds[sound]
        return tuple(map(format_template, (*guide.instead.get(heard or "", ()), guide.how, *guide.tips)))


@functools.cache
def load_curriculum() -> Curriculum:
    return Curriculum()


def read_data_file(name: str) -> dict[str, Any]:
    return tomllib.loads(resources.read_text("saywell.curriculum", f"data/{name}.toml"))


def translate_text(text: str) -> str:
    """Translate an instruction, note or title of a data file into the current language."""
    return translate(CURRICULUM_CONTEXT, text)


def _has_targets(lesson: Lesson, sound: str | None, other: str | None) -> bool:
    return sound == lesson.topic if lesson.topic else {sound, other} <= {None, *lesson.sounds}


def _parse_contrast(name: str) -> tuple[str, str]:
    first, second = name.split("-")
    return first, second


def _flatten_levels(texts_by_level: dict[str, Any]) -> list[tuple[int, str]]:
    return [(level, text) for level in LEVELS for text in texts_by_level.get(str(level), ())]


def _read_lessons() -> Iterator[Lesson]:
    yield from _read_sentences()
    yield from _read_minimal_pairs()
    yield from _read_pattern_lessons()
    drills = read_data_file("drills")
    for kind in (*PROSODY_TOPICS, "placement"):
        topic = kind if kind in PROSODY_TOPICS else None
        for lesson_id, (level, text, note) in drills[kind].items():
            yield Lesson(id=lesson_id, kind=kind, text=text, level=level, topic=topic, source_note=note)


def _read_sentences() -> Iterator[Lesson]:
    sentences = read_data_file("sentences") | read_data_file("contrasts")
    for level in LEVELS:
        for name, texts_by_level in sentences.items():
            sounds = tuple(name.split("-"))
            for number, text in enumerate(texts_by_level[str(level)], 1):
                lesson_id = f"{name.lower()}.{level}.{number}"
                yield Lesson(id=lesson_id, kind="sentence", text=text, level=level, sounds=sounds)


def _read_minimal_pairs() -> Iterator[Lesson]:
    pairs = read_data_file("pairs")
    for name, texts_by_level in pairs["contrasts"].items():
        sounds = _parse_contrast(name)
        note = pairs["note"]
        for number, (level, text) in enumerate(_flatten_levels(texts_by_level), 1):
            lesson_id = f"{name.lower()}.{number}"
            yield Lesson(id=lesson_id, kind="pair", text=text, level=level, sounds=sounds, source_note=note)


def _read_pattern_lessons() -> Iterator[Lesson]:
    for topic, fields in read_data_file("topics").items():
        prefix, note = topic[:4], fields["note"]
        for number, (level, text) in enumerate(_flatten_levels(fields), 1):
            lesson_id = f"{prefix}.s{number}"
            yield Lesson(id=lesson_id, kind="sentence", text=text, level=level, topic=topic, source_note=note)
        for number, text in enumerate(fields.get("pairs", ()), 1):
            yield Lesson(
                id=f"{prefix}.p{number}", kind="pair", text=text, topic=topic, source_note=fields["pair_note"]
            )
