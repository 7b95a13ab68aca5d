"""Tables as people and spreadsheets save them, and text that stays text in a spreadsheet."""

import codecs
import csv
import datetime
import io
import itertools
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .errors import import_extra

TEXT_SUFFIXES = {".csv", ".tsv", ".txt"}
WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xls", ".ods"}
SEPARATORS = "\t;,|"
END = "end"

# A spreadsheet runs a cell that starts like a formula, unless it is just a signed number.
FORMULA = re.compile(r"'*(?![-+][\d.,]+\Z)[\s]*[-+=@]|'*[\t\r]")


class Line(NamedTuple):
    number: int
    cells: list[str]


def is_spreadsheet(path: str | Path) -> bool:
    return Path(path).suffix.lower() in TEXT_SUFFIXES | WORKBOOK_SUFFIXES


def read_lines(path: str | Path) -> list[Line]:
    """The rows that are not blank, as text, from a delimited file or a workbook's first sheet."""
    path = Path(path)
    rows = _workbook_rows(path) if path.suffix.lower() in WORKBOOK_SUFFIXES else _text_rows(path)
    return [Line(number, row) for number, row in enumerate(rows, 1) if "".join(row).strip()]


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


def _decode(content: bytes) -> str:
    """By the byte-order mark, or else as UTF-8 if it is valid, or else as Windows-1252."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return content.decode("cp1252")


def _text_rows(path: Path) -> list[list[str]]:
    try:
        text = _decode(path.read_bytes())
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not text: save it as CSV UTF-8") from error
    stream = io.StringIO(f"{text}\n{END}", newline="")

    def rows(separator: str, limit: int | None) -> list[list[str]]:
        stream.seek(0)
        reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
        return list(itertools.islice(reader, limit))

    def regularity(separator: str) -> tuple[int, int]:
        """How many rows it splits into the same number of cells, and that number."""
        widths = Counter(len(row) for row in rows(separator, 200) if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    try:
        found = rows(max(SEPARATORS, key=regularity), None)
    except csv.Error as error:
        raise ValueError(f"{path} is not a readable table: {error}") from error
    # A quote that is never closed makes one cell of the rest of the file.
    if found.pop() != [END]:
        raise ValueError(f"{path}, row {len(found) + 1}: a quotation mark is never closed")
    return found


def _workbook_rows(path: Path) -> list[list[str]]:
    calamine = import_extra("python_calamine", "excel", "reading a workbook")
    has_merges = path.suffix.lower() != ".ods"
    try:
        with calamine.CalamineWorkbook.from_path(path) as book:
            sheets = [
                book.get_sheet_by_name(each.name, load_merged_cells=has_merges)
                for each in book.sheets_metadata
                if each.visible == calamine.SheetVisibleEnum.Visible
            ]
            sheet = next((each for each in sheets if each.height), sheets[0])
            cells = sheet.to_python(skip_empty_area=False)
            merges = sheet.merged_cell_ranges if has_merges else None
    except calamine.CalamineError as error:
        raise ValueError(f"{path} is not a readable workbook: {error}") from error
    # A cell merged down several rows, as a patient's often is, holds for each of them.
    for (top, left), (bottom, _) in merges or ():
        for row in cells[top + 1 : bottom + 1]:
            row[left : left + 1] = cells[top][left : left + 1]
    return [[_cell_text(cell) for cell in row] for row in cells]


def _cell_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell)
