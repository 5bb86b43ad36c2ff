"""`mfcc-normalised`: `mfcc` after vocal tract length normalisation, standardisation and mean subtraction."""

from functools import cached_property
from typing import TYPE_CHECKING, override

import numpy as np

from saywell.components import Extractor
from saywell.reading import Recording
from saywell_plugins.dsp.mfcc import CEPSTRUM_SIZE, apply_vtln
from saywell_plugins.dsp.pitch import estimate_warp_factor
from saywell_plugins.dsp.spectrum import detect_speech_frames
from saywell_plugins.weights import WEIGHTS_DIRECTORY

if TYPE_CHECKING:
    from saywell.engine.training import TrainingJob

#: The weight, in frames, of the zero prior on the cepstral mean. Without it, mean subtraction would treat the
#: phonetic content of a single word as the microphone's response.
_PRIOR_FRAME_COUNT = 30


class NormalisedMfccExtractor(Extractor):
    needs = ("energy", "mfcc", "pitch")
    packaged_weights = WEIGHTS_DIRECTORY / "mfcc-normalised"

    @override
    def extract(self, recording: Recording) -> np.ndarray:
        """Return (frames, 39), with the columns of `mfcc`."""
        mean, std = self._corpus_statistics
        mfcc = (_compute_warped_mfcc(recording) - mean) / std
        speech = mfcc[detect_speech_frames(recording.feature("energy")), 1:CEPSTRUM_SIZE]
        mfcc[:, 1:CEPSTRUM_SIZE] -= speech.sum(axis=0) / (len(speech) + _PRIOR_FRAME_COUNT)
        return np.asarray(mfcc)

    @cached_property
    def _corpus_statistics(self) -> np.ndarray:
        """(2, 39): the mean and standard deviation of the training corpus's speech frames."""
        return np.asarray(np.load(self.weights / "average.npy"))

    @override
    def train(self, job: TrainingJob) -> None:
        from saywell_plugins.training.classic.dataset import load_examples

        recordings = (example.create_recording(job.engine) for example in load_examples(job)[::5])
        speech = np.concatenate(
            [
                _compute_warped_mfcc(recording)[detect_speech_frames(recording.feature("energy"))]
                for recording in recordings
            ]
        )
        statistics = [speech.mean(axis=0, dtype=float), speech.std(axis=0, dtype=float)]
        np.save(job.output / "average.npy", np.array(statistics, np.float32))


def _compute_warped_mfcc(recording: Recording) -> np.ndarray:
    warp_factor = estimate_warp_factor(recording.feature("pitch"))
    return apply_vtln(recording.feature("mfcc"), warp_factor)
