"""From families to the kernel calls that fill their columns."""

import importlib
from collections.abc import Iterable
from typing import NamedTuple

from .. import _core
from .base import PLANES, SOLID, Call, TextureFamily


class Planned(NamedTuple):
    plan: _core.Plan
    places: list[int]
    """Where each column of the families is among the plan's, which `solid` follows."""
    solid: list[str]
    """The measures of a volume's shape, which take SciPy as well as a kernel."""


def plan_for(families: Iterable[TextureFamily], max_side: int | None = None) -> Planned:
    """Calls that differ only in their statistics are made once, whatever lies between them."""
    joined: list[Call] = []
    asked: list[tuple[int, Call]] = []
    for family in families:
        for call in family.calls():
            asked.append((_join(joined, call._replace(kernel=call.kernel or family.key)), call))

    plan, solid = _core.Plan(max_side or 0), list[str]()
    place_of: dict[tuple[int, int, str], int] = {}
    for number, call in sorted(enumerate(joined), key=lambda each: each[1].kernel == SOLID):
        if call.kernel == SOLID:
            solid += call.statistics
        else:
            plane, halvings = PLANES.index(call.plane), call.scale.bit_length() - 1
            plan.add(str(call.kernel), dict(call.options), call.statistics, plane, halvings)
        if "maximal_correlation" in call.statistics:
            _lend_lapack()
        for k in range(call.sets):
            for name in call.statistics:
                place_of[number, k, name] = len(place_of)
    places = [
        place_of[number, k, name]
        for number, call in asked
        for k in range(call.sets)
        for name in call.statistics
    ]
    return Planned(plan, places, solid)


def _join(joined: list[Call], call: Call) -> int:
    """Says which call now gives these statistics. One that is wanted twice is computed twice."""
    for number, other in enumerate(joined):
        is_alike = other._replace(statistics=()) == call._replace(statistics=())
        if is_alike and set(other.statistics).isdisjoint(call.statistics):
            joined[number] = other._replace(statistics=[*other.statistics, *call.statistics])
            return number
    joined.append(call)
    return len(joined) - 1


def _lend_lapack() -> None:
    """The kernels call SciPy's own LAPACK, without the GIL."""
    lapack = importlib.import_module("scipy.linalg.cython_lapack")
    _core.use_lapack(lapack.__pyx_capi__["dgesvd"])
