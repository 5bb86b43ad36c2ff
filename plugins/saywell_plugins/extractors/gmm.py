"""`gmm`: the acoustic model behind the `gmm-hmm` aligner and the goodness of pronunciation features."""

from functools import cached_property
from typing import TYPE_CHECKING, override

from saywell.components import Extractor, Options
from saywell.reading import Recording
from saywell_plugins.models.acoustic_model import AcousticFeatures, AcousticModel, AdaptationMethod
from saywell_plugins.weights import WEIGHTS_DIRECTORY

if TYPE_CHECKING:
    from saywell.engine.training import TrainingJob


class GmmOptions(Options):
    #: The speaker adaptation methods applied, in order, before goodness of pronunciation is computed.
    adaptation: tuple[AdaptationMethod, ...] = ("mllr", "map")
    #: Training only: learn a tandem projection. If false, the mixtures model the 39 MFCCs directly.
    tandem: bool = True


class GmmExtractor(Extractor):
    needs = ("mfcc-normalised",)
    options_type = GmmOptions
    options: GmmOptions
    packaged_weights = WEIGHTS_DIRECTORY / "gmm"

    @cached_property
    def model(self) -> AcousticModel:
        return AcousticModel.load(self.weights)

    @override
    def extract(self, recording: Recording) -> AcousticFeatures:
        observations = self.model.compute_observations(recording.feature("mfcc-normalised"))
        return AcousticFeatures(self.model.mixtures, observations, self.options.adaptation)

    @override
    def train(self, job: TrainingJob) -> None:
        from saywell_plugins.training.classic.acoustic_model import train_acoustic_model

        train_acoustic_model(job, lambda: self.model, tandem=self.options.tandem).save(job.output)
