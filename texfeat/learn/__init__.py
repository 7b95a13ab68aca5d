"""From features to classifiers, scored on groups of rows that training never saw."""

from .evaluation import evaluate
from .explanations import Explanations, explain
from .fusion import EntropySelector, HaarFusion
from .model import Model, load_model
from .predictions import Predictions
from .results import Evaluation
from .samplers import ModeOutlierSampler
from .selection import LassoSelector
from .svm import TunedSVC
from .training import train

__all__ = [
    "EntropySelector",
    "Evaluation",
    "Explanations",
    "HaarFusion",
    "LassoSelector",
    "ModeOutlierSampler",
    "Model",
    "Predictions",
    "TunedSVC",
    "evaluate",
    "explain",
    "load_model",
    "train",
]
