"""Which decimal mark a table has. It matters only for doubtful cells, such as 1.200."""

from collections.abc import Mapping

import numpy as np

from ...files.cells import Numbers, shown_mark
from .inputs import Dialect


def find_marks(columns: Mapping[str, Numbers], dialect: Dialect) -> dict[str, str]:
    """Each column's mark, from the table as a whole, or "" where nothing shows it."""
    usual = "." if dialect.separator == "," else shown_mark(columns.values())
    marks = {}
    for name, column in columns.items():
        marks[name] = dialect.decimal or shown_mark([column]) or usual
        if not marks[name] and (column.doubtful != "").any():
            if not _is_surely_decimal(column):
                raise _doubt(name, column)
            marks[name] = "."
    return marks


def mark_as_in_training(
    name: str, column: Numbers, table_mark: str, dialect: Dialect, trained: Dialect
) -> str:
    """A column's mark in new data. Other rows can cause a refusal, but never another value."""
    written: set[str] = set(column.doubtful[column.doubtful != ""].tolist())
    if dialect.decimal or not written:
        return dialect.decimal or ""
    shown = shown_mark([column]) or table_mark
    if trained.decimal and dialect.separator == trained.separator:
        if shown in ("", trained.decimal) or not column.shown:
            return trained.decimal
    elif dialect.separator == ",":
        if "," not in column.shown:
            return "."
    elif written == {shown or trained.decimal or "."} and (shown or _is_surely_decimal(column)):
        return written.pop()
    raise _doubt(name, column)


def _is_surely_decimal(column: Numbers) -> bool:
    """A point is the usual decimal mark, but 1.200 beside 950 is as likely to be 1200."""
    others = np.abs(column.values[column.doubtful == ""])
    has_hundreds = ((others >= 100) & (others < 1000)).any()
    return not (has_hundreds or column.shown or (column.doubtful == ",").any())


def _doubt(name: str, column: Numbers) -> ValueError:
    row = int(np.argmax(column.doubtful != ""))
    return ValueError(
        f"in the column {name!r}, the mark in {column.cells[row]!r} (data row {row + 1}) could be"
        " for decimals or thousands: give the decimal mark with --decimal (decimal= in Python), or"
        " save the numbers with a decimal point and no thousands separator"
    )
