"""The training set of the neural components: original, augmented, spliced and synthetic examples.

Frame labels are bootstrapped: PocketSphinx aligns a sample of the corpora, a temporary frame classifier is
trained on that sample, and its forced alignments label everything else.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from tqdm import tqdm

from saywell.corpus.utterance import Utterance
from saywell.engine import Engine
from saywell.engine.training import TrainingJob
from saywell.errors import SaywellError
from saywell.reading import Alignment
from saywell.text.script import Accent, Word
from saywell_plugins.decoding.forced_alignment import force_align
from saywell_plugins.decoding.graph import Costs
from saywell_plugins.extractors.posteriors import PosteriorExtractor
from saywell_plugins.models.frame_classifier import ENSEMBLE_SIZE, NeuralPosteriors, build_posteriors
from saywell_plugins.training.mispronunciations import inject_mispronunciations
from saywell_plugins.training.neural.augmentation import AudioAugmenter
from saywell_plugins.training.neural.examples import (
    IGNORE_LABEL,
    ExampleKind,
    TrainingExample,
    assign_example_folds,
    load_or_build_examples,
)
from saywell_plugins.training.neural.frame_classifier import FrameNetwork, fit_frame_network
from saywell_plugins.training.neural.frame_labels import (
    build_frame_labels,
    build_reliable_labels,
    label_unaligned_speech,
)
from saywell_plugins.training.neural.frame_scores import append_score_labels, build_frame_scores
from saywell_plugins.training.neural.splicing import AlignedExample, PhoneSplicer
from saywell_plugins.training.sphinx_alignment import align_with_sphinx

#: (Piper voice, accent, sentence count)
_VOICES: tuple[tuple[str, Accent, int], ...] = (
    ("en_US-john-medium", "us", 500),
    ("en_US-ljspeech-medium", "us", 400),
    ("en_GB-cori-high", "uk", 220),
)
#: In percent. A larger speed change would invalidate the experts' fluency scores.
_LEARNER_SPEED_RANGE = (94, 106)
#: Every word of a corpus transcript was spoken exactly once.
_NO_JUMP_COSTS = Costs(skip=1e3, repeat=1e3, added_vowel=14)
#: PocketSphinx aligns one in this many eligible utterances.
_BOOTSTRAP_SAMPLING_INTERVAL = 4
#: A learner's utterance is eligible if its mean phone score is at least this.
_MIN_BOOTSTRAP_PHONE_SCORE = 80


class TrainingDataset:
    """Each subset is built on first use and cached on disk."""

    def __init__(self, job: TrainingJob) -> None:
        if not job.corpus or not job.natives:
            raise SaywellError(
                "training needs both a learner corpus and a native corpus: give --data, or --corpus and --natives"
            )
        self.job, self.engine = job, job.engine
        #: By `TrainingExample.source_id`.
        self.learner_utterances = {utterance.id: utterance for utterance in job.corpus}
        self._audio_paths = {utterance.id: utterance.path for utterance in (*job.corpus, *job.natives)}
        self._cache_key = _build_cache_key([*job.corpus, *job.natives])

    def compute_held_out_posteriors(self) -> list[tuple[TrainingExample, NeuralPosteriors]]:
        """Return the examples for the aligner, rater and detector, mostly of the length that students read.

        Each comes with posteriors from the frame classifier member that was trained without its speaker.
        """
        examples = [
            *self.learners,
            *self.natives[::3],
            *self.augmented_learners,
            *self.excerpts,
            *self.spliced,
            *self.synthetic,
        ]
        extractor: PosteriorExtractor = self.engine.registry.get_component("posteriors", PosteriorExtractor)

        def attach_posteriors(
            example: TrainingExample, fold: int
        ) -> tuple[TrainingExample, NeuralPosteriors]:
            return example, build_posteriors(
                extractor.compute_logits(example.encoded.states)[fold], example.encoded
            )

        with ThreadPoolExecutor() as pool:
            pairs = pool.map(attach_posteriors, examples, assign_example_folds(examples, ENSEMBLE_SIZE))
            return list(tqdm(pairs, "Computing posteriors", len(examples)))

    def build_frame_examples(self) -> list[TrainingExample]:
        """Return the examples for the frame classifier, with the labels of `append_score_labels`."""
        originals = [self._align_and_label(example) for example in (*self.learners, *self.natives)]
        frame_scores = {
            example.source_id: build_frame_scores(
                self.learner_utterances[example.source_id], alignment, len(example.labels)
            )
            for example, alignment in originals[: len(self.learners)]
        }
        examples = [
            *(example for example, _ in originals),
            *self.augmented_learners,
            *self.excerpts,
            *self.spliced,
            *self.synthetic,
            *self.non_speech,
        ]
        return [append_score_labels(example, frame_scores.get(example.source_id)) for example in examples]

    def sample_word(self, rng: np.random.Generator) -> Word:
        """Return a random word from the native corpus's transcripts."""
        words = self.job.natives[int(rng.integers(len(self.job.natives)))].text.split()
        return self.engine.parse_text(words[rng.integers(len(words))], accent="us").words[0]

    @cached_property
    def learners(self) -> list[TrainingExample]:
        return self._load_originals(self.job.corpus, "learner")

    @cached_property
    def natives(self) -> list[TrainingExample]:
        return self._load_originals(self.job.natives, "native")

    @cached_property
    def augmented_learners(self) -> list[TrainingExample]:
        def build_examples(example: TrainingExample, rng: np.random.Generator) -> Iterator[TrainingExample]:
            source = self._load_aligned(example)
            for _ in range(2):
                yield self._augmenter.augment_example(
                    source.example, source.samples, rng, speed_range=_LEARNER_SPEED_RANGE
                )

        return load_or_build_examples(
            "altered-learners", self.learners, build_examples, cache_key=self._cache_key
        )

    @cached_property
    def excerpts(self) -> list[TrainingExample]:
        def build_examples(example: TrainingExample, rng: np.random.Generator) -> Iterator[TrainingExample]:
            return self._augmenter.cut_excerpts(self._load_aligned(example), rng)

        return load_or_build_examples("excerpts", self.natives, build_examples, cache_key=self._cache_key)

    @cached_property
    def spliced(self) -> list[TrainingExample]:
        return [
            *self._load_spliced("spliced", is_drill=False),
            *self._load_spliced("spliced-drills", is_drill=True),
        ]

    @cached_property
    def synthetic(self) -> list[TrainingExample]:
        return [
            example
            for is_drill in (False, True)
            for voice, accent, sentence_count in _VOICES
            for example in self._load_synthetic(voice, accent, sentence_count, is_drill=is_drill)
        ]

    @cached_property
    def non_speech(self) -> list[TrainingExample]:
        template = self.natives[0]

        def build_examples(_: int, rng: np.random.Generator) -> list[TrainingExample]:
            return [self._augmenter.synthesise_non_speech(template, rng)]

        return load_or_build_examples("noises", range(400), build_examples, cache_key=())

    def _load_originals(self, utterances: Sequence[Utterance], kind: ExampleKind) -> list[TrainingExample]:
        """Return one unaugmented example per utterance. Only those aligned by PocketSphinx have labels."""

        def build_examples(utterance: Utterance, rng: np.random.Generator) -> Iterator[TrainingExample]:
            recording = self.engine.load_recording(utterance.path)
            encoded = recording.feature("whisper")
            is_eligible = not utterance.words or np.mean(utterance.phone_marks) >= _MIN_BOOTSTRAP_PHONE_SCORE
            is_sampled = is_eligible and rng.integers(_BOOTSTRAP_SAMPLING_INTERVAL) == 0
            phones = align_with_sphinx(recording.samples, utterance.text) if is_sampled else []
            labels = build_frame_labels(phones, len(encoded.levels_db))
            if not phones:
                labels[:] = IGNORE_LABEL
            yield TrainingExample(
                kind, utterance.speaker, utterance.given_text, encoded, labels, utterance.id
            )

        return load_or_build_examples(
            f"{kind}s", utterances, build_examples, cache_key=_build_cache_key(utterances)
        )

    def _load_spliced(self, name: str, *, is_drill: bool) -> list[TrainingExample]:
        def build_examples(
            speaker_examples: list[TrainingExample], rng: np.random.Generator
        ) -> Iterator[TrainingExample]:
            sources = [self._load_aligned(example) for example in speaker_examples]
            splicer = PhoneSplicer(sources)
            for source in sources:
                spliced = splicer.splice_phones(source, rng, is_drill=is_drill)
                if source.example.kind == "native":
                    yield from self._augmenter.cut_excerpts(spliced, rng, mispronounced_only=is_drill)
                    continue
                utterance = self.learner_utterances[source.example.source_id]
                if spliced.intended_phones and np.mean(utterance.phone_marks) >= 90:
                    text, intended_text = spliced.format_texts(range(len(spliced.alignment.words)))
                    example = replace(spliced.example, text=text, intended_text=intended_text)
                    yield self._augmenter.augment_example(
                        example, spliced.samples, rng, speed_range=_LEARNER_SPEED_RANGE, clean_probability=0.6
                    )

        by_speaker = defaultdict(list)
        for example in self.natives if is_drill else (*self.natives, *self.learners):
            if not is_drill or self._contains_th(example.text):
                by_speaker[example.kind, example.speaker].append(example)
        return load_or_build_examples(
            name, list(by_speaker.values()), build_examples, cache_key=self._cache_key
        )

    def _load_synthetic(
        self, voice: str, accent: Accent, sentence_count: int, *, is_drill: bool
    ) -> list[TrainingExample]:
        settings = self.engine.settings
        components = {**settings.components, "piper": {**settings.components.get("piper", {}), accent: voice}}
        synthesiser = Engine(settings.model_copy(update={"components": components}))

        def sample_text(rng: np.random.Generator) -> str:
            corpus = self.job.natives if rng.random() < 0.6 else self.job.corpus
            words = corpus[int(rng.integers(len(corpus)))].text.lower().split()
            word_count = 1 if rng.random() < 0.15 else int(rng.integers(3, 7 if is_drill else 11))
            return " ".join(words[rng.integers(max(len(words) - word_count, 0) + 1) :][:word_count])

        def build_examples(_: int, rng: np.random.Generator) -> Iterator[TrainingExample]:
            text = sample_text(rng)
            for _ in range(10 if is_drill else 0):
                text = text if self._contains_th(text) else sample_text(rng)
            script = synthesiser.parse_text(text, accent=accent)
            spoken_text, intended_text = inject_mispronunciations(script, rng, is_drill=is_drill)
            if rng.random() < 0.2:
                spoken_text = intended_text = text
            samples = synthesiser.speak(spoken_text, accent=accent, speed=rng.uniform(0.75, 1.05))
            encoded = self.engine.create_recording(samples).feature("whisper")
            # A speaker ID per sentence spreads each voice over all folds.
            speaker = f"{voice}-{rng.integers(1000)}"
            unlabelled = TrainingExample(
                "synthetic", speaker, spoken_text, encoded, np.empty(0), intended_text=intended_text
            )
            example = self._align_and_label(unlabelled)[0]
            yield example
            for clean_probability in (0, 0.4):
                yield self._augmenter.augment_example(
                    example, samples, rng, speed_range=(80, 125), clean_probability=clean_probability
                )

        name, count = (f"{voice}-drills", sentence_count // 2) if is_drill else (voice, sentence_count)
        return load_or_build_examples(name, range(count), build_examples, cache_key=self._cache_key)

    def _contains_th(self, text: str) -> bool:
        """Drills oversample texts with TH, which is both rare in the corpora and often mispronounced."""
        return any("TH" in word.pronunciations[0].phones for word in self.engine.parse_text(text).words)

    @cached_property
    def _augmenter(self) -> AudioAugmenter:
        utterances = [*self.job.natives[::30], *self.job.corpus[::60]]
        babble_sources = [self.engine.load_recording(utterance.path).samples for utterance in utterances]
        return AudioAugmenter(self.engine, babble_sources)

    @cached_property
    def _bootstrap_network(self) -> FrameNetwork:
        """The temporary frame classifier, trained on the utterances that PocketSphinx aligned."""
        examples = [
            append_score_labels(
                replace(example, labels=label_unaligned_speech(example.labels, example.encoded.levels_db)),
                None,
            )
            for example in (*self.learners, *self.natives)
            if example.labels[0, 0] != IGNORE_LABEL
        ]
        return fit_frame_network(examples, epoch_count=4, run_name="seed classifier")

    def _load_aligned(self, example: TrainingExample) -> AlignedExample:
        example, alignment = self._align_and_label(example)
        samples = self.engine.load_recording(self._audio_paths[example.source_id]).samples
        return AlignedExample(example, samples, alignment, {})

    def _align_and_label(self, example: TrainingExample) -> tuple[TrainingExample, Alignment]:
        """Force-align `example` with the bootstrap network, and replace its labels."""
        network = self._bootstrap_network  # Outside `no_grad`, because the first access trains it.
        with torch.no_grad():
            logits = network(torch.tensor(example.encoded.states[None]).float())[0].numpy()
        posteriors = build_posteriors(logits, example.encoded)
        alignment = force_align(
            posteriors, self.engine.parse_text(example.text, accent="any"), _NO_JUMP_COSTS
        )
        annotations = self.learner_utterances[example.source_id].words if example.kind == "learner" else None
        labels = build_reliable_labels(alignment, posteriors, annotations)
        return replace(example, labels=label_unaligned_speech(labels, example.encoded.levels_db)), alignment


def _build_cache_key(utterances: Sequence[Utterance]) -> object:
    return [
        (
            utterance.id,
            utterance.speaker,
            utterance.given_text,
            utterance.phone_marks,
            utterance.path.stat().st_size,
        )
        for utterance in utterances
    ]
