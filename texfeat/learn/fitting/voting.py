"""Voting among fine-tuned networks (Sitaula and Shahi 2022)."""

import sys
from collections.abc import Mapping

from ...array_type import Array
from ..networks.heads import Head
from ..steps import Chain, Clip, Combine, Linear, Shares, Softmax, Step
from ..steps.freezing import choice_of

DEFAULT_VOTERS = 2


def best_heads(heads: Mapping[str, Head], count: int) -> dict[str, Head]:
    """Those with the lowest held-out loss."""
    return dict(sorted(heads.items(), key=lambda item: item[1].loss)[:count])


def vote_of(heads: Mapping[str, Head], blocks: Array, by_max: bool) -> Step:
    """Each head reads its own block of the features.

    `by_max` gives each class its highest probability, so the surest network decides.
    """
    voters: list[Step] = [
        Chain([choice_of(blocks == block), *_layers(head)]) for block, head in heads.items()
    ]
    return Chain([Combine("max" if by_max else "sum", voters), Shares()])


def _layers(head: Head) -> list[Step]:
    hidden = Linear(head.hidden_weights, head.hidden_bias)
    rectifier = Clip(0, sys.float_info.max)
    return [hidden, rectifier, Linear(head.output_weights, head.output_bias), Softmax()]
