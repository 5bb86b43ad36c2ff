"""Runs components' `train` methods, and installs the weights that they write."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tqdm import tqdm

from saywell.components import Component
from saywell.corpus.corpora import Corpora
from saywell.corpus.utterance import UTTERANCE_SCORE_NAMES, MarkedWord, Utterance
from saywell.engine.pipeline import Engine
from saywell.engine.registry import wrap_plugin_errors
from saywell.errors import Rejection, SaywellError
from saywell.reading import Reading
from saywell.results import WordResult
from saywell.settings import Settings


@dataclass(frozen=True)
class TrainingJob:
    """The argument of `Component.train`."""

    #: Configured with the selected preset, and the new weights of components trained earlier in this run.
    engine: Engine
    #: An empty directory for the weights.
    output: Path
    #: Learners' utterances with phone, word and utterance scores. Training speakers only.
    corpus: Sequence[Utterance] = ()
    #: Native speakers' utterances. Training speakers only.
    natives: Sequence[Utterance] = ()
    #: The `--data` directory, for components that train on another of the public corpora.
    data: Path | None = None

    def readings(self, utterances: Sequence[Utterance]) -> Iterator[tuple[Utterance, Reading]]:
        """Align each utterance to its `given_text`, with a progress bar. Rejected utterances are skipped."""
        for utterance in tqdm(utterances, desc="Aligning", unit=" readings"):
            try:
                script = self.engine.parse_text(utterance.given_text)
                recording = self.engine.load_recording(utterance.path)
                yield utterance, self.engine.align_recording(recording, script)
            except Rejection:
                continue


def train_components(
    names: Sequence[str],
    settings: Settings,
    corpora: Corpora,
    *,
    preset: str | None,
    output: Path,
    data: Path | None,
) -> dict[str, Path]:
    """Train the named components in order, and return the weights directory of each, `output/NAME`.

    An existing directory is replaced only after its component has finished training.
    """
    engine = Engine(settings, preset=preset)
    for name in names:
        component: Component = engine.registry.get_component(name)
        if type(component).train is Component.train:
            raise SaywellError(f"'{name}' has nothing to learn: it has no train() method.")
    corpus = list(add_pseudo_labels(Engine(settings), corpora.learners))
    output.mkdir(parents=True, exist_ok=True)
    weights_directories = {}
    for name in names:
        component = engine.registry.get_component(name)
        weights_directory = weights_directories[name] = output.absolute() / name
        with tempfile.TemporaryDirectory(dir=output) as temporary_directory:
            staging_directory = Path(temporary_directory, "new")
            staging_directory.mkdir()
            with wrap_plugin_errors(name):
                try:
                    component.train(TrainingJob(engine, staging_directory, corpus, corpora.natives, data))
                except ModuleNotFoundError as error:
                    raise SaywellError(
                        f"training needs {error.name}; install Saywell's `train` extra"
                    ) from error
            if weights_directory.exists():
                weights_directory.rename(Path(temporary_directory, "old"))
            staging_directory.rename(weights_directory)
        options = {**settings.components.get(name, {}), "weights": weights_directory}
        settings = settings.model_copy(update={"components": {**settings.components, name: options}})
        engine = Engine(settings, preset=preset)
    return weights_directories


def add_pseudo_labels(engine: Engine, utterances: Sequence[Utterance]) -> Iterator[Utterance]:
    """Fill in the missing scores of utterances with no word labels, from `engine`'s assessment.

    Utterances that `engine` rejects are reported and skipped.
    """
    is_fully_labelled = all(utterance.words for utterance in utterances)
    for utterance in tqdm(utterances, "Labelling phones", disable=is_fully_labelled):
        if utterance.words:
            yield utterance
            continue
        assessment = engine.assess(utterance.path, utterance.text)
        if not assessment.scores or utterance.overall is None:
            tqdm.write(f"Leaving out {utterance.path}: {assessment.message}")
            continue
        # The teacher's offset from the model on the overall score is assumed to apply to every subscore.
        offset = utterance.overall - assessment.scores.overall
        missing_scores = {
            name: min(max(getattr(assessment.scores, name) + offset, 0), 100)
            for name in UTTERANCE_SCORE_NAMES
            if getattr(utterance, name) is None
        }
        yield replace(utterance, words=tuple(map(_convert_word_result, assessment.words)), **missing_scores)


def _convert_word_result(word: WordResult) -> MarkedWord:
    return MarkedWord(
        text=word.text,
        phones=tuple(
            phone.phone + ("" if phone.stress is None else str(phone.stress)) for phone in word.phones
        ),
        marks=tuple(phone.score for phone in word.phones),
        accuracy=word.score,
        stress=word.stress,
    )
