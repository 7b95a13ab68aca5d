"""The temperature at which a softmax of held-out scores is as sure as it should be."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from ...array_type import Array

LOG_TEMPERATURES = (-6, 6)


class Calibration(NamedTuple):
    temperature: float
    loss: float
    """The log loss there, which is less noisy than the accuracy."""


def calibrate(scores: Array, labels: Array, balanced: bool) -> Calibration:
    """With `balanced`, each class counts equally, however few its rows."""
    count, class_count = scores.shape
    weights = 1 / np.bincount(labels)[labels] if balanced else np.ones(count)
    truth = np.eye(class_count)[labels]
    # As Platt (1999) does, so that a few rows without a mistake do not give certainty.
    softened = (count * truth + 1) / (count + class_count)

    def loss(log_temperature: float, targets: Array) -> float:
        logs = log_softmax(scores / np.exp(log_temperature), axis=1)
        return float(-weights @ (targets * logs).sum(1) / weights.sum())

    best = minimize_scalar(loss, bounds=LOG_TEMPERATURES, args=(softened,), options={"xatol": 0.01})
    return Calibration(float(np.exp(best.x)), loss(best.x, truth))
