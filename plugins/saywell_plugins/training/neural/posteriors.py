"""Training of the `posteriors` extractor: an ensemble of frame classifiers, one per speaker fold."""

from saywell.engine.training import TrainingJob
from saywell_plugins.models.frame_classifier import ENSEMBLE_SIZE
from saywell_plugins.training.neural.dataset import TrainingDataset
from saywell_plugins.training.neural.examples import assign_example_folds
from saywell_plugins.training.neural.frame_classifier import (
    FrameNetwork,
    export_frame_networks,
    fit_frame_network,
)
from saywell_plugins.training.torch_utils import train_folds


def train_posteriors(job: TrainingJob) -> None:
    """Write `model.onnx` to `job.output`."""
    examples = TrainingDataset(job).build_frame_examples()
    folds = assign_example_folds(examples, ENSEMBLE_SIZE)

    def train_member(held_out_fold: int) -> FrameNetwork:
        training_set = [
            example for example, fold in zip(examples, folds, strict=True) if fold != held_out_fold
        ]
        return fit_frame_network(
            training_set, epoch_count=4, run_name=f"frame classifier {held_out_fold + 1}"
        )

    export_frame_networks(train_folds(train_member, ENSEMBLE_SIZE), job.output / "model.onnx")
