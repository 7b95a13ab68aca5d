"""Plain tables: finding the header, and turning columns into features."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from ..array_type import Array
from ..errors import import_extra
from ..images.files import has_image_suffix
from ..spreadsheets import Line, column_names, is_named, read_lines, unescape
from .cells import MISSING_NUMBER, decimal_marks, is_number, plain, read_numbers

Columns: TypeAlias = Mapping[str, Sequence[Any]]
# For each column that is used, its categories, or None if it holds numbers.
Schema: TypeAlias = dict[str, list[str] | None]

PERSON = "patient|subject|participant|person|donor|animal|mouse|individual|specimen|pat|subj"
SERIAL = "id|ids|uid|uuid|guid|identifier|no|nr|num|number|code|key"
# These match a name's words, joined by spaces.
PATIENT_NAME = re.compile(
    rf"({PERSON})s?|(.* )?({PERSON}|case|slide|lesion|group|study) ?({SERIAL}|name)"
    rf"|({PERSON}) label|pid|ptid|u?subjid|rid|mrn"
)
# With few values, these are a diagnosis or a treatment instead.
PERHAPS_PATIENT_NAME = re.compile("case|slide|lesion|group")
SERIAL_NAME = re.compile(
    rf"(.* )?(id|uid|uuid|guid|identifier)|id .*|accession.*"
    rf"|(sample|record|row|image|object|serial)( ?({SERIAL}))+"
)
OTHER_IDENTIFIER_NAME = re.compile(
    r"index|idx|row|no|nr|unnamed \d+|hash|source|(.* )?(name|filename|file|path)"
)
MANY_VALUES = 10
MAX_CATEGORIES = 100


def is_patient_column(name: str, cells: Sequence[Any]) -> bool:
    if is_named(PERHAPS_PATIENT_NAME, name):
        return len(set(map(plain, cells))) > MANY_VALUES
    return is_named(PATIENT_NAME, name)


def is_serial_column(name: str) -> bool:
    return is_named(SERIAL_NAME, name)


def is_identifier(name: str, cells: Sequence[Any]) -> bool:
    by_name = is_serial_column(name) or is_named(OTHER_IDENTIFIER_NAME, name)
    return by_name or is_patient_column(name, cells)


def file_column(columns: Columns) -> str | None:
    """The column that names each row's image."""
    if "source" in columns and "pixels" in columns:
        return "source"
    return next((n for n, cells in columns.items() if has_image_suffix(str(cells[0]))), None)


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
    if len(lines) < 2:
        raise ValueError(f"{path} has no rows of data")
    lines = _without_titles(lines, known_name)
    width = Counter(len(line.cells) for line in lines).most_common(1)[0][0]
    width = max(width, len(lines[0].cells))
    for line in lines:
        if "".join(line.cells[width:]).strip():
            raise ValueError(f"{path}, row {line.number}: it has more cells than the others")
    rows = [[unescape(c.strip()) for c in [*line.cells, *[""] * width][:width]] for line in lines]
    header = rows[0] if _is_header(rows, known_name) else [""] * width
    body = [row for row in rows if row != header]
    return dict(zip(column_names(header), zip(*body, strict=True), strict=False))


def _without_titles(lines: list[Line], known_name: str | int | None) -> list[Line]:
    filled = [sum(bool(cell.strip()) for cell in line.cells) for line in lines]
    usual = Counter(filled).most_common(1)[0][0]
    first = next(k for k, count in enumerate(filled) if count > usual / 2)
    # A title can be nearly as wide as a narrow table, but is then followed by the real header.
    rest = [line.cells for line in lines[first + 1 :]]
    if len(rest) > 1 and filled[first] < usual:
        all_words = not any(is_number(plain(cell)) for cell in lines[first].cells + rest[0])
        first += all_words and _is_header(rest, known_name)
    return lines[first:]


def _is_header(rows: list[list[str]], known_name: str | int | None) -> bool:
    first = [plain(cell) for cell in rows[0]]
    if isinstance(known_name, str) and not is_number(known_name) and plain(known_name) in first:
        return True
    if len(first) > 3 and first == [str(k) for k in range(len(first))]:
        return True
    for top, cells in zip(first, zip(*rows[1:1000], strict=False), strict=False):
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
    for name, cells in columns.items():
        texts = _texts(cells)
        present = [text for text in texts if text not in MISSING_NUMBER]
        distinct = set(present)
        numeric = 2 * sum(map(is_number, distinct)) > len(distinct)
        if is_identifier(name, cells):
            left_out[name] = "an identifier"
        elif not distinct:
            left_out[name] = "empty"
        elif numeric and _counts_rows(present):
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
        cells, known = np.array(texts[name], object), np.isin(texts[name], categories)
        for category in categories:
            features[f"{name}={category}"] = np.where(known, cells == category, np.nan)
    return np.column_stack(list(features.values())), list(features)


def unseen_categories(columns: Columns, schema: Schema) -> dict[int, str]:
    """A note for each row with a category that the schema lacks, and that counts as missing."""
    notes = {}
    for name, categories in schema.items():
        for row, text in enumerate(
            _texts(columns[find_column(columns, name, "a feature")]) if categories else ()
        ):
            if text and text not in (categories or ()):
                notes[row] = f"{name} {text!r} was not seen in training, and counts as missing"
    return notes


def _texts(cells: Sequence[Any]) -> list[str]:
    typed = [None if cell is None else str(cell) for cell in cells]
    spelling = {cell: plain(cell) for cell in set(typed)}
    return [spelling[cell] for cell in typed]


def _counts_rows(texts: list[str]) -> bool:
    """Whole numbers that all differ, and that run in order or without a gap."""
    if len(set(texts)) < max(MANY_VALUES, len(texts)) or not all(map(str.isdecimal, texts)):
        return False
    numbers = list(map(int, texts))
    return max(numbers) - min(numbers) < len(numbers) or numbers == sorted(numbers)
