"""Names in a spreadsheet, and text that stays text in one. `sheets` reads them."""

import re
from collections.abc import Sequence
from pathlib import Path

TEXT_SUFFIXES = {".csv", ".tsv", ".txt"}
WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xls", ".ods"}

# A spreadsheet runs a cell that starts like a formula, unless it is just a signed number.
FORMULA = re.compile(r"'*(?![-+][\d.,]+\Z)[\s]*[-+=@]|'*[\t\r]")
PATH_LIKE = re.compile(r"(?=.{4}).*([^\d\s][/\\]\S.*|\.[a-zA-Z]\w{1,4})")


def is_spreadsheet(path: str | Path) -> bool:
    return Path(path).suffix.lower() in TEXT_SUFFIXES | WORKBOOK_SUFFIXES


def column_names(header: Sequence[str]) -> list[str]:
    """A distinct name for every column, whatever the header leaves blank or repeats."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        # pandas and R leave the first cell blank, over their row names.
        name = cell or ("index" if position == 1 and any(header) else f"column_{position}")
        names[f"{name}_{position}" if name in names else name] = None
    return list(names)


def name_words(name: str) -> list[str]:
    """
    >>> name_words("PatientID"), name_words("mask_path")
    (['patient', 'id'], ['mask', 'path'])
    """
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def is_named(pattern: re.Pattern[str], name: str) -> bool:
    """Whether `pattern` matches the name's words, joined by spaces."""
    words = name_words(name)
    return bool(words and pattern.fullmatch(" ".join(words)))


def escape(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run.

    >>> escape("=1+1.png"), escape("-3.5"), unescape(escape("'=x"))
    ("'=1+1.png", '-3.5', "'=x")
    """
    return "'" + text if FORMULA.match(text) else text


def unescape(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text
