"""The options that decide an extraction's numbers, each declared once.

The keywords of the functions and the transformer, their documentation, the command's flags and the
stored settings all follow from the classes here.
"""

import inspect
import math
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence, Sized
from numbers import Real
from typing import Annotated, Any, NamedTuple, TypeAlias, TypedDict, TypeVar, get_type_hints

from .. import _core
from ..errors import OptionError, flag, one_of, several, whole_number
from ..families.bins import Bins
from ..images.channels import CHANNEL, name_key
from ..images.prepare.colour_spaces import SPACES
from ..images.prepare.planes import STEPS, ValueRange, ValueRanges

Function = TypeVar("Function", bound=Callable[..., Any])
Sides: TypeAlias = int | tuple[int, int]

CHANNEL_WORDS = ("gray", "each", *SPACES)
MAX_CHANNEL = 65_535
MAX_SIDE = math.isqrt(_core.MAX_PIXELS)
SHORTEST_MM = 1e-9


class Option(NamedTuple):
    meaning: str
    check: Callable[[Any], Any]
    """Gives a value other than the default in one spelling, or raises."""
    metavar: str
    """How the command's help shows a value."""
    default: Any = None
    numbers: float = 0
    """The most numbers that a value has."""
    together: int = 1
    """Its numbers come in sets of so many."""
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


def check_ranges(given: Any) -> ValueRanges:
    """Several can be pairs, or else their ends in a row."""
    parts = () if given is None else several("the value range", given)
    if all(isinstance(part, Real) for part in parts) and len(parts) > 2 and len(parts) % 2 == 0:
        parts = tuple(zip(parts[::2], parts[1::2], strict=True))
    if not parts or any(isinstance(part, str) or not isinstance(part, Sized) for part in parts):
        return check_range(given)
    pairs = tuple(pair for pair in map(check_range, parts) if isinstance(pair, tuple))
    return pairs[0] if len(pairs) == 1 else pairs


def _check_channels(channels: Any) -> str | tuple[int | str, ...]:
    word = channels.strip().lower().replace("grey", "gray") if isinstance(channels, str) else None
    if word in CHANNEL_WORDS:
        return str(word)
    listed = several("channels", channels)
    if not any(isinstance(each, str) for each in listed):
        return tuple(dict.fromkeys(whole_number("a channel", k, 0, MAX_CHANNEL) for k in listed))
    names: dict[str, str] = {}
    for name in (str(each).strip() for each in listed):
        if not name_key(name):
            raise ValueError(f"a channel's name must have a letter or a digit, unlike {name!r}")
        names.setdefault(name_key(name), name)
    return tuple(names.values())


def _check_pattern(pattern: Any) -> str | None:
    """It is stored as text, so the flags of a compiled one move into that."""
    if isinstance(pattern, re.Pattern):
        added = pattern.flags & ~re.compile(pattern.pattern).flags
        letters = "".join(letter for letter in "aimsx" if added & getattr(re, letter.upper()))
        pattern = f"(?{letters}){pattern.pattern}" if letters else pattern.pattern
    if not isinstance(pattern, str):
        raise TypeError(f"pattern must be a regular expression, not {pattern!r}")
    # CellProfiler's patterns often have a group with a capital, and other languages omit the P.
    pattern = re.sub(r"(?<!\\)\(\?<(?=\w)", "(?P<", pattern)
    pattern = re.sub(rf"\(\?P<(?i:{CHANNEL})>", f"(?P<{CHANNEL}>", pattern)
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(
            f"the pattern '{pattern}' is not a regular expression ({error}): write it as in"
            " '(?P<well>[A-P][0-9]+)_(?P<channel>DAPI|GFP)'"
        ) from None
    return pattern or None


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


def _number(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or math.isnan(value):
        raise TypeError(f"{name} must be a number, not {value!r}")
    return float(value)


def _positive(name: str, value: Any) -> float:
    if not 0 < (number := _number(name, value)) < math.inf:
        raise ValueError(f"{name} must be above 0, not {value!r}")
    return number


def _is_none(value: Any) -> bool:
    return str(value).lower() == "none"


def _check_lengths(name: str, value: Any, may_keep: bool) -> tuple[float | None, ...]:
    lengths = tuple(
        None if may_keep and (_is_none(each) or each == 0) else _positive(name, each)
        for each in several(name, value)
    )
    if len(lengths) > 3 or not any(lengths):
        raise ValueError(f"{name} must be one length, (z, y, x) or (y, x), not {value!r}")
    if not all(SHORTEST_MM <= each <= 1 / SHORTEST_MM for each in lengths if each):
        raise ValueError(f"{name} must be from {SHORTEST_MM:g} to {1 / SHORTEST_MM:g} mm")
    return lengths


def _check_include(include: Any) -> tuple[float | None, ...]:
    """An open end is None, since JSON has no infinity."""
    ends = [
        None if _is_none(end) else _number("include", end) for end in several("include", include)
    ]
    if len(ends) != 2 or (ends[0] is not None and ends[1] is not None and ends[0] > ends[1]):
        raise ValueError(f"include must be two values, low then high, not {include!r}")
    return tuple(None if end is None or math.isinf(end) else end for end in ends)


class PixelOptions(TypedDict, total=False):
    """Those that a map takes too."""

    channels: Annotated[
        str | int | Sequence[int | str],
        Option(
            "Measure the grey image ('gray'), or give their own columns to every channel ('each'),"
            " to those with these numbers or names, or to those of a colour space: 'lab', 'hsv',"
            " 'hed' or 'opponent'. Channels with a file each have their own columns anyway.",
            _check_channels,
            metavar="gray|each|N...|NAME,...|SPACE",
            default="gray",
            numbers=math.inf,
        ),
    ]
    channel_axis: Annotated[
        int | None,
        Option(
            "The axis of an array that holds its channels. With 0, a file's pages are channels"
            " too.",
            lambda axis: whole_number("channel_axis", axis, -4, 3),
            metavar="N",
            numbers=1,
        ),
    ]
    value_range: Annotated[
        ValueRanges | Sequence[tuple[float, float]],
        Option(
            "The values that stand for black and white, or 'image' for each image's extremes."
            " Others are clipped. By default it is 0 to 255 for 8 bits. Other types stay in their"
            " own units, with grey levels from each image's range. It can also be a pair for each"
            " channel, in the order of their columns.",
            check_ranges,
            metavar="LO HI...|image",
            numbers=math.inf,
            together=2,
            flag="range",
        ),
    ]
    pattern: Annotated[
        str | re.Pattern[str] | None,
        Option(
            "A regular expression to search file names for. Files without it are passed over, and"
            " its named groups become row fields. With a group 'channel', files whose other groups"
            " are equal are the channels of one image. Masks pair by those other groups.",
            _check_pattern,
            metavar="REGEX",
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
    max_side: Annotated[
        int | None,
        Option(
            "Scale down to this each image, masked region, object or tile whose shorter side is"
            " longer. With the features 'rich' it is 224, unless a size is given.",
            lambda side: whole_number("max_side", side, 1, MAX_SIDE),
            metavar="N",
            numbers=1,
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
    volumes: Annotated[
        bool,
        Option(
            "A DICOM series, a file's pages or a (z, y, x) array is one volume. NIfTI and NRRD"
            " always are.",
            lambda volumes: flag("volumes", volumes),
            metavar="",
            default=False,
        ),
    ]
    spacing: Annotated[
        float | Sequence[float] | None,
        Option(
            "The millimetres between voxels, as (z, y, x) or (y, x), where the input has none.",
            lambda spacing: _check_lengths("spacing", spacing, may_keep=False),
            metavar="Z Y X",
            numbers=3,
        ),
    ]
    resample: Annotated[
        float | Sequence[float | None] | None,
        Option(
            "Resample to this spacing in millimetres: one for all axes, or (z, y, x) with None or 0"
            " for an axis to keep.",
            lambda spacing: _check_lengths("resample", spacing, may_keep=True),
            metavar="MM|Z Y X",
            numbers=3,
            words=("none",),
        ),
    ]
    interpolation: Annotated[
        str,
        Option(
            "How values are resampled: 'linear', or by a 'cubic' spline. Masks are always linear.",
            lambda name: one_of("interpolation", name, ("linear", "cubic")),
            metavar="linear|cubic",
            default="linear",
        ),
    ]
    normalize: Annotated[
        float | None,
        Option(
            "Replace each value by its z-score over the whole image, times this, such as 100.",
            lambda scale: _positive("normalize", scale),
            metavar="SCALE",
            numbers=1,
        ),
    ]
    include: Annotated[
        tuple[float | None, float | None] | None,
        Option(
            "Leave values outside this range out of the region, but not out of its shape. An end"
            " that is None is open.",
            _check_include,
            metavar="LO HI",
            numbers=2,
            words=("none",),
        ),
    ]
    include_sigma: Annotated[
        float | None,
        Option(
            "Then leave out values beyond this many standard deviations from the region's mean.",
            lambda count: _positive("include_sigma", count),
            metavar="N",
            numbers=1,
        ),
    ]
    bin_count: Annotated[
        int | None,
        Option(
            "Make this many grey levels over each region's own range, in every family that has"
            " levels.",
            lambda count: Bins(count=count).count,
            metavar="N",
            numbers=1,
        ),
    ]
    bin_width: Annotated[
        float | None,
        Option(
            "Make grey levels of this width, in the image's units, in every family that has any.",
            lambda width: _positive("bin_width", width),
            metavar="WIDTH",
            numbers=1,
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
