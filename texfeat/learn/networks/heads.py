"""What fine-tuning takes and gives that needs no PyTorch: its schedule, and the dense head."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ...array_type import Array

DEFAULT_EPOCHS = 15
MAX_EPOCHS = 10_000


@dataclass(frozen=True)
class Schedule:
    """See `FineTunedClassifier` for the fields."""

    epochs: int
    patience: int = 3
    batch_size: int = 16
    learning_rate: float | None = None
    augment: bool = True
    balance: bool = True
    seed: int = 0


class Head(NamedTuple):
    hidden_weights: Array
    hidden_bias: Array
    output_weights: Array
    output_bias: Array
    loss: float
    """On the rows that were held out of its training."""

    def predict_proba(self, features: Array) -> Array:
        hidden = np.maximum(features @ self.hidden_weights.T + self.hidden_bias, 0)
        return np.asarray(softmax(hidden @ self.output_weights.T + self.output_bias, axis=1))
