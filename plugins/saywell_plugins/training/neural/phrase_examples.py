"""Phrase-level examples for the rater and the detector: features with target scores and error labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from saywell.reading import AlignedPhone, AlignedWord
from saywell.text.phones import INDEX, strip_stress
from saywell.text.script import Script, Word
from saywell_plugins.decoding.forced_alignment import force_align
from saywell_plugins.decoding.graph import Costs
from saywell_plugins.models.frame_classifier import NeuralPosteriors
from saywell_plugins.phone_features.phrase_features import (
    PhraseFeatures,
    compute_phrase_features,
    split_scoring_phrases,
)
from saywell_plugins.training.neural.dataset import TrainingDataset
from saywell_plugins.training.neural.examples import TrainingExample
from saywell_plugins.training.neural.word_targets import (
    WordTarget,
    build_correct_target,
    build_mispronounced_target,
    inject_multiple_errors,
    inject_single_error,
    label_replaced_word,
)

#: The peak posterior that a learner's phone must exceed for an error to be injected at it.
_MIN_RELIABLE_PEAK = 0.6
#: Words that the search would skip are the hardest examples, and the omission verifier restores most of them.
_NO_SKIP_COSTS = Costs(skip=1e3)


@dataclass(frozen=True)
class PhraseExample:
    source: TrainingExample
    #: With `states` in float16.
    features: PhraseFeatures
    #: (phones, 3): phone score, word accuracy and word stress, from 0 to 1; NaN where unknown.
    scores: np.ndarray
    #: (4,): overall, accuracy, fluency and prosody, from 0 to 1; NaN where unknown.
    utterance_scores: np.ndarray
    #: (phones,): at an injected error, the class that was spoken (`SILENCE` for a deletion); else `IGNORE_LABEL`.
    spoken_classes: np.ndarray


class PhraseExampleBuilder:
    """Aligns one recording to its own script or an edited one, and yields one example per phrase."""

    def __init__(
        self,
        dataset: TrainingDataset,
        example: TrainingExample,
        posteriors: NeuralPosteriors,
        *,
        use_plain_text: bool,
    ) -> None:
        """With `use_plain_text`, a learner is aligned to lexicon pronunciations, as in inference, not the corpus's."""
        self._dataset, self._engine = dataset, dataset.engine
        self._example, self._posteriors = example, posteriors
        #: Holds the expert scores. None for native and synthetic speakers.
        self._utterance = dataset.learner_utterances[example.source_id] if example.kind == "learner" else None
        words = self._engine.parse_text(example.text, accent="any").words
        if use_plain_text and self._utterance and not example.has_mispronunciations:
            plain_words = self._engine.parse_text(self._utterance.text, accent="any").words
            words = plain_words if len(plain_words) == len(words) else words
        self._words = self._align_words(words)

    def build_unchanged(self) -> Iterator[PhraseExample]:
        """Use the script that the speaker read."""
        return self._build_examples(self._words, self._build_targets())

    def build_with_spoken_errors(self) -> Iterator[PhraseExample]:
        """Use the intended script of a recording whose audio has injected mispronunciations."""
        intended_words = self._engine.parse_text(self._example.intended_text, accent="any").words
        targets = [
            build_mispronounced_target(self._build_target(index), word)
            for index, word in enumerate(intended_words)
        ]
        return self._build_examples(self._align_words([target.word for target in targets]), targets)

    def build_with_phone_errors(self, rng: np.random.Generator) -> Iterator[PhraseExample]:
        """Use a script in which one correctly spoken phone is changed in some of the words."""
        targets = self._build_targets()
        spoken_count = sum(bool(word.phones) for word in self._words)
        use_citation_forms = not self._utterance and rng.random() < 0.5
        for index, word in enumerate(self._words):
            if word.phones and not word.word.guessed and rng.random() < max(0.25, 0.7 / spoken_count):
                next_phone = (
                    self._words[index + 1].pronunciation.phones[0] if index + 1 < len(targets) else ""
                )
                targets[index] = inject_single_error(
                    targets[index], word, self._mask_reliable_phones(word), strip_stress(next_phone), rng
                )
            elif use_citation_forms and not word.word.guessed:
                # Simulates a teacher's override with dictionary phones on a word that a native speaker reduces.
                targets[index] = build_correct_target(word.word, word.word.pronunciations[0])
        return self._build_examples(self._align_words([target.word for target in targets]), targets)

    def build_with_word_errors(self, rng: np.random.Generator) -> Iterator[PhraseExample]:
        """Use a script in which some correctly spoken words have several phones changed, or are replaced.

        Without these, the only words with a poor match throughout would be reduced ones, labelled as correct.
        """
        targets = self._build_targets()
        spoken_count, replaced_indices = sum(bool(word.phones) for word in self._words), []
        for index, word in enumerate(self._words):
            is_eligible = (
                word.phones and (targets[index].scores[:, 0] == 1).all() and not word.pronunciation.breaks
            )
            if not is_eligible or rng.random() > max(0.2, 0.7 / spoken_count):
                continue
            if rng.random() < 0.5:
                targets[index] = build_correct_target(
                    word.word, self._dataset.sample_word(rng).pronunciations[0]
                )
                replaced_indices.append(index)
            elif not word.pronunciation.weak:
                targets[index] = inject_multiple_errors(
                    targets[index], word, self._mask_reliable_phones(word), rng
                )
        words = self._align_words([target.word for target in targets])
        spoken_phones = [phone for word in self._words for phone in word.phones]
        for index in replaced_indices:
            label_replaced_word(targets[index], words[index], spoken_phones)
        return self._build_examples(words, targets)

    def _mask_reliable_phones(self, word: AlignedWord) -> np.ndarray:
        """A full expert score does not guarantee that a learner's phone was canonical, so its posterior must agree."""
        return np.array(
            [
                not self._utterance or self._compute_peak_posterior(phone) > _MIN_RELIABLE_PEAK
                for phone in word.phones
            ]
        )

    def _compute_peak_posterior(self, phone: AlignedPhone) -> float:
        frames = self._posteriors.frames(phone.start, phone.end)
        return float(self._posteriors.probabilities[frames, INDEX[phone.phone]].max())

    def _align_words(self, words: Sequence[Word]) -> Sequence[AlignedWord]:
        return force_align(self._posteriors, Script("", tuple(words)), _NO_SKIP_COSTS).words

    def _build_targets(self) -> list[WordTarget]:
        return [self._build_target(index) for index in range(len(self._words))]

    def _build_target(self, word_index: int) -> WordTarget:
        """Return the target of a word as spoken: expert scores for a learner, and full scores otherwise."""
        word = self._words[word_index]
        target = build_correct_target(word.word, word.pronunciation)
        if self._utterance:
            annotation = self._utterance.words[word_index]
            target.scores[:] = np.nan, annotation.accuracy / 100, annotation.stress / 100
            for index, score in annotation.paired(word.pronunciation.phones):
                target.scores[index, 0] = score / 100
        elif word.word.guessed:
            target.scores[:] = np.nan
        return target

    def _build_utterance_scores(self) -> np.ndarray:
        if utterance := self._utterance:
            return (
                np.array(
                    [utterance.overall, utterance.accuracy, utterance.fluency, utterance.prosody], np.float32
                )
                / 100
            )
        return np.array(
            [np.nan, 1, np.nan, np.nan] if self._example.has_inserted_pauses else [1] * 4, np.float32
        )

    def _build_examples(
        self, words: Sequence[AlignedWord], targets: Sequence[WordTarget]
    ) -> Iterator[PhraseExample]:
        utterance_scores = self._build_utterance_scores()
        spoken_targets = (target for word, target in zip(words, targets, strict=True) if word.phones)
        for phrase in split_scoring_phrases([word for word in words if word.phones]):
            phrase_targets = [next(spoken_targets) for _ in phrase]
            features = compute_phrase_features(phrase, self._posteriors, self._example.encoded)
            yield PhraseExample(
                source=self._example,
                features=replace(features, states=features.states.astype(np.float16)),
                scores=np.concatenate([target.scores for target in phrase_targets]),
                utterance_scores=utterance_scores,
                spoken_classes=np.concatenate([target.spoken_classes for target in phrase_targets]),
            )
