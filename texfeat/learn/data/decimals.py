"""Which decimal mark a table has. It matters only for doubtful cells, such as 1.200."""

from collections.abc import Mapping

import numpy as np

from ...files.cells import Numbers, shown_mark
from .inputs import Columns, Dialect


def find_marks(about: Columns, columns: Mapping[str, Numbers], dialect: Dialect) -> dict[str, str]:
    """Each column's mark, from the table as a whole, or "" where nothing shows it."""
    usual = "." if dialect.separator == "," else shown_mark(columns.values())
    marks = {}
    for name, column in columns.items():
        marks[name] = dialect.decimal or shown_mark([column]) or usual
        if not marks[name] and (column.doubtful != "").any():
            if not _is_surely_decimal(column):
                raise _doubt(about, name, column)
            marks[name] = "."
    return marks


def marks_as_in_training(
    about: Columns,
    columns: Mapping[str, Numbers],
    dialect: Dialect,
    trained: Mapping[str, str],
    trained_separator: str | None,
) -> dict[str, str]:
    """Each column's mark in new data. Other rows can cause a refusal, but never another value."""
    marks = {}
    for name, column in columns.items():
        written = set(column.doubtful[column.doubtful != ""].tolist())
        marks[name] = dialect.decimal or ""
        if dialect.decimal or not written:
            continue
        shown = shown_mark([column]) or shown_mark(columns.values())
        stored = trained.get(name, "")
        if stored and dialect.separator == trained_separator:
            marks[name] = stored
            is_sure = shown in ("", stored) or not column.shown
        elif dialect.separator == ",":
            marks[name] = "."
            is_sure = "," not in column.shown
        else:  # Each mark is taken for a decimal one, if the file or the training agrees.
            is_sure = written == {shown or stored or "."} and bool(
                shown or _is_surely_decimal(column)
            )
        if not is_sure:
            raise _doubt(about, name, column)
    return marks


def _is_surely_decimal(column: Numbers) -> bool:
    """A point is the usual decimal mark, but 1.200 beside 950 is as likely to be 1200."""
    others = np.abs(column.values[column.doubtful == ""])
    has_hundreds = ((others >= 100) & (others < 1000)).any()
    return not (has_hundreds or column.shown or (column.doubtful == ",").any())


def _doubt(about: Columns, name: str, column: Numbers) -> ValueError:
    row = int(np.argmax(column.doubtful != ""))
    return ValueError(
        f"in the column {name!r}, the mark in {about[name][row]!r} (data row {row + 1}) could be"
        " for decimals or thousands: give the decimal mark with --decimal (decimal= in Python), or"
        " save the numbers with a decimal point and no thousands separator"
    )
