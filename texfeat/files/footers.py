"""Rows of a sheet that describe no case: totals, units and remarks."""

import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from ..array_type import Array
from .cells import Numbers, encode, plain

SUMMARY = re.compile(
    r"((grand|sub)[- ]?)?(totals?|totale|sum|summe|gesamt|mean|average|avg|median|std?|sd|stdev"
    r"|min|max|count):?|.+ total"
)
TOTAL = "it is a total"
# Totals may have been rounded.
TOLERANCE = 1e-3
# Fewer rows could add up to the last one by chance.
MIN_ADDENDS = 3


def rows_without_data(
    about: Mapping[str, Sequence[object] | Array],
    numbers: Mapping[str, Numbers],
    categories: Mapping[str, Collection[str]],
) -> dict[int, str]:
    """Each such row, and what it is. A word among its column's `categories` marks no total."""
    found: dict[int, str] = {}
    if numbers:
        has_text = np.any([column.stray for column in numbers.values()], axis=0)
        has_number = np.any([~np.isnan(column.values) for column in numbers.values()], axis=0)
        texts = np.flatnonzero(has_text & ~has_number).tolist()
        found = dict.fromkeys(texts, "it has text in place of numbers")
    for name, cells in about.items():
        if (name in numbers and not numbers[name].stray.any()) or np.asarray(cells).dtype != object:
            continue
        spelled, codes = encode(cells)
        words = [plain(each) for each in spelled]
        marks = [SUMMARY.fullmatch(w) and w not in categories.get(name, ()) for w in words]
        for row in np.flatnonzero(np.isin(codes, np.flatnonzero([*map(bool, marks)]))).tolist():
            if name == next(each for each in about if plain(about[each][row])):
                found[row] = TOTAL
    if numbers and _ends_in_sums([column.values for column in numbers.values()]):
        found[len(has_text) - 1] = TOTAL
    return found


def _ends_in_sums(columns: list[Array]) -> bool:
    """Whether each number in the last row is the sum of those above it."""
    filled = [column for column in columns if np.isfinite(column[-1])]
    telling = [column for column in filled if (np.abs(column[:-1]) > 0).sum() >= MIN_ADDENDS]
    sums = (np.isclose(np.nansum(column[:-1]), column[-1], TOLERANCE) for column in filled)
    return len(telling) >= min(2, len(columns)) and all(sums)
