"""Rows of a sheet that describe no case: totals, units and remarks."""

import re
from collections.abc import Callable, Collection, Mapping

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
# Fewer rows could add up to another by chance.
MIN_ADDENDS = 3
# The bits of coincidence that make a row a sum. For the last row, each addend is one more.
SURPRISE = 12
FIRST_STRETCH = 256


def rows_without_data(
    about: Columns, numbers: Mapping[str, Numbers], categories: Mapping[str, Collection[str]]
) -> dict[int, str]:
    """Each such row, and what it is.

    A row with one of a column's `categories`, such as a class, is a case unless it plainly is not.
    """

    def is_case(row: int) -> bool:
        return any(plain(about[name][row]) in known for name, known in categories.items())

    def is_total(name: str, row: int) -> bool:
        word = plain(about[name][row])
        if name != next(each for each in about if plain(about[each][row])):
            return False
        if name in numbers or (TOTAL.fullmatch(word) and name not in categories):
            return True
        return not is_case(row) and bool(categories or LIKELY_TOTAL.fullmatch(word))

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
    sums = _rows_of_sums(numbers.values(), passed_over=list(found))
    return found | {row: "it holds the sums of other rows" for row in sums if not is_case(row)}


def _rows_of_sums(numbers: Collection[Numbers], passed_over: list[int]) -> set[int]:
    """Those in which each number is the sum of all the others, or of a run of those above it."""
    marks = ".," if any((column.doubtful != "").any() for column in numbers) else "."
    found: set[int] = set()
    for mark in marks if numbers else "":
        columns = [column.under(mark) for column in numbers]
        rows = np.delete(np.arange(len(columns[0])), passed_over)
        found |= _sums_in(columns, rows)
    return found


def _sums_in(columns: list[Array], rows: Array) -> set[int]:
    found: list[int] = []
    start, count = 0, len(rows)
    # Each subtotal sums the rows since the last. A stretch that doubles keeps the search linear.
    length = FIRST_STRETCH
    while start < count:
        if (row := _first_sum(columns, rows[start : start + length], np.nancumsum)) is not None:
            found.append(start + row)
            start, length = start + row + 1, FIRST_STRETCH
        elif start + length >= count:
            break
        else:
            length *= 2
    others = np.delete(rows, found)
    row = _first_sum(columns, others, np.nansum)
    return {*rows[found].tolist(), *([] if row is None else [int(others[row])])}


def _first_sum(columns: list[Array], among: Array, total: Callable[[Array], Array]) -> int | None:
    """The place `among` these rows of the first that is half of `total`, and not by chance."""
    is_sum = np.ones(len(among), bool)
    bits, addends = np.zeros((2, len(is_sum)))
    for values in (column[among] for column in columns):
        with np.errstate(all="ignore"):
            is_sum &= np.isnan(values) | np.isclose(total(values) - values, values, TOLERANCE)
            if not is_sum.any():
                return None
            counts = total(np.abs(values) > 0) - 1
            is_telling = (np.abs(values) > 0) & (counts >= MIN_ADDENDS)
            choices = np.where(values % 1 == 0, np.abs(values), np.inf).clip(1, 1 / TOLERANCE)
        bits += np.where(is_telling, np.log2(choices), 0)
        addends = np.maximum(addends, np.where(is_telling, counts, 0))
    is_last = np.arange(len(is_sum)) == len(is_sum) - 1
    rows = np.flatnonzero(is_sum & (bits + np.where(is_last, addends, 0) >= SURPRISE))
    return int(rows[0]) if len(rows) else None
