"""Taking the size of a region out of the features that are in proportion to it."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...array_type import Array
from ...families.base import ANGLES
from .inputs import Inputs
from .model_tables import column_features

# Every other feature is a mean, a share or a statistic of a normalised histogram.
GROWS_WITH_AREA = re.compile(r"glrlm_(gray_level|run_length)_nonuniformity(?!_normalized)(_.*)?")
PIXELS = "pixels"


def area_columns(names: Sequence[str]) -> list[int]:
    return [k for k, name in enumerate(names) if GROWS_WITH_AREA.fullmatch(name)]


def per_pixel(values: Array, inputs: Inputs) -> Array:
    """Non-uniformities over the most runs that their rows can have. NaN where that is unknown.

    A non-uniformity is at least 1 as extracted, and at most 1 after this, so one that has been
    normalised already is left as it is.
    """
    pixels = np.full((len(values), 1), np.nan)
    if PIXELS in inputs.about:
        pixels = column_features(inputs, {PIXELS: None})[0]
    most_runs = len(ANGLES) * np.where(pixels > 0, pixels, np.nan)
    return np.where(is_extracted(values), values / most_runs, values)


def is_extracted(values: Array) -> Array:
    """Which non-uniformities have not been normalised."""
    return values >= 1


def without_area(inputs: Inputs) -> Inputs:
    """The same rows, with every feature that grows with area normalised.

    Volumes stay as they are, since their size may count. So do runs that were merged over more
    directions than an image has: they would still look as extracted, and a model would not know
    to divide them.
    """
    if inputs.are_volumes:
        return inputs
    if (table := inputs.table) is None:
        names = [name for name in inputs.about if GROWS_WITH_AREA.fullmatch(name)]
        if not names:
            return inputs
        values = per_pixel(column_features(inputs, dict.fromkeys(names))[0], inputs)
        if (values > 1).any():
            return inputs
        return replace(inputs, about={**inputs.about, **dict(zip(names, values.T, strict=True))})
    if not (columns := area_columns(table.names)):
        return inputs
    values, notes = table.values.copy(), list(table.notes)
    values[:, columns] = per_pixel(values[:, columns], inputs)
    if (values[:, columns] > 1).any():
        return inputs
    if PIXELS not in inputs.about and is_extracted(table.values[:, columns]).any():
        notes.append(
            "GLRLM's non-uniformities were left out, as no row says how many pixels it has"
        )
    return replace(inputs, table=replace(table, values=values, notes=notes))
