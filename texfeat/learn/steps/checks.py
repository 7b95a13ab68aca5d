"""What the numbers of a step must be. A file can hold anything in their place."""

import math

import numpy as np

from ...array_type import Array


def require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def check_reals(name: str, array: Array, *shape: int | None, positive: bool = False) -> None:
    """None in the shape stands for any length but 0."""
    _check_shape(name, array, "f", shape)
    require(np.isfinite(array).all(), f"its {name} are not all finite")
    require(not positive or array.min() > 0, f"its {name} are not all positive")


def check_indices(name: str, array: Array, *shape: int | None, below: int) -> None:
    _check_shape(name, array, "i", shape)
    require(array.min() >= 0 and array.max() < below, f"its {name} are out of range")


def check_number(name: str, value: float, above: float = -math.inf) -> None:
    require(type(value) in (int, float) and above < value < math.inf, f"its {name} is out of range")


def check_count(name: str, value: int, most: int) -> None:
    require(type(value) is int and 1 <= value <= most, f"its {name} is out of range")


def _check_shape(name: str, array: Array, kind: str, shape: tuple[int | None, ...]) -> None:
    is_right_type = isinstance(array, np.ndarray) and array.dtype == np.dtype(f"{kind}8")
    require(is_right_type, f"its {name} have the wrong type")
    fits = all(wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=False))
    require(fits and array.ndim == len(shape) and array.size, f"its {name} have the wrong shape")
