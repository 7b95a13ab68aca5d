"""The checked features and options of an extraction, and the columns that follow from them."""

import dataclasses
import functools
import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .. import _core
from ..array_type import Array
from ..errors import OptionError, checking_options, several
from ..families.base import ColourFamily, Family, TextureFamily
from ..families.catalogue import DEFAULT_FEATURES, family_from_options, stored_options
from ..families.choosing import CHANNEL_SUFFIX, Features, choose, column_names
from ..families.plans import Planned, plan_for
from ..images.picture import Reading
from ..images.prepare.planes import ObjectRange, Preparation
from .options import DEFAULTS, checked

MOST_REMEMBERED = 64
# The keys of stored settings that say what an extraction met, and not what it was told.
FOUND_KEYS = ("masks", "objects", "had_scale")


@dataclass(frozen=True)
class Settings:
    families: tuple[Family, ...]
    options: Mapping[str, Any]
    """Each of OPTIONS."""
    columns: tuple[str, ...] = ()
    """If only some channels of some columns were asked for, those."""
    object_range: ObjectRange = "objects"
    each_channel: bool = False
    """Whether every image must have exactly the channels that are measured."""
    window: tuple[int, int] | None = None
    """See `Preparation`. Learning chooses it, and stores it itself."""
    area: int | None = None
    """Likewise, the most pixels that are measured of each region."""
    applies_scale: bool = True
    """See `Reading`."""

    def __reduce__(self) -> tuple[Any, ...]:
        # The cached plan is native, and is built again where it is needed.
        return Settings, tuple(getattr(self, field.name) for field in dataclasses.fields(self))

    @functools.cached_property
    def tile(self) -> tuple[int, int] | None:
        tile: tuple[int, int] | None = self.options["tile"]
        return tile

    @property
    def channel_axis(self) -> int | None:
        return self.reading.channel_axis

    @functools.cached_property
    def reading(self) -> Reading:
        by_channel = self.options["channels"] != "gray"
        return Reading("image", self.options["channel_axis"], by_channel, self.applies_scale)

    @functools.cached_property
    def preparation(self) -> Preparation:
        """It takes the options for which it has a field."""
        fields = {field.name for field in dataclasses.fields(Preparation)}
        options = {name: value for name, value in self.options.items() if name in fields}
        return Preparation(**options, object_range=self.object_range, window=self.window)

    @functools.cached_property
    def texture_families(self) -> list[TextureFamily]:
        return [family for family in self.families if isinstance(family, TextureFamily)]

    @functools.cached_property
    def colour_families(self) -> list[ColourFamily]:
        return [family for family in self.families if isinstance(family, ColourFamily)]

    @functools.cached_property
    def names(self) -> list[str]:
        if self.columns:
            return list(self.columns)
        is_one_plane = self.preparation.suffixes == [""]
        return column_names(self.families) if is_one_plane else list(self._measured)

    @functools.cached_property
    def column_families(self) -> list[str]:
        return [self._measured[name] for name in self.names]

    @functools.cached_property
    def plan(self) -> _core.Plan:
        return self._planned.plan

    def in_order(self, measured: Array, axis: int = 1) -> Array:
        """From the plan's columns for each plane, and then the colour families', to `names`."""
        return measured if self._order is None else measured.take(self._order, axis)

    def check_objects(self, objects: object) -> None:
        if objects is not None and self.tile:
            raise OptionError("objects and tiles cannot be combined: a row is one or the other")

    def with_channel_count(self, count: int) -> "Settings":
        return dataclasses.replace(self, options={**self.options, "channels": tuple(range(count))})

    def to_dict(self) -> dict[str, Any]:
        """Plain data that JSON keeps as it is, and that `settings_from_dict` reads back."""
        stored: dict[str, Any] = pickle.loads(self._stored)  # The quickest way to a deep copy.
        return stored

    @functools.cached_property
    def _stored(self) -> bytes:
        stored = {k: list(v) if type(v) is tuple else v for k, v in self.options.items()}
        stored["preprocess"] = stored["preprocess"] or []
        stored["features"] = list(map(stored_options, self.families))
        stored["applies_scale"] = self.applies_scale
        if self.columns:
            stored["columns"] = list(self.columns)
        return pickle.dumps(stored)

    @functools.cached_property
    def _planned(self) -> Planned:
        return plan_for(self.texture_families)

    @functools.cached_property
    def _measured(self) -> dict[str, str]:
        """The name of each column that is computed, with its family."""

        def labelled(families: Sequence[Family], suffix: str) -> dict[str, str]:
            return {c.name + suffix: family.label for family in families for c in family.columns()}

        measured: dict[str, str] = {}
        for suffix in self.preparation.suffixes:
            measured |= labelled(self.texture_families, suffix)
        return measured | labelled(self.colour_families, "")

    @functools.cached_property
    def _order(self) -> list[int] | None:
        places, planes = self._planned.places, len(self.preparation.suffixes)
        columns = [plane * len(places) + place for plane in range(planes) for place in places]
        columns += range(len(columns), len(self._measured))
        column_of = dict(zip(self._measured, columns, strict=True))
        order = [column_of[name] for name in self.names]
        return None if order == list(range(len(columns))) else order


def settings_from_dict(stored: Mapping[str, Any], made: Sequence[Family] = ()) -> dict[str, Any]:
    """The arguments of `check_settings` that repeat a table's extraction, but for its regions.

    `made` stand in, in order, for the first families of their kind.
    """
    left = list(made)
    families = [
        left.pop(0) if left and left[0].key == each["family"] else family_from_options(each)
        for each in stored["features"]
    ]
    options = {name: value for name, value in stored.items() if name not in FOUND_KEYS}
    if not options.pop("applies_scale", False):  # Settings without it are from when none was.
        options["applies_scale"] = False
    if stored.get("objects"):  # Settings without the key are from when there was only this rule.
        options.setdefault("object_range", "image")
    return options | {"features": families}


def differences(first: Mapping[str, Any], second: Mapping[str, Any]) -> list[str]:
    """The keys in which two stored settings differ. An option that one lacks has its default."""
    first, second = {**DEFAULTS, **first}, {**DEFAULTS, **second}
    return [key for key in {**first, **second} if first.get(key) != second.get(key)]


_remembered: dict[object, Settings] = {}


def check_settings(
    features: Features = DEFAULT_FEATURES,
    *,
    columns: Sequence[str] = (),
    object_range: ObjectRange = "objects",
    applies_scale: bool = True,
    **given: Any,
) -> Settings:
    """`given` are of OPTIONS, and the other keywords are for stored settings."""
    with checking_options():
        listed = several("features", DEFAULT_FEATURES if features is None else features)
        options = checked(given)
        # So that a call on one small image does not pay for names and a plan.
        key = listed, tuple(options.values()), tuple(columns), object_range, applies_scale
        if (settings := _remembered.get(key)) is None:
            settings = _settings(listed, options, tuple(columns), object_range)
            settings = dataclasses.replace(settings, applies_scale=applies_scale)
            # A colour family can hold a network, which is large and whose files can change.
            if not settings.colour_families:
                if len(_remembered) >= MOST_REMEMBERED:
                    _remembered.clear()
                _remembered[key] = settings
        return settings


def _settings(
    features: Features, options: dict[str, Any], columns: tuple[str, ...], object_range: ObjectRange
) -> Settings:
    families, channel_columns = choose(features)
    column_names(families)
    if channel_columns:
        columns = tuple(str(name).strip().lower() for name in several("features", features))
        options = options | {"channels": _channels_in(channel_columns, options["channels"])}
    each_channel = options["channels"] == "each"
    settings = Settings(families, options, columns, object_range, each_channel)
    if columns and (len(set(columns)) < len(columns) or set(columns) - settings._measured.keys()):
        raise OptionError("if one feature names a channel, each must be one column of one channel")
    for name in ("preprocess", *(() if settings.tile else ["size"])):
        if options[name] and not settings.texture_families:
            raise OptionError(
                f"{name} applies to texture features only: a network takes the image as it is, at"
                " an input size given as in deep:resnet50:160"
            )
    return settings


def _channels_in(columns: Sequence[str], given: str | tuple[int, ...]) -> tuple[int, ...]:
    named = sorted({int(found[1]) for name in columns if (found := CHANNEL_SUFFIX.search(name))})
    if isinstance(given, tuple) and (others := set(named) - set(given)):
        raise OptionError(f"a column is of channel {others.pop()}, which is not among the channels")
    return tuple(named)
