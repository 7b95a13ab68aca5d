"""The options that decide an extraction's numbers, each declared once.

The keywords of the functions and the transformer, their documentation, the command's flags and the
stored settings all follow from the classes here.
"""

import inspect
import math
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, NamedTuple, TypeAlias, TypedDict, TypeVar, get_type_hints

from .. import _core
from ..errors import OptionError, one_of, several, whole_number
from ..images.prepare.planes import STEPS, ValueRange

Function = TypeVar("Function", bound=Callable[..., Any])
Sides: TypeAlias = int | tuple[int, int]

MAX_CHANNEL = 65_535
MAX_SIDE = math.isqrt(_core.MAX_PIXELS)


class Option(NamedTuple):
    meaning: str
    check: Callable[[Any], Any]
    """Gives a value other than the default in one spelling, or raises."""
    metavar: str
    """How the command's help shows a value."""
    default: Any = None
    numbers: float = 0
    """The most numbers that a value has."""
    words: Sequence[str] = ()
    """Those of which a value can list several."""
    flag: str | None = None
    """Its name on the command line, if that differs."""
    is_for_maps: bool = False
    """This follows from the class that declares it."""


def check_range(value_range: Any) -> ValueRange:
    if value_range is None:
        return None
    if isinstance(value_range, str) and value_range.lower() == "image":
        return "image"
    try:
        low, high = map(float, () if isinstance(value_range, str) else value_range)
    except (TypeError, ValueError):
        low = high = math.nan
    if not (low < high and math.isfinite(high - low)):
        raise ValueError(
            f"the value range must be two numbers, low then high, or 'image', not {value_range!r}"
        )
    return low, high


def _check_channels(channels: Any) -> str | tuple[int, ...]:
    if isinstance(channels, str):
        return one_of("channels", channels.lower().replace("grey", "gray"), ("gray", "each"))
    numbers = (whole_number("a channel", k, 0, MAX_CHANNEL) for k in several("channels", channels))
    return tuple(dict.fromkeys(numbers))


def _check_sides(name: str, value: Any, highest: int) -> tuple[int, ...]:
    sides = tuple(whole_number(name, side, 1, highest) for side in several(name, value))
    if len(sides) > 2:
        raise ValueError(f"{name} must be one number or (rows, columns), not {value!r}")
    return sides


def _check_size(size: Any) -> int | tuple[int, ...] | None:
    if str(size) == "keep":
        return None
    sides = _check_sides("size", size, MAX_SIDE)
    return sides[0] if len(sides) == 1 else sides


def _check_tile(tile: Any) -> tuple[int, int]:
    sides = _check_sides("tile", tile, _core.MAX_PIXELS)
    return sides[0], sides[-1]


def _check_steps(preprocess: Any) -> tuple[str, ...]:
    steps: list[str] = []
    is_empty = preprocess is None or (isinstance(preprocess, list | tuple) and not preprocess)
    for step in () if is_empty else several("preprocess", preprocess):
        name = one_of("preprocessing step", step, ("paper", *STEPS))
        steps += STEPS if name == "paper" else [name]
    return tuple(steps)


class PixelOptions(TypedDict, total=False):
    """Those that a map takes too."""

    channels: Annotated[
        str | int | Sequence[int],
        Option(
            "Measure the grey image ('gray'), or give every channel ('each') or those with these"
            " numbers their own columns.",
            _check_channels,
            metavar="gray|each|N...",
            default="gray",
            numbers=math.inf,
        ),
    ]
    channel_axis: Annotated[
        int | None,
        Option(
            "The axis of an array that holds its channels.",
            lambda axis: whole_number("channel_axis", axis, -4, 3),
            metavar="N",
            numbers=1,
        ),
    ]
    value_range: Annotated[
        ValueRange,
        Option(
            "The values that stand for black and white, or 'image' for each image's extremes."
            " Others are clipped. By default it is 0 to 255 for 8 bits. Other types stay in their"
            " own units, with grey levels from each image's range.",
            check_range,
            metavar="LO HI|image",
            numbers=2,
            flag="range",
        ),
    ]


class ImageOptions(PixelOptions, total=False):
    """Those that leave one row for each image."""

    size: Annotated[
        Sides | None,
        Option(
            "Resize first: the shorter side to one number, or to exactly rows and columns. 'keep'"
            " never does.",
            _check_size,
            metavar="N|ROWSxCOLS",
            numbers=2,
        ),
    ]
    preprocess: Annotated[
        str | Sequence[str] | None,
        Option(
            "Steps from 'gaussian', 'median', 'clahe' and 'minmax'. 'paper' is all four.",
            _check_steps,
            metavar="STEPS",
            words=("paper", *STEPS),
        ),
    ]


class Options(ImageOptions, total=False):
    tile: Annotated[
        Sides | None,
        Option(
            "Give a row for each tile of this side, or of these rows and columns. Those at the"
            " right and bottom edges may be smaller.",
            _check_tile,
            metavar="N|ROWSxCOLS",
            numbers=2,
        ),
    ]


def declared(kind: type) -> dict[str, Option]:
    hints = get_type_hints(kind, include_extras=True)
    return {
        name: hint.__metadata__[0]._replace(is_for_maps=name in PixelOptions.__annotations__)
        for name, hint in hints.items()
    }


OPTIONS: Mapping[str, Option] = declared(Options)
DEFAULTS = {name: option.default for name, option in OPTIONS.items()}


def checked(given: Mapping[str, Any]) -> dict[str, Any]:
    """Every option, in one spelling. None stands for the default."""
    refuse_unknown(given, OPTIONS)
    options = DEFAULTS.copy()
    for name, value in given.items():
        if value is not None:
            options[name] = OPTIONS[name].check(value)
    return options


def refuse_unknown(given: Mapping[str, Any], known: Mapping[str, Option]) -> None:
    for name in given:
        if name not in known:
            raise OptionError(f"there is no option {name!r} here: choose from {', '.join(known)}")


def takes(kind: type) -> Callable[[Function], Function]:
    """Spell out a function's ``**options`` in its signature, and at that line of its docstring."""

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        options, types = declared(kind), get_type_hints(kind)
        keywords = [
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=each.default, annotation=types[name]
            )
            for name, each in options.items()
        ]
        function.__signature__ = signature.replace(parameters=own + keywords)  # type: ignore[attr-defined]
        entries = (
            f"{name}\n{textwrap.indent(textwrap.fill(option.meaning, 92), '    ')}"
            for name, option in options.items()
        )
        function.__doc__ = (inspect.getdoc(function) or "").replace("**options", "\n".join(entries))
        return function

    return decorate
