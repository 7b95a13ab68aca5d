"""From features to classifiers, scored on groups of rows that training never saw."""

from .estimators.fusion import EntropySelector, HaarFusion
from .estimators.ridge import KernelRidgeClassifier
from .estimators.samplers import ModeOutlierSampler
from .estimators.selection import LassoSelector
from .estimators.svm import TunedSVC
from .evaluation.evaluate import evaluate
from .evaluation.evaluation import Evaluation
from .explanations.explain import explain
from .explanations.results import Explanations
from .fitting.systems import NAMES as CLASSIFIERS
from .models.model import Model, load_model
from .models.predictions import Predictions
from .models.training import train

__all__ = [
    "CLASSIFIERS",
    "EntropySelector",
    "Evaluation",
    "Explanations",
    "HaarFusion",
    "KernelRidgeClassifier",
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
