"""Pretrained networks from timm: a feature family, and a classifier that fine-tunes one."""

from .errors import import_extra

import_extra("timm", "deep", "using a network")

from .families.network.family import Deep  # noqa: E402
from .learn.networks.classifier import FineTunedClassifier  # noqa: E402

__all__ = ["Deep", "FineTunedClassifier"]
