"""A network's columns are one embedding: they mean something only together."""

from collections.abc import Sequence

import numpy as np
from sklearn.preprocessing import StandardScaler

from ...array_type import Array
from ...families.network.names import is_network

# Soft rectifiers such as GELU dip below zero, by less than this share of their peak.
RECTIFIED_DIP = 0.25


def fit_scaler(features: Array, blocks: Array) -> StandardScaler:
    """Unit variance, but for networks that end in a rectifier, whose features share one scale.

    Many of those are nearly silent in training. Made loud, one that woke would drown all the rest.
    """
    scaler = StandardScaler().fit(features)
    for block in filter(is_network, np.unique(blocks)):
        own = blocks == block
        if -features[:, own].min() < RECTIFIED_DIP * features[:, own].max():
            scaler.scale_[own] = np.sqrt(scaler.var_[own].mean()) or 1
    return scaler


def input_names(names: Sequence[str], blocks: Sequence[str]) -> list[str]:
    """For each column, the input that a user would call it part of: itself, or its network."""
    return [block if is_network(block) else name for name, block in zip(names, blocks, strict=True)]
