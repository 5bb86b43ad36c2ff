"""`gmm-hmm`: forced alignment on the state posteriors of the `gmm` acoustic model."""

from typing import TYPE_CHECKING, override

import numpy as np

from saywell.errors import Rejection
from saywell.reading import Alignment, Recording
from saywell.text.script import Script
from saywell_plugins.aligners.base import SearchAligner
from saywell_plugins.decoding.graph import Costs
from saywell_plugins.dsp.mfcc import CEPSTRUM_SIZE
from saywell_plugins.dsp.spectrum import detect_speech_frames, estimate_peak_level
from saywell_plugins.models.posteriors import Posteriors
from saywell_plugins.weights import WEIGHTS_DIRECTORY

if TYPE_CHECKING:
    from saywell.engine.training import TrainingJob

#: The frame energy of speech varies by more than this, even in loud noise.
_MIN_DYNAMIC_RANGE_DB = 3.0
#: The median distance of the cepstra from their median. Beeps stay under 2, and an isolated vowel exceeds 4.
_MIN_CEPSTRAL_DEVIATION = 2.5


class GmmHmmAligner(SearchAligner):
    needs = ("energy", "gmm", "mfcc")
    packaged_weights = WEIGHTS_DIRECTORY / "gmm-hmm"
    #: This model's posteriors are often diffuse for learners, so deviating from the text costs more than by default.
    costs = Costs(word=0, garbage=14, added_vowel=12, skip=9, repeat=14)

    @override
    def posteriors(self, recording: Recording) -> Posteriors:
        posteriors: Posteriors = recording.feature("gmm").posteriors
        return posteriors

    @override
    def align(self, recording: Recording, script: Script) -> Alignment:
        if _is_stationary(recording):
            raise Rejection("no_speech", "I could not hear any speech. Check your microphone.")
        return super().align(recording, script)

    @override
    def train(self, job: TrainingJob) -> None:
        from saywell_plugins.training.classic.aligner import train_gmm_aligner

        train_gmm_aligner(job, self)


def _is_stationary(recording: Recording) -> bool:
    """Detect steady noise or tones. MFCCs are peak-normalised, so the model could classify these as speech."""
    energy_db = recording.feature("energy")
    cepstra = recording.feature("mfcc")[detect_speech_frames(energy_db), :CEPSTRUM_SIZE]
    deviation = np.median(np.linalg.norm(cepstra - np.median(cepstra, axis=0), axis=1))
    dynamic_range_db = estimate_peak_level(energy_db) - np.sort(energy_db)[len(energy_db) // 10]
    return bool(dynamic_range_db < _MIN_DYNAMIC_RANGE_DB or deviation < _MIN_CEPSTRAL_DEVIATION)
