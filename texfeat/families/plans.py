"""From families to the kernel calls that fill their columns."""

from collections.abc import Iterable
from typing import NamedTuple

from .. import _core
from .base import TextureFamily


class Planned(NamedTuple):
    plan: _core.Plan
    places: list[int]
    """Where each column of the families is among the plan's."""


def plan_for(families: Iterable[TextureFamily]) -> Planned:
    """Calls that differ only in their statistics are made once, whatever lies between them."""
    calls = [
        (f"{each.key}{call.options}", each.key, call) for each in families for call in each.calls()
    ]
    wanted: dict[str, dict[str, None]] = {}
    for identity, _, call in calls:
        wanted.setdefault(identity, {}).update(dict.fromkeys(call.statistics))

    plan, places = _core.Plan(), list[int]()
    place_of: dict[tuple[str, int, str], int] = {}
    for identity, key, call in calls:
        if statistics := list(wanted.pop(identity, ())):
            plan.add(key, dict(call.options), statistics)
            for number in range(call.sets):
                for name in statistics:
                    place_of[identity, number, name] = len(place_of)
        places += [
            place_of[identity, k, name] for k in range(call.sets) for name in call.statistics
        ]
    return Planned(plan, places)
