"""Plain tables: finding the header, and turning columns into features."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from ..errors import import_extra
from ..images.files import has_image_suffix
from ..images.picture import Array
from ..spreadsheets import column_names, name_words, read_lines, unescape
from .cells import MISSING_NUMBER, decimal_marks, is_number, plain, read_numbers

Columns: TypeAlias = Mapping[str, Sequence[Any]]
# For each column that is used, its categories, or None if it holds numbers.
Schema: TypeAlias = dict[str, list[str] | None]

PERSON = "patient|subject|participant|person|donor|animal|mouse|individual|specimen|pat|subj"
SERIAL = "id|ids|no|nr|num|number|code|name|key"
# These match a name's words, joined by spaces.
PATIENT_NAME = re.compile(
    rf"({PERSON})s?|(.* )?({PERSON}|case|slide|lesion|group|study) ?({SERIAL})|pid|mrn"
)
IDENTIFIER_NAME = re.compile(
    r"(.* )?(id|uid|uuid|guid|identifier)|id .*|index|idx|row|no|nr|unnamed \d+|hash|source"
    rf"|(.* )?(name|filename|file|path)|(sample|record|row|image|object|serial) ?({SERIAL})"
)
MAX_CATEGORIES = 100


def is_patient_column(name: str) -> bool:
    return bool(PATIENT_NAME.fullmatch(" ".join(name_words(name))))


def find_column(names: Collection[str], wanted: str | int, purpose: str) -> str:
    """By name in any letter case, by number from 1, or "last"."""
    if wanted in names:
        return str(wanted)
    listed, text = list(names), plain(wanted)
    for name in listed:
        if plain(name) in (text, f"manifest_{text}"):
            return name
    if text in ("last", "-1") and listed:
        return listed[-1]
    if text.isdecimal() and 1 <= int(text) <= len(listed):
        return listed[int(text) - 1]
    shown = listed if len(listed) <= 20 else [*listed[:15], "...", *listed[-4:]]
    raise ValueError(f"there is no column {wanted!r} for {purpose}: choose from {', '.join(shown)}")


def read_columns(path: str, known_name: str | int | None = None) -> Columns:
    """A table's cells by column. Without a header they are named column_1, column_2 and so on."""
    if Path(path).suffix.lower() == ".parquet":
        parquet = import_extra("pyarrow.parquet", "parquet", "a Parquet table")
        return dict(parquet.ParquetFile(path).read().to_pydict())
    lines = read_lines(path)
    filled = [sum(bool(cell.strip()) for cell in line.cells) for line in lines]
    if len(lines) < 2:
        raise ValueError(f"{path} has no rows of data")
    usual = Counter(filled).most_common(1)[0][0]
    lines = lines[next(k for k, count in enumerate(filled) if count > usual / 2) :]
    width = Counter(len(line.cells) for line in lines).most_common(1)[0][0]
    width = max(width, len(lines[0].cells))
    for line in lines:
        if "".join(line.cells[width:]).strip():
            raise ValueError(f"{path}, row {line.number}: it has more cells than the others")
    rows = [[unescape(c.strip()) for c in [*line.cells, *[""] * width][:width]] for line in lines]
    header = rows[0] if _is_header(rows, known_name) else [""] * width
    body = [row for row in rows if row != header]
    columns = dict(zip(column_names(header), zip(*body, strict=True), strict=False))
    if header[0] == "" and any(header):  # Where pandas and R put their row names.
        columns = {"index" if k == 0 else name: v for k, (name, v) in enumerate(columns.items())}
    return columns


def _is_header(rows: list[list[str]], known_name: str | int | None) -> bool:
    first = [plain(cell) for cell in rows[0]]
    if isinstance(known_name, str) and not is_number(known_name) and plain(known_name) in first:
        return True
    if len(first) > 3 and first == [str(k) for k in range(len(first))]:
        return True
    for top, cells in zip(first, zip(*rows[1:1000], strict=True), strict=False):
        below = {plain(cell) for cell in cells} - MISSING_NUMBER
        is_word = top not in MISSING_NUMBER and top not in below and not is_number(top)
        # A word above numbers, or above a few categories that it is not one of.
        if below and is_word and (all(map(is_number, below)) or len(below) <= len(cells) / 10):
            return True
    return False


def infer_schema(columns: Columns) -> tuple[Schema, dict[str, str]]:
    """The columns that can be features, and why each of the others cannot."""
    schema: Schema = {}
    left_out = {}
    for position, (name, cells) in enumerate(columns.items()):
        texts = _texts(cells)
        present = [text for text in texts if text not in MISSING_NUMBER]
        distinct = set(present)
        numeric = 2 * sum(map(is_number, distinct)) > len(distinct)
        if is_patient_column(name) or IDENTIFIER_NAME.fullmatch(" ".join(name_words(name))):
            left_out[name] = "an identifier"
        elif not distinct:
            left_out[name] = "empty"
        elif numeric and _counts_rows(present, first_column=position == 0):
            left_out[name] = "a row number"
        elif numeric:
            schema[name] = None
        elif len(distinct) > min(MAX_CATEGORIES, len(texts) / 2) or has_image_suffix(present[0]):
            left_out[name] = "text that mostly differs from row to row"
        else:
            schema[name] = sorted(set(texts) - {""})
    return schema, left_out


def feature_matrix(columns: Columns, schema: Schema) -> tuple[Array, list[str]]:
    """Numbers as they are, and a 0 or 1 for each category. This learns nothing from the rows."""
    texts = {name: _texts(columns[find_column(columns, name, "a feature")]) for name in schema}
    proven = [decimal_marks(texts[name]) for name, kinds in schema.items() if kinds is None]
    marks = {mark for each in proven if len(each) == 1 for mark in each}
    table_mark = marks.pop() if len(marks) == 1 else None
    features = {}
    for name, categories in schema.items():
        if categories is None:
            features[name] = read_numbers(name, texts[name], table_mark)
            continue
        cells = np.array(texts[name], object)
        for category in categories:
            features[f"{name}={category}"] = np.where(cells == "", np.nan, cells == category)
    return np.column_stack(list(features.values())), list(features)


def _texts(cells: Sequence[Any]) -> list[str]:
    spelling = {cell: plain(cell) for cell in set(cells)}
    return [spelling.get(cell, "") for cell in cells]


def _counts_rows(texts: list[str], first_column: bool) -> bool:
    """Whole numbers that all differ, and that run without a gap or lead the table in order."""
    if len(texts) < 10 or len(set(texts)) < len(texts) or not all(map(str.isdecimal, texts)):
        return False
    numbers = list(map(int, texts))
    return max(numbers) - min(numbers) < len(numbers) or (
        first_column and numbers == sorted(numbers)
    )
