"""The checked options of an extraction: all that decides its numbers."""

import dataclasses
import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from .. import _core
from ..array_type import Array
from ..errors import one_of, several, whole_number
from ..families import (
    DEFAULT_FEATURES,
    ColourFamily,
    Family,
    Features,
    TextureFamily,
    column_names,
    family_from_options,
    names_a_network,
    resolve_families,
)
from ..families.plans import Planned, plan_for
from ..images.picture import Reading
from ..images.prepare.planes import STEPS, Preparation, ValueRange

MAX_CHANNEL = 65_535
MAX_SIDE = math.isqrt(_core.MAX_PIXELS)


@dataclass(frozen=True)
class Settings:
    families: tuple[Family, ...]
    preparation: Preparation
    tile: tuple[int, int] | None
    channel_axis: int | None
    each_channel: bool
    """Whether every image must have exactly the channels that are measured."""

    def __reduce__(self) -> tuple[Any, ...]:
        # The cached plan is native, and is built again where it is needed.
        return Settings, tuple(getattr(self, field.name) for field in dataclasses.fields(self))

    @functools.cached_property
    def texture_families(self) -> list[TextureFamily]:
        return [family for family in self.families if isinstance(family, TextureFamily)]

    @functools.cached_property
    def colour_families(self) -> list[ColourFamily]:
        return [family for family in self.families if isinstance(family, ColourFamily)]

    @functools.cached_property
    def names(self) -> list[str]:
        if self.preparation.channels is None:
            return column_names(self.families)
        return self._names_as_measured()

    @functools.cached_property
    def plan(self) -> _core.Plan:
        return self._planned.plan

    def in_order(self, measured: Array, axis: int = 1) -> Array:
        """From the plan's columns for each channel, and then the colour families', to `names`."""
        return measured if self._order is None else measured.take(self._order, axis)

    @functools.cached_property
    def _planned(self) -> Planned:
        return plan_for(self.texture_families)

    @functools.cached_property
    def _order(self) -> list[int] | None:
        places, measured = self._planned.places, self._names_as_measured()
        planes = len(self.preparation.channels or [0])
        columns = [k * len(places) + place for k in range(planes) for place in places]
        column_of = dict(
            zip(measured, [*columns, *range(len(columns), len(measured))], strict=True)
        )
        order = [column_of[name] for name in self.names]
        return None if order == list(range(len(measured))) else order

    @functools.cached_property
    def reading(self) -> Reading:
        by_channel = self.each_channel or self.preparation.channels is not None
        return Reading("image", self.channel_axis, by_channel)

    def check_objects(self, objects: object) -> None:
        if objects is not None and self.tile:
            raise ValueError("objects and tiles cannot be combined: a row is one or the other")

    def with_channel_count(self, count: int) -> "Settings":
        preparation = dataclasses.replace(self.preparation, channels=tuple(range(count)))
        return dataclasses.replace(self, preparation=preparation)

    def to_dict(self) -> dict[str, Any]:
        """Plain data that JSON keeps as it is, and that `settings_from_dict` reads back."""

        def plain(options: dict[str, Any]) -> dict[str, Any]:
            return {k: list(v) if isinstance(v, tuple) else v for k, v in options.items()}

        prepared = {k: v for k, v in vars(self.preparation).items() if k != "object_range"}
        return plain(prepared) | {
            "channels": list(self.preparation.channels or ()) or "gray",
            "channel_axis": self.channel_axis,
            "tile": self.tile and list(self.tile),
            "features": [{"family": f.key, **plain(f.options())} for f in self.families],
        }

    def _names_as_measured(self) -> list[str]:
        names, channels = column_names(self.texture_families), self.preparation.channels
        if channels is not None:
            names = [f"{name}_c{k}" for k in channels for name in names]
        return names + column_names(self.colour_families)


def settings_from_dict(stored: dict[str, Any], made: Sequence[Family] = ()) -> dict[str, Any]:
    """The arguments of `check_settings` that repeat a table's extraction, but for its regions.

    `made` stand in, in order, for the first families of their kind.
    """
    left = list(made)
    families = [
        left.pop(0) if left and left[0].key == each["family"] else family_from_options(**each)
        for each in stored["features"]
    ]
    options = {name: value for name, value in stored.items() if name not in ("masks", "objects")}
    if stored.get("objects"):  # Settings without the key are from when there was only this rule.
        options.setdefault("object_range", "image")
    return options | {"features": families}


def check_settings(
    features: Features = DEFAULT_FEATURES,
    *,
    tile: Any = None,
    channels: Any = "gray",
    channel_axis: Any = None,
    value_range: Any = None,
    size: Any = None,
    preprocess: Any = None,
    object_range: Literal["objects", "image"] = "objects",
) -> Settings:
    by_name = None
    if isinstance(channels, str):
        by_name = one_of("channels", channels.replace("grey", "gray"), ("gray", "each"))
    if tile is not None:
        tile = _sides("tile", tile, _core.MAX_PIXELS)
    features = several("features", features)
    preparation = Preparation(
        channels=None if by_name else _channel_numbers(channels),
        value_range=check_range(value_range),
        size=None if size is None or str(size) == "keep" else _sides("size", size, MAX_SIDE),
        preprocess=_steps(preprocess),
        object_range=object_range,
    )
    return (_remembered_settings if _is_cacheable(features) else _settings)(
        features,
        preparation,
        (tile, tile) if isinstance(tile, int) else tile,
        None if channel_axis is None else whole_number("channel_axis", channel_axis, -4, 3),
        by_name == "each",
    )


def _settings(
    features: Features,
    preparation: Preparation,
    tile: tuple[int, int] | None,
    channel_axis: int | None,
    each_channel: bool,
) -> Settings:
    size, preprocess = preparation.size, preparation.preprocess
    families = resolve_families(features)
    column_names(families)
    settings = Settings(families, preparation, tile, channel_axis, each_channel)
    if not settings.texture_families and (preprocess or (size and not tile)):
        raise ValueError(
            f"{'preprocess' if preprocess else 'size'} applies to texture features only: a network"
            " takes the image as it is, at an input size given as in deep:resnet50:160"
        )
    return settings


# So that a call on one small image does not pay for names and a plan.
_remembered_settings = functools.lru_cache(maxsize=64)(_settings)


def _is_cacheable(features: tuple[Any, ...]) -> bool:
    """A network is too large to hold on to, and its files can change."""
    return features is DEFAULT_FEATURES or not any(
        names_a_network(each) or isinstance(each, ColourFamily) for each in features
    )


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


def _channel_numbers(channels: Any) -> tuple[int, ...]:
    numbers = (whole_number("a channel", k, 0, MAX_CHANNEL) for k in several("channels", channels))
    return tuple(dict.fromkeys(numbers))


def _sides(name: str, value: Any, highest: int) -> int | tuple[int, int]:
    sides = [whole_number(name, side, 1, highest) for side in several(name, value)]
    if len(sides) > 2:
        raise ValueError(f"{name} must be one number or (rows, columns), not {value!r}")
    return sides[0] if len(sides) == 1 else (sides[0], sides[1])


def _steps(preprocess: Any) -> tuple[str, ...]:
    if preprocess is None or (isinstance(preprocess, list | tuple) and not preprocess):
        return ()
    steps: list[str] = []
    for step in several("preprocess", preprocess):
        name = one_of("preprocessing step", step, ("paper", *STEPS))
        steps += STEPS if name == "paper" else [name]
    return tuple(steps)
