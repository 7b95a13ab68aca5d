"""Fitted steps as plain arrays, which texfeat checks and applies itself.

`evaluate` and a saved model both predict through these, and through no library's estimator. A
kind's name, its fields and what it computes are part of the model format: add kinds, change none.
"""

from .base import Chain, Combine, Step
from .maps import Choose, Clip, Fill, Linear, Mix, Power, Scale
from .rows import Kernel, Landmarks, Neighbours
from .scores import Contests, LogOdds, Quadratic, Shares, Softmax
from .trees import Trees

__all__ = [
    "Chain",
    "Choose",
    "Clip",
    "Combine",
    "Contests",
    "Fill",
    "Kernel",
    "Landmarks",
    "Linear",
    "LogOdds",
    "Mix",
    "Neighbours",
    "Power",
    "Quadratic",
    "Scale",
    "Shares",
    "Softmax",
    "Step",
    "Trees",
]

KINDS: dict[str, type[Step]] = {
    "chain": Chain,
    "combine": Combine,
    "fill": Fill,
    "scale": Scale,
    "power": Power,
    "clip": Clip,
    "choose": Choose,
    "mix": Mix,
    "linear": Linear,
    "quadratic": Quadratic,
    "contests": Contests,
    "softmax": Softmax,
    "shares": Shares,
    "log_odds": LogOdds,
    "kernel": Kernel,
    "landmarks": Landmarks,
    "neighbours": Neighbours,
    "trees": Trees,
}
