"""Base classes for plugin components. Subclass one and register it through its hook.

One instance is shared by all threads, so keep no state between calls. Load models on first
use (`functools.cached_property`): a component must be constructible before it has been trained.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import DirectoryPath, Field

from saywell.audio import Samples
from saywell.errors import SaywellError
from saywell.reading import Alignment, Rating, Reading, Recording, Verdict
from saywell.results import Record
from saywell.text.script import Accent, Pronunciation, Script

if TYPE_CHECKING:
    from saywell.engine.training import TrainingJob


class Options(Record):
    """A component's `[components.NAME]` settings. Subclass it to add more."""

    #: A directory written by `saywell train`. It overrides `packaged_weights`.
    weights: DirectoryPath | None = None


class Component:
    options_type: ClassVar[type[Options]] = Options
    #: The names that it passes to `Recording.feature` or `peer`. Requesting any other raises `PluginError`.
    #: The `needs` of base classes are included.
    needs: ClassVar[tuple[str, ...]] = ()
    #: The directory of weights that ships with a trainable component.
    packaged_weights: ClassVar[Path | None] = None
    #: Returns another component by name. The registry sets it after `__init__`.
    peer: Callable[[str], Any]

    def __init__(self, options: Options) -> None:
        self.options = options

    @property
    def weights(self) -> Path:
        """The weights directory: the `weights` option if it is set, else `packaged_weights`."""
        directory = self.options.weights or self.packaged_weights
        if directory is None:
            raise SaywellError(
                f"{type(self).__name__} has no weights: run `saywell train NAME` and set components.NAME.weights"
            )
        return directory

    def train(self, job: TrainingJob) -> None:
        """Train on `job.corpus`, and write the content of a weights directory into `job.output`."""
        raise NotImplementedError


class Extractor(Component, ABC):
    @abstractmethod
    def extract(self, recording: Recording) -> Any:
        """Compute the value of `recording.feature(name)`, which must not be None."""


type Probability = Annotated[float, Field(ge=0, le=1)]


class RecognizedWord(Record):
    #: One written word, with any punctuation that follows it: "think,".
    text: Annotated[str, Field(pattern=r"^\S+$")]
    #: The probability that this is the word that was spoken.
    confidence: Probability = 1.0
    #: The probabilities of other words that it may have been.
    alternatives: dict[str, Probability] = Field(default_factory=dict)
    #: Words that the surrounding text makes far more likely, whatever the sound: "think", for "I sink so".
    likelier_in_context: tuple[str, ...] = ()


class Recognizer(Component, ABC):
    @abstractmethod
    def transcribe(self, recording: Recording, *, question: str | None = None) -> Sequence[RecognizedWord]:
        """Return the words of English speech, in order; none, or a `Rejection`, for any other recording.

        `question` is what the speaker was asked. It is context, and is not part of the recording.
        """


class Aligner(Component, ABC):
    #: If false, `align` gets the script without its optional words, and the engine puts them back.
    aligns_optional_words: ClassVar[bool] = False

    @abstractmethod
    def align(self, recording: Recording, script: Script) -> Alignment:
        """Force-align the script's phones. Raises `Rejection` if the recording does not match the script."""


class Classifier(Component, ABC):
    @abstractmethod
    def classify(self, reading: Reading) -> Sequence[Verdict]:
        """Return one verdict per element of `reading.alignment.phones`. `Verdict()` changes nothing."""


class Scorer(Component, ABC):
    @abstractmethod
    def score(self, reading: Reading) -> Rating:
        """Score the reading. Runs after all classifiers; `reading.rating` holds earlier scorers' output."""


class Lexicon(Component, ABC):
    #: True for a grapheme-to-phoneme model, whose words are reported as `guessed` and are not assessed.
    guesses: ClassVar[bool] = False

    @abstractmethod
    def pronounce(self, word: str) -> Sequence[Pronunciation]:
        """Return all pronunciations of a lower-case word, the most likely first; none if it is unknown."""


class Voice(Component, ABC):
    @abstractmethod
    def speak(self, script: Script, *, accent: Accent = "us", speed: float = 1.0) -> Samples:
        """Synthesise each word's first pronunciation, as mono samples at `SAMPLE_RATE`."""
