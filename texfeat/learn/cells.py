"""What the text in a table's cells means: a number, a category, or nothing."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

from ..array_type import Array

MISSING = {"", "?", "na", "n/a", "nan", "null", "#n/a", "<na>", "nat"}
# These are missing among numbers, but can be a category: "None" is often a finding.
MISSING_NUMBER = MISSING | {"none", "-", ".", "unknown", "missing", "inf", "-inf", "#div/0!"}

GENOTYPE = re.compile(r"([a-z])\1", re.IGNORECASE)  # AA, Aa and aa are three things.
_NUMBER = r"[-+]?(\d+|[1-9]\d{{0,2}}([{0} ']\d{{3}})+|(?=[{1}]\d))([{1}]\d*)?(e[-+]?\d+)?%?"
# By the decimal mark.
NOTATIONS = {".": re.compile(_NUMBER.format(",", ".")), ",": re.compile(_NUMBER.format(".", ","))}


def plain(cell: object) -> str:
    """One spelling for text that differs only in letter case, spacing, or a final .0."""
    if GENOTYPE.fullmatch(str(cell)):
        return str(cell)
    text = " ".join(unicodedata.normalize("NFKC", str(cell)).casefold().split()).replace("−", "-")
    return "" if cell is None or text in MISSING else re.sub(r"^(-?\d+)[.,]0\Z", r"\1", text)


def is_number(text: str) -> bool:
    return any(notation.fullmatch(text) for notation in NOTATIONS.values())


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The marks under which all the numbers among `texts` can be read."""
    numbers = [text for text in set(texts) if is_number(text)]
    return {mark for mark, notation in NOTATIONS.items() if all(map(notation.fullmatch, numbers))}


def read_numbers(name: str, texts: Sequence[str], table_mark: str | None) -> Array:
    """`table_mark` is the decimal mark that the other columns show, if they do."""
    distinct = set(texts) - MISSING_NUMBER
    if stray := sorted(text for text in distinct if not is_number(text)):
        raise ValueError(
            f"the column {name!r} holds numbers, but data row {texts.index(stray[0]) + 1} has"
            f" {stray[0]!r}: correct it, or leave it empty"
        )
    marks = decimal_marks(distinct)
    # A point is the usual decimal mark, but 1.200 beside 950 is as likely to be 1200.
    has_hundreds = any(text.isdecimal() and len(text) == 3 for text in distinct)
    unsure = sorted(t for t in distinct if "," in t or ("." in t and (has_hundreds or not marks)))
    if not marks or (len(marks) > 1 and unsure and not table_mark):
        raise ValueError(
            f"in the column {name!r}, the mark in {unsure[0]!r} could be for decimals or"
            " thousands: save the numbers with a decimal point and no thousands separator"
        )
    mark = marks.pop() if len(marks) == 1 else table_mark or "."
    digits = str.maketrans({mark: ".", "," if mark == "." else ".": "", " ": "", "'": "", "%": ""})
    values = {text: float(text.translate(digits)) for text in distinct}
    return np.array([values.get(text, math.nan) for text in texts])


def encode(cells: Sequence[object]) -> tuple[list[str], Array]:
    """The distinct values in order, as first spelled, and each cell's number (-1 if empty)."""
    texts = [plain(cell) for cell in cells]
    spelled = {text: str(cell).strip() for text, cell in zip(texts[::-1], cells[::-1], strict=True)}
    spelled.pop("", None)
    ordered = sorted(spelled, key=lambda t: (0, int(t), "") if t.isdecimal() else (1, 0, t))
    codes = {text: code for code, text in enumerate(ordered)}
    return [spelled[text] for text in ordered], np.array([codes.get(t, -1) for t in texts], int)
