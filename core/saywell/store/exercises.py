"""Exercises: the tasks assigned to learners, alone or as the steps of a lesson run."""

import time
from typing import Annotated, Any, Literal

from saywell.results import Record
from saywell.store.columns import JsonColumn, to_columns
from saywell.store.database import Database

#: `own` is a custom text; `word` and `pair` are drills; `review` repeats a weak sound; `free` is a question to
#: answer in free speech. The last four kinds take no recording.
ExerciseKind = Literal[
    "sentence", "own", "word", "pair", "stress", "intonation", "review", "placement", "free",
    "guide", "listen", "summary", "report",
]  # fmt: skip
#: The part of a lesson run that a step belongs to. `check` is the placement test's only stage.
Stage = Literal["guide", "listen", "words", "pairs", "sentences", "unseen", "check"]


class Exercise(Record):
    id: int
    learner: int
    #: The text to read, the question of a `free` exercise, or the word that a `listen` exercise plays.
    text: str
    kind: ExerciseKind
    #: The target topic, such as an ARPAbet phone or `stress`.
    sound: str | None = None
    #: The phone that `sound` is contrasted with.
    contrast: str | None = None
    #: The id of the curriculum item that supplied `text`.
    item: str | None = None
    #: A hint that is displayed with the text.
    note: str = ""
    #: The id of the lesson run, and the exercise's stage and 1-based position in it. A word drill that
    #: interrupts a step has that step's values.
    run: int | None = None
    stage: Stage | None = None
    step: int | None = None
    #: For a drill, the id of the exercise to return to.
    parent: int | None = None
    #: For a word drill, the id of the attempt that contains the word, and the word's index in it.
    retry_of: int | None = None
    retry_word: int | None = None
    #: The words of a minimal pair that includes `text`.
    choices: Annotated[tuple[str, ...], JsonColumn] = ()
    #: A US voice in which a recogniser has verified each of `choices`.
    voice: str | None = None
    #: For a `listen` exercise, the index in `choices` that was answered.
    answer: int | None = None
    #: True if the learner selected `sound`; subsequent sentences then target it too.
    chosen: bool = False
    created: float

    @property
    def is_recordable(self) -> bool:
        return self.kind not in ("guide", "listen", "summary", "report")

    @property
    def is_answer_correct(self) -> bool | None:
        return None if self.answer is None else self.choices[self.answer] == self.text


class ExerciseRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, exercise_id: int | None) -> Exercise | None:
        row = self._database.fetch_one("SELECT * FROM exercises WHERE id = ?", exercise_id)
        return Exercise(**row) if row else None

    def add(self, learner_id: int, text: str, kind: ExerciseKind, **fields: Any) -> Exercise:
        exercise = Exercise(id=0, learner=learner_id, text=text, kind=kind, created=time.time(), **fields)
        columns = to_columns(Exercise, exercise.model_dump(exclude={"id"}))
        return exercise.model_copy(update={"id": self._database.insert_row("exercises", **columns)})

    def list_steps(self, run_id: int) -> list[Exercise]:
        """Return the steps of a lesson run in order, without the word drills that interrupted them."""
        sql = "SELECT * FROM exercises WHERE run = ? AND retry_word IS NULL ORDER BY step"
        return [Exercise(**row) for row in self._database.fetch_all(sql, run_id)]

    def save_first_answer(self, exercise_id: int, choice_index: int) -> None:
        sql = "UPDATE exercises SET answer = ? WHERE id = ? AND answer IS NULL"
        self._database.execute(sql, choice_index, exercise_id)

    def list_recent_texts(self, learner_id: int, limit: int) -> list[str]:
        """Return the texts of the learner's last `limit` exercises (all if negative), newest first."""
        sql = "SELECT text FROM exercises WHERE learner = ? AND text != '' ORDER BY id DESC LIMIT ?"
        return [row["text"] for row in self._database.fetch_all(sql, learner_id, limit)]

    def count_created_after(self, learner_id: int, timestamp: float) -> int:
        sql = "SELECT count(*) FROM exercises WHERE learner = ? AND created > ?"
        return int(self._database.fetch_value(sql, learner_id, timestamp))

    def delete_for_learner(self, learner_id: int) -> None:
        self._database.execute("DELETE FROM exercises WHERE learner = ?", learner_id)
