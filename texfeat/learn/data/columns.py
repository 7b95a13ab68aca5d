"""Which of a table's columns are measurements, and the features that they give."""

import fnmatch
import itertools
import re
from collections.abc import Collection, Mapping, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from ...array_type import Array
from ...files.cells import MISSING_NUMBER, Numbers, as_cells, encode, plain, read_numbers
from ...files.spreadsheets import is_named
from ...images.formats.opening import has_image_suffix
from .inputs import Columns

# For each column that is used, its categories, or None if it holds numbers.
Schema: TypeAlias = dict[str, list[str] | None]

PERSON = "patient|subject|participant|person|donor|animal|mouse|individual|specimen|pat|subj"
SERIAL = "id|ids|uid|uuid|guid|identifier|no|nr|nbr|num|number|code|key"
# These match a name's words, joined by spaces.
SUBJECT_NAME = re.compile(
    rf"({PERSON})s?|(.* )?({PERSON}|case|slide|lesion|group|study) ?({SERIAL}|name)"
    rf"|({PERSON}) label|pid|ptid|u?subjid|rid|mrn"
)
# With few values, these are a diagnosis, a treatment or a site instead.
PERHAPS_SUBJECT_NAME = re.compile(rf"case|slide|lesion|group|id|sample( ?({SERIAL}))+")
IDENTIFIER_NAME = re.compile(
    rf"(.* )?(id|uid|uuid|guid|identifier)|id .*|accession.*"
    rf"|(record|row|image|object|serial)( ?({SERIAL}))+"
)
TEXT_IDENTIFIER_NAME = re.compile("hash|source|(.* )?(name|filename|file|path)")
# As pandas and R name the index that they saved or read back.
INDEX_NAME = re.compile(r"index|idx|unnamed( \d+)+|(index )?level \d+")
MANY_VALUES = 10
MAX_CATEGORIES = 100
# Whole numbers that would be expected to repeat this often, and never do, are not measured.
EXPECTED_REPEATS = 10


def find_column(names: Collection[str], wanted: str | int, purpose: str) -> str:
    """By name in any letter case, by number from 1, or "last"."""
    if (name := column_named(names, wanted)) is not None:
        return name
    listed, text = list(names), plain(wanted)
    if text in ("last", "-1") and listed:
        return listed[-1]
    if text.isdecimal() and 1 <= int(text) <= len(listed) and purpose != "a feature":
        return listed[int(text) - 1]
    shown = listed if len(listed) <= 20 else [*listed[:15], "...", *listed[-4:]]
    raise ValueError(f"there is no column {wanted!r} for {purpose}: choose from {', '.join(shown)}")


def column_named(names: Collection[str], wanted: object) -> str | None:
    if wanted in names:
        return str(wanted)
    spellings = plain(wanted), f"manifest_{plain(wanted)}"
    return next((name for name in names if plain(name) in spellings), None)


def match_columns(names: Collection[str], wanted: Sequence[str | int]) -> dict[str, bool]:
    """The columns that `wanted` lists, with True for those that it names and no * stands for."""
    found: dict[str, bool] = {}
    parts = ([each] if column_named(names, each) else str(each).split(",") for each in wanted)
    for each in itertools.chain.from_iterable(parts):
        matches = [name for name in names if fnmatch.fnmatchcase(plain(name), plain(each))]
        if "*" in str(each) and each not in names and matches:
            found = dict.fromkeys(matches, False) | found
        else:
            found[find_column(names, each, "the features")] = True
    return {name: found[name] for name in names if name in found}


def is_measured(cells: Sequence[object] | Array) -> bool:
    """Whether it holds fractions, which name nothing, whatever the column is called."""
    numbers = read_numbers(as_cells(cells))
    return numbers.is_numeric and bool((numbers.values[np.isfinite(numbers.values)] % 1).any())


def is_subject(name: str, cells: Sequence[object] | Array) -> bool:
    """Whether the column is plainly named as what each row was taken from."""
    if is_named(PERHAPS_SUBJECT_NAME, name):
        return not is_measured(cells) and len(encode(cells)[0]) > MANY_VALUES
    if not is_named(SUBJECT_NAME, name):
        return False
    return not is_measured(cells) or 2 * len(encode(cells)[0]) <= len(cells)


def is_identifier(name: str, cells: Sequence[object] | Array) -> bool:
    if is_named(TEXT_IDENTIFIER_NAME, name):
        return not read_numbers(as_cells(cells)).is_numeric
    if is_named(IDENTIFIER_NAME, name) or is_named(INDEX_NAME, name):
        return not is_measured(cells)
    return is_subject(name, cells)


def file_column(columns: Columns) -> str | None:
    """The column that names each row's image."""
    if "source" in columns and "pixels" in columns:
        return "source"
    return next((n for n, cells in columns.items() if has_image_suffix(str(cells[0]))), None)


def why_no_feature(name: str, cells: Array, numbers: Array | None) -> str | None:
    """`numbers` are the column's values, if it is numeric."""
    if is_identifier(name, cells):
        return "an identifier"
    if numbers is not None:
        if not np.isfinite(numbers).any():
            return "empty"
        return "a row number" if np.isfinite(numbers).all() and _counts_rows(numbers) else None
    kinds = [kind for kind in categories_of(cells) if kind not in MISSING_NUMBER]
    if len(kinds) > min(MAX_CATEGORIES, len(cells) / 2) or any(map(has_image_suffix, kinds)):
        return "text that mostly differs from row to row"
    return "always the same" if len(categories_of(cells)) < 2 else None


def categories_of(cells: Array) -> list[str]:
    return sorted(map(plain, encode(cells)[0]))


def feature_matrix(
    about: Columns, schema: Schema, numbers: Mapping[str, Array]
) -> tuple[Array, dict[int, str]]:
    """The `numbers`, and a 0 or 1 for each category. A row with a new category gets a note."""
    features, notes = [], {}
    for name, categories in schema.items():
        if categories is None:
            features.append(numbers[name])
            continue
        spelled, codes = encode(about[name])
        texts = [plain(each) for each in spelled]
        places = pd.Index(categories).get_indexer([*texts, ""])[codes]
        features += [np.where(places < 0, np.nan, places == k) for k in range(len(categories))]
        for row in np.flatnonzero((places < 0) & (codes >= 0)).tolist():
            text = texts[codes[row]]
            notes[row] = f"{name} {text!r} was not seen in training, and counts as missing"
    matrix = np.array(features, np.float64).T
    matrix[np.isinf(matrix)] = np.nan
    return np.ascontiguousarray(matrix), notes


def feature_origins(schema: Schema) -> dict[str, str]:
    """Each feature's name, and the column that it comes from."""
    return {
        feature: name
        for name, categories in schema.items()
        for feature in ([name] if categories is None else [f"{name}={c}" for c in categories])
    }


def stray_cell(name: str, cells: Sequence[object] | Array, row: int) -> str:
    return f"the column {name!r} holds numbers, but data row {row + 1} has {cells[row]!r}"


def numeric_columns(about: Columns) -> dict[str, Numbers]:
    read = {name: read_numbers(as_cells(cells)) for name, cells in about.items()}
    return {name: numbers for name, numbers in read.items() if numbers.is_numeric}


def _counts_rows(values: Array) -> bool:
    """Whole numbers that all differ, and that run in order or lie too close to differ by chance."""
    count = len(values)
    if count < MANY_VALUES or (values[:MANY_VALUES] % 1).any() or (values % 1).any():
        return False
    if len(pd.unique(values)) < count:
        return False
    span = np.ptp(values) + 1
    is_dense = span == count or count**2 / (2 * span) > EXPECTED_REPEATS
    return bool(is_dense or (np.diff(values) > 0).all())
