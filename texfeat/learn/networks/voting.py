"""Voting among fine-tuned networks (Sitaula and Shahi 2022)."""

import sys
import zipfile
from collections.abc import Mapping
from typing import NamedTuple

from ...array_type import Array
from ...errors import import_extra
from ...families.network.names import is_network
from ..steps import Chain, Clip, Combine, Linear, Shares, Softmax, Step
from ..steps.freezing import choice_of
from .heads import Head

# The best fine-tuned network alone, and the best few by mean and by highest probability.
VOTES = ("network", "vote", "vote-max")
DEFAULT_VOTERS = 2


class Vote(NamedTuple):
    step: Step
    choices: dict[str, str]
    """Who votes, in words."""


def hold_vote(name: str, heads: Mapping[str, Head], blocks: Array, voters: int) -> Vote:
    """`name` is one of VOTES, and `heads` are by block."""
    count = 1 if name == "network" else voters
    chosen = best_heads(heads, count)
    choices = {"Network" if count == 1 else "Voters": " + ".join(sorted(chosen))}
    return Vote(vote_of(chosen, blocks, by_max=name == "vote-max"), choices)


def classifiers_for(block: str, names: list[str]) -> list[str]:
    """Those that can take this block alone. A vote needs a head, which only a network has."""
    return [name for name in names if name not in VOTES or is_network(block)]


def read_old_heads(archive: zipfile.ZipFile, losses: Mapping[str, float]) -> dict[str, Head]:
    """Those of a model of format 2, whose header has their losses by block."""
    load = import_extra("safetensors.numpy", "deep", "this model").load
    return {
        block: Head(**load(archive.read(f"heads/{k}.safetensors")), loss=loss)
        for k, (block, loss) in enumerate(losses.items())
    }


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
