"""Binary classifier over a feature vector, with a stored decision threshold."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class BinaryClassifier:
    """Multilayer perceptron with one tanh hidden layer."""

    #: (features, hidden units)
    hidden_weights: np.ndarray
    #: (hidden units,)
    hidden_bias: np.ndarray
    #: (hidden units,)
    output_weights: np.ndarray
    threshold: float

    def compute_margin(self, features: Sequence[float] | np.ndarray) -> np.ndarray:
        """Return log odds minus `threshold` for `features` (..., features); >= 0 is the positive class."""
        hidden = np.tanh(np.asarray(features) @ self.hidden_weights + self.hidden_bias)
        return np.asarray(hidden @ self.output_weights - self.threshold)

    @classmethod
    def load(cls, path: Path) -> BinaryClassifier:
        values = json.loads(path.read_bytes())
        return cls(
            hidden_weights=np.array(values["hidden"]),
            hidden_bias=np.array(values["offsets"]),
            output_weights=np.array(values["output"]),
            threshold=values["threshold"],
        )

    def save(self, path: Path, *, threshold_shift: float) -> None:
        """Write the parameters as JSON, with the threshold raised by `threshold_shift` log odds."""
        values: dict[str, np.ndarray | float] = {
            "hidden": self.hidden_weights,
            "offsets": self.hidden_bias,
            "output": self.output_weights,
            "threshold": self.threshold + threshold_shift,
        }
        rounded = {key: np.round(value, 5).tolist() for key, value in values.items()}
        path.write_text(json.dumps(rounded), encoding="utf-8")
