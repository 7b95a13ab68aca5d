"""From features to classifiers, scored on groups of rows that training never saw."""

from .evaluation import evaluate
from .model import Model, Predictions, load_model, train
from .results import Evaluation
from .samplers import ModeOutlierSampler
from .selection import LassoSelector
from .svm import TunedSVC

__all__ = [
    "Evaluation",
    "LassoSelector",
    "ModeOutlierSampler",
    "Model",
    "Predictions",
    "TunedSVC",
    "evaluate",
    "load_model",
    "train",
]
