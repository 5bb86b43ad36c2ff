"""Viterbi training of the GMM-HMM from a flat start: forced alignment alternates with re-estimation."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from sklearn.neural_network import MLPClassifier
from tqdm import tqdm

from saywell.audio import SAMPLE_RATE
from saywell.corpus.augmentation import generate_coloured_noise
from saywell.engine import Engine
from saywell.engine.training import TrainingJob
from saywell.text.phones import INDEX, strip_stress
from saywell.text.script import Script
from saywell_plugins.decoding.forced_alignment import force_align
from saywell_plugins.decoding.graph import Costs
from saywell_plugins.dsp.spectrum import HOP_SECONDS, detect_speech_frames, get_frame_slice
from saywell_plugins.models.acoustic_model import (
    SILENCE_STATE,
    STATES_PER_PHONE,
    AcousticFeatures,
    AcousticModel,
    assign_uniform_states,
)
from saywell_plugins.models.gmm import GaussianMixtures
from saywell_plugins.models.projection import apply_layers, splice_frames
from saywell_plugins.training.classic.dataset import AudioExample, load_examples

#: These costs rule out insertions, skips and repetitions.
_STRICT_COSTS = Costs(word=0, garbage=1e3, added_vowel=1e3, skip=1e3, repeat=1e3)
#: With less audio than this, the current model is adapted instead of being retrained.
_MIN_TRAINING_SECONDS = 3600
#: The frames of a phone with a lower expert score are ignored.
_MIN_PHONE_SCORE = 80
_IGNORE_LABEL = -1
_MIN_STATE_FRAMES = 40
_TANDEM_DIMENSIONS = 36
_CHUNK_FRAMES = 50_000


@dataclass(eq=False)
class _LabelledRecording:
    #: (frames, 39)
    mfcc: np.ndarray
    #: (frames,): HMM state indices, or `_IGNORE_LABEL`.
    states: np.ndarray
    #: Both are None for a recording without speech.
    example: AudioExample | None = None
    script: Script | None = None

    def update_labels(self, model: AcousticModel) -> None:
        """Overwrite `states` with the forced alignment under `model`."""
        if not self.example or not self.script:
            return
        posteriors = AcousticFeatures(model.mixtures, model.compute_observations(self.mfcc)).posteriors
        alignment = force_align(posteriors, self.script, _STRICT_COSTS)
        self.states[:] = SILENCE_STATE if len(alignment.spoken) == len(alignment.words) else _IGNORE_LABEL
        for phone, score in zip(alignment.phones, self.example.get_phone_scores(alignment), strict=True):
            span = get_frame_slice(phone.start, phone.end, len(self.states))
            states = INDEX[phone.phone] * STATES_PER_PHONE + assign_uniform_states(span.stop - span.start)
            self.states[span] = states if score >= _MIN_PHONE_SCORE else _IGNORE_LABEL


class _FrameDataset:
    """The labelled frames of many recordings, with silence subsampled to 25%."""

    def __init__(self, recordings: Sequence[_LabelledRecording], rng: np.random.Generator) -> None:
        self.mfcc = np.concatenate([recording.mfcc for recording in recordings])
        self.states = np.concatenate([recording.states for recording in recordings])
        is_sampled = (self.states != SILENCE_STATE) | (rng.random(len(self.states)) < 0.25)
        self.shuffled_indices = rng.permutation(np.flatnonzero((self.states != _IGNORE_LABEL) & is_sampled))

    def compute_observations(self, frame_indices: np.ndarray, projection: Sequence[np.ndarray]) -> np.ndarray:
        """Return the frames' output from `projection`, or their MFCCs if it is empty."""
        if not projection:
            return self.mfcc[frame_indices]
        return apply_layers(splice_frames(self.mfcc, frame_indices), projection)

    def fit_model(self, gaussian_count: int, projection: Sequence[np.ndarray] = ()) -> AcousticModel:
        parameters = []
        for state in range(SILENCE_STATE + 1):
            max_frames = gaussian_count * (2000 if state == SILENCE_STATE else 500)
            mixture = GaussianMixture(
                gaussian_count,
                covariance_type="diag",
                reg_covar=0.05,
                max_iter=10,
                init_params="k-means++",
                random_state=0,
            )
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                mixture.fit(
                    self.compute_observations(self._sample_state_frames(state, max_frames), projection)
                )
            parameters.append((mixture.means_, mixture.covariances_, mixture.weights_))
        arrays = (np.stack(values, axis=1).astype(np.float32) for values in zip(*parameters, strict=True))
        return AcousticModel(GaussianMixtures(*arrays), projection)

    def fit_projection(self, network: MLPClassifier, batch_sizes: Sequence[int]) -> list[np.ndarray]:
        """Train `network` for one more epoch per batch size, and return its layers with decorrelated outputs."""
        chunks = np.array_split(self.shuffled_indices, len(self.shuffled_indices) // _CHUNK_FRAMES + 1)
        checkpoints = []
        for batch_size, chunk in tqdm(
            [(size, chunk) for size in batch_sizes for chunk in chunks], "Projection"
        ):
            network.set_params(batch_size=batch_size)
            network.partial_fit(
                splice_frames(self.mfcc, chunk), self.states[chunk], classes=np.arange(SILENCE_STATE + 1)
            )
            checkpoints.append(
                [np.vstack(pair) for pair in zip(network.coefs_[:-1], network.intercepts_[:-1], strict=True)]
            )
            del checkpoints[: -len(chunks) // 2]
        # Averaging the checkpoints of the last half epoch replaces learning rate decay.
        layers = [np.mean(versions, axis=0) for versions in zip(*checkpoints, strict=True)]
        indices = self.shuffled_indices[: 2 * _CHUNK_FRAMES]
        hidden = np.maximum(self.compute_observations(indices, layers), 0).astype(float)
        # The logits are approximately Gaussian once their mean over the classes is subtracted.
        output_weights = network.coefs_[-1] - network.coefs_[-1].mean(axis=1, keepdims=True)
        pca = PCA(_TANDEM_DIMENSIONS, random_state=0).fit(hidden @ output_weights)
        transform = output_weights @ pca.components_.T
        # LDA warns about a state that has only one frame.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            lda = LinearDiscriminantAnalysis(solver="eigen").fit(hidden @ transform, self.states[indices])
        transform @= lda.scalings_
        return [*layers, np.vstack([transform, -hidden.mean(axis=0) @ transform]).astype(np.float32)]

    def _sample_state_frames(self, state: int, max_frames: int) -> np.ndarray:
        """A state with too few frames is padded with random frames of any state, which gives it a broad density."""
        indices = self.shuffled_indices[self.states[self.shuffled_indices] == state][:max_frames]
        if len(indices) >= _MIN_STATE_FRAMES:
            return indices
        return np.concatenate([indices, self.shuffled_indices[:_MIN_STATE_FRAMES]])


def train_acoustic_model(
    job: TrainingJob, load_current_model: Callable[[], AcousticModel], *, tandem: bool
) -> AcousticModel:
    """Train a new model or, with under `_MIN_TRAINING_SECONDS` of audio, adapt the current one by MLLR and MAP."""
    rng, all_examples = np.random.default_rng(0), load_examples(job)
    can_retrain = sum(len(example.samples) for example in all_examples) >= _MIN_TRAINING_SECONDS * SAMPLE_RATE
    examples = [example for example in all_examples if not (can_retrain and example.is_held_out)]
    speech = [_label_flat_start(job.engine, example) for example in tqdm(examples, "MFCC")]

    def realign_frames(recordings: Sequence[_LabelledRecording], model: AcousticModel) -> _FrameDataset:
        for recording in tqdm(recordings, "Aligning"):
            recording.update_labels(model)
        return _FrameDataset(recordings, rng)

    if not can_retrain:
        model = load_current_model()
        frames = realign_frames(speech, model)
        observations = frames.compute_observations(frames.shuffled_indices, model.projection)
        states = frames.states[frames.shuffled_indices]
        mixtures = model.mixtures.adapt_mllr(observations, states).adapt_map(observations, states)
        return replace(model, mixtures=mixtures)

    # Bootstrap on clean, well-scored speech, with about 1,300 seconds of it in each iteration.
    bootstrap = [
        recording
        for recording, example in zip(speech, examples, strict=True)
        if not example.is_augmented and (example.utterance.overall or 100) >= 70
    ]
    bootstrap = bootstrap if len(bootstrap) >= 100 else speech
    model = _FrameDataset(bootstrap, rng).fit_model(1)
    stride = round(sum(len(recording.mfcc) for recording in bootstrap) * HOP_SECONDS / 1300) or 1
    for iteration, gaussian_count in enumerate((1, 2, 2, 4, 4, 8)):
        model = realign_frames(bootstrap[iteration % stride :: stride], model).fit_model(gaussian_count)
    non_speech = list(_generate_non_speech(job.engine, len(speech) // 30, rng))
    frames = realign_frames([*speech[::2], *non_speech[::2]], model)
    if not tandem:
        return realign_frames([*speech, *non_speech], frames.fit_model(12)).fit_model(16)
    network = MLPClassifier((384, 384), alpha=0, learning_rate_init=0.002, shuffle=False, random_state=0)
    model = frames.fit_model(4, frames.fit_projection(network, (256, 512)))
    frames = realign_frames([*speech, *non_speech], model)
    return frames.fit_model(6, frames.fit_projection(network, (512, 512, 512, 1024, 2048)))


def _label_flat_start(engine: Engine, example: AudioExample) -> _LabelledRecording:
    """Distribute the text's state sequence uniformly over the speech frames."""
    recording, script = example.create_recording(engine), engine.parse_text(example.utterance.given_text)
    phone_ids = np.array(
        [INDEX[strip_stress(phone)] for word in script.words for phone in word.pronunciations[0].phones]
    )
    state_sequence = (phone_ids[:, None] * STATES_PER_PHONE + np.arange(STATES_PER_PHONE)).ravel()
    is_speech = detect_speech_frames(recording.feature("energy"))
    # Dilating the mask includes stop closures and weak consonants.
    speech_indices = np.flatnonzero(np.convolve(is_speech, np.ones(9))[4:-4] > 1)
    positions = np.arange(len(speech_indices)) * len(state_sequence) // max(len(speech_indices), 1)
    states = np.full(len(is_speech), SILENCE_STATE)
    states[speech_indices] = state_sequence[positions]
    return _LabelledRecording(recording.feature("mfcc-normalised"), states, example, script)


def _generate_non_speech(
    engine: Engine, count: int, rng: np.random.Generator
) -> Iterator[_LabelledRecording]:
    """Yield noise and melodies labelled as silence. Peak normalisation raises these to the level of speech."""
    times = np.arange(SAMPLE_RATE // 3) / SAMPLE_RATE
    for _ in range(count):
        samples = generate_coloured_noise(6 * len(times), rng)
        if rng.random() < 0.5:
            harmonics = np.arange(1, rng.integers(2, 9))[:, None]
            notes = [
                (np.sin(2 * np.pi * pitch_hz * harmonics * times) / harmonics).sum(axis=0)
                for pitch_hz in rng.uniform(100, 800, 6)
            ]
            melody = (np.array(notes) * np.exp(-times * rng.choice([0, 4, 12]))).ravel()
            samples = (melody + samples / samples.std() * 10 ** rng.uniform(-4, -1)).astype(np.float32)
        mfcc = engine.create_recording(samples).feature("mfcc-normalised")
        yield _LabelledRecording(mfcc, np.full(len(mfcc), SILENCE_STATE))
