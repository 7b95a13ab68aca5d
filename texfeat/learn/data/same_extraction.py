"""Whether a table's features are those that a model would have measured itself."""

import math
from typing import Any

from ...families import DEEP
from ...tables.table import FeatureTable
from .image_sizes import USUAL_SIDE, Sizing
from .pixel_types import PIXEL_TYPES, fixed_range, refusal, scales_of

INSTEAD = "give it the images instead"
CHECKED_APART = ("features", "channel_axis", "size", "value_range")
# What learning adds to the settings of an extraction.
STUDY_KEYS = (USUAL_SIDE, PIXEL_TYPES)


def extraction_of(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key not in STUDY_KEYS}


def check_regions(wanted: dict[str, Any], given: dict[str, Any]) -> None:
    for key in ("masks", "objects"):
        if bool(given.get(key)) != bool(wanted[key]):
            raise ValueError(
                f"this model was trained {'with' if wanted[key] else 'without'} {key}:"
                " use it likewise"
            )


def check_table(wanted: dict[str, Any], table: FeatureTable) -> None:
    given = table.settings
    if not _weights(wanted) <= _weights(given):
        raise ValueError(f"the table was not extracted with this model's networks: {INSTEAD}")
    if not given:
        raise ValueError(f"the table's extraction settings are unknown: {INSTEAD}")
    check_regions(wanted, given)
    _check_scale(wanted, given["value_range"], table.pixel_types)
    # Settings name the source of an object's range only where it was the objects themselves.
    needed = {"object_range": None} | extraction_of(wanted)
    for key, value in needed.items():
        if key not in CHECKED_APART and given.get(key) != value:
            raise _differing(key, given.get(key), value)
    _check_sizes(Sizing(wanted["size"], wanted.get(USUAL_SIDE)), table)


def _check_scale(wanted: dict[str, Any], given_range: Any, types: list[str]) -> None:
    trained, wanted_range = wanted.get(PIXEL_TYPES, []), wanted["value_range"]
    is_other_type = bool(trained and types and not scales_of(types) <= scales_of(trained))
    if given_range == wanted_range:
        if is_other_type and wanted_range is None:
            raise ValueError(refusal(types, trained, wanted_range))
        return
    # Two ranges bring two types to one scale. For one type, they must be the same.
    ranges = fixed_range(wanted_range, trained), fixed_range(given_range, types)
    if None in ranges or not (is_other_type or ranges[0] == ranges[1]):
        raise _differing("value_range", given_range, wanted_range)


def _check_sizes(sizing: Sizing, table: FeatureTable) -> None:
    size = table.settings.get("size")
    measured = [row for row in table.rows if row.get("pixels")]
    sides: set[int | None] = {
        min(row["height"], row["width"]) for row in measured if "height" in row
    }
    # An array's row has only its area, which tells a size that is far off, unless masks took part.
    is_told_by_area = sizing.usual_side and not size and not table.settings["masks"]
    areas = {row["pixels"] for row in measured if "height" not in row}
    sides |= {math.isqrt(area) if is_told_by_area else None for area in areas}
    for side in sides:
        needed = sizing.size_for(side)
        # Scaling an image to the size that it has changes nothing.
        if (size or side) == (needed or side):
            continue
        if size is None and side and sizing.usual_side:
            raise ValueError(
                f"the table has an image about {side} pixels across, and the model was trained"
                f" at about {sizing.usual_side}: {INSTEAD}"
            )
        raise _differing("size", size, needed)


def _differing(key: str, given: Any, wanted: Any) -> ValueError:
    return ValueError(
        f"the table was extracted with {key} {given}, and the model needs {wanted}: {INSTEAD}"
    )


def _weights(settings: dict[str, Any]) -> set[str]:
    return {each["weights"] for each in settings.get("features", []) if each["family"] == DEEP}
