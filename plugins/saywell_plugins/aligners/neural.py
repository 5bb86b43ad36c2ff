"""`neural`: forced alignment on the frame classifier's posteriors."""

from typing import TYPE_CHECKING, override

from saywell.reading import Recording
from saywell_plugins.aligners.base import SearchAligner
from saywell_plugins.models.posteriors import Posteriors
from saywell_plugins.weights import WEIGHTS_DIRECTORY

if TYPE_CHECKING:
    from saywell.engine.training import TrainingJob


class NeuralAligner(SearchAligner):
    needs = ("posteriors",)
    packaged_weights = WEIGHTS_DIRECTORY / "neural"

    @override
    def posteriors(self, recording: Recording) -> Posteriors:
        posteriors: Posteriors = recording.feature("posteriors")
        return posteriors

    @override
    def train(self, job: TrainingJob) -> None:
        from saywell_plugins.training.neural.aligner import train_neural_aligner

        train_neural_aligner(job, self.costs)
