"""Pretrained networks from timm: a feature family, and a classifier that fine-tunes one."""

from .families.network.family import Deep
from .learn.networks.classifier import FineTunedClassifier

__all__ = ["Deep", "FineTunedClassifier"]
