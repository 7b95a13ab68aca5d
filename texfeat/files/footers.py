"""Rows of a sheet that describe no case: totals, units and remarks."""

import re
from collections.abc import Collection, Mapping

import numpy as np

from ..array_type import Array
from .cells import Columns, Numbers, as_cells, encode, plain

_WORD = (
    r"((grand|sub)[- ]?)?(totals?|totale|sum|summe|(ins)?gesamt|mean|average|avg|median|std|sd"
    r"|stdev|standard deviation|minimum|maximum|count)"
)
TOTAL = re.compile(rf"{_WORD}:?")
# "Total (n=80)" and "Std. Dev.", but also the operation "Total knee". No sample's name, as "SD-12".
LIKELY_TOTAL = re.compile(rf"({_WORD}\.?( [^\W\d]+\.?)*|.+ total)( ?\(.*\))?:?")
# These are also people's and animals' names.
PERHAPS_TOTAL = re.compile(r"(min|max)[.:]?")
# Totals may have been rounded.
TOLERANCE = 1e-3
# Fewer rows could add up to the last one by chance.
MIN_ADDENDS = 3


def rows_without_data(
    about: Columns, numbers: Mapping[str, Numbers], categories: Mapping[str, Collection[str]]
) -> dict[int, str]:
    """Each such row, and what it is, judged by its own cells.

    A row with one of a column's `categories`, such as a class, is a case unless it plainly is not.
    """

    def is_known(name: str, row: int) -> bool:
        return plain(about[name][row]) in categories[name]

    def is_total(name: str, row: int) -> bool:
        word = plain(about[name][row])
        if name != next(each for each in about if plain(about[each][row])):
            return False
        if name in numbers or (TOTAL.fullmatch(word) and name not in categories):
            return True
        is_case = any(is_known(each, row) for each in categories)
        return not is_case and bool(categories or LIKELY_TOTAL.fullmatch(word))

    found: dict[int, str] = {}
    if numbers:
        has_text = np.any([column.stray for column in numbers.values()], axis=0)
        has_number = np.any([~np.isnan(column.values) for column in numbers.values()], axis=0)
        texts = np.flatnonzero(has_text & ~has_number).tolist()
        found = dict.fromkeys(texts, "it has text in place of numbers")
    for name, cells in about.items():
        if numbers[name].stray.any() if name in numbers else as_cells(cells).dtype == object:
            spelled, codes = encode(cells)
            words = enumerate(map(plain, spelled))
            marks = [k for k, w in words if LIKELY_TOTAL.fullmatch(w) or PERHAPS_TOTAL.fullmatch(w)]
            rows = np.flatnonzero(np.isin(codes, marks)).tolist()
            found |= {row: "it is a total" for row in rows if is_total(name, row)}
    return found


def ends_in_sums(numbers: Collection[Numbers]) -> bool:
    """Whether each number in the last row is the sum of those above it."""
    filled: list[Array] = [each.values for each in numbers if np.isfinite(each.values[-1:]).any()]
    telling = [column for column in filled if (np.abs(column[:-1]) > 0).sum() >= MIN_ADDENDS]
    sums = (np.isclose(np.nansum(column[:-1]), column[-1], TOLERANCE) for column in filled)
    return len(telling) >= np.clip(len(numbers), 1, 2) and all(sums)
