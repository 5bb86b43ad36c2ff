"""Listening trials: minimal-pair words, in the voices in which a speech recogniser transcribes them correctly.

`python -m saywell_plugins.training.listening_words` rebuilds `data/listening.toml`.
"""

import functools

from saywell.curriculum.lessons import Lesson, load_curriculum, read_data_file
from saywell.results import Record


class ListeningTrial(Record):
    """The student hears `word`, and selects it from `lesson.words`."""

    lesson: Lesson
    word: str
    #: The name of a Piper voice. The word is verified with the US accent, at normal speed.
    voice: str


@functools.cache
def load_verified_words() -> dict[str, frozenset[str]]:
    """Return the verified words by voice name."""
    return {voice: frozenset(words.split()) for voice, words in read_data_file("listening").items()}


def list_listening_trials(sound: str, other: str | None = None) -> tuple[ListeningTrial, ...]:
    """Return the trials for `Curriculum.list_minimal_pairs(sound, other)`.

    A voice is used for a pair only if both words are verified, so that the voice does not reveal the answer.
    """
    return tuple(
        ListeningTrial(lesson=lesson, word=word, voice=voice)
        for lesson in load_curriculum().list_minimal_pairs(sound, other)
        for voice, verified_words in load_verified_words().items()
        if verified_words.issuperset(lesson.words)
        for word in lesson.words
    )
