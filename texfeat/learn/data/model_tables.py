"""Reading a table as a model's training table was read."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from ...array_type import Array
from ...files.cells import Numbers, as_cells, read_numbers
from ...files.footers import rows_without_data
from ...files.sheets import NoSuchSheet
from ...files.spreadsheets import column_names
from .columns import Schema, column_named, feature_matrix, find_column, stray_cell
from .decimals import find_marks, marks_as_in_training
from .inputs import Columns, Dialect, Inputs, as_plain_table, read_source

# The training table's "columns", "target" and "classes", its "separator" and "sheet", and the
# "decimals" of its columns. Models of formats 1 and 2 have only the first two.
Layout: TypeAlias = dict[str, Any]


def read_as_in_training(
    source: Any,
    names: list[str],
    layout: Layout | None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> Inputs | None:
    """None for images. `names` are the model's features."""
    stored = layout or {}
    schema = _schema_of(names, stored.get("columns", names))
    known = [*schema, stored.get("target") or ""]
    dialect = Dialect(decimal, sheet or stored.get("sheet"), stored.get("separator"))
    features = schema if layout else ()
    try:
        inputs = read_source(source, known, dialect, features)
    except NoSuchSheet:
        inputs = read_source(source, known, dialect._replace(sheet=sheet), features)
    if not isinstance(inputs, Inputs):
        return None
    if inputs.table is not None:
        is_mixed = layout and inputs.about and not schema.keys() <= set(inputs.table.names)
        if not is_mixed or "columns" not in stored:
            return inputs
        inputs = as_plain_table(inputs)
    if "columns" in stored:
        inputs = replace(inputs, about=_named_as_in_training(inputs.about, stored))
    if any(column_named(inputs.about, name) is None for name in schema):
        return inputs
    return typed_as_in_training(inputs, schema, stored)


def typed_as_in_training(inputs: Inputs, schema: Schema, layout: Layout) -> Inputs:
    """With numbers in place of their text, and with the rows that can have no class marked."""
    places = {name: find_column(inputs.about, name, "a feature") for name in schema}
    about = {name: inputs.about[place] for name, place in places.items()}
    numbers = {name: read_numbers(as_cells(about[name])) for name in schema if not schema[name]}
    values = _values(about, numbers, inputs.dialect, layout)

    is_empty = np.isnan(feature_matrix(about, schema, values)[0]).all(1)
    unusable = dict.fromkeys(np.flatnonzero(is_empty).tolist(), "it has no features")
    for name, column in numbers.items():
        for row in np.flatnonzero(column.stray).tolist():
            unusable[row] = stray_cell(name, about[name], row)
    categories = {places[name]: kinds for name, kinds in schema.items() if kinds}
    if target := column_named(inputs.about, layout.get("target") or "?"):
        categories[target] = layout.get("classes", [])
    placed = {places[name]: column for name, column in numbers.items()}
    unusable |= rows_without_data(inputs.about, placed, categories)
    typed = {places[name]: column for name, column in values.items()}
    return replace(inputs, about={**inputs.about, **typed}, unusable=unusable)


def column_features(
    inputs: Inputs, schema: Schema, layout: Layout | None = None
) -> tuple[Array, dict[int, str]]:
    """The features in a table's columns, and a note for each row that needs one."""
    about = {name: inputs.about[find_column(inputs.about, name, "a feature")] for name in schema}
    numbers = {name: read_numbers(as_cells(about[name])) for name in schema if not schema[name]}
    values = _values(about, numbers, inputs.dialect, layout or {})
    features, notes = feature_matrix(about, schema, values)
    for name, column in numbers.items():
        for row in np.flatnonzero(column.stray).tolist():
            notes[row] = f"{stray_cell(name, about[name], row)}, which counts as missing"
    return features, notes | inputs.unusable


def _values(
    about: Columns, numbers: Mapping[str, Numbers], dialect: Dialect, layout: Layout
) -> dict[str, Array]:
    if "decimals" in layout:
        trained, separator = layout["decimals"], layout["separator"]
        marks = marks_as_in_training(about, numbers, dialect, trained, separator)
    else:
        marks = find_marks(about, numbers, dialect._replace(separator=None))
    return {name: column.under(marks[name]) for name, column in numbers.items()}


def _schema_of(names: list[str], columns: list[str]) -> Schema:
    """A category's feature is named COLUMN=CATEGORY."""
    present, categories = set(columns), dict[str, list[str]]()
    for name in names:
        ends = [k for k, letter in enumerate(f"{name}=") if letter == "=" and name[:k] in present]
        end = max(ends, default=len(name))
        categories.setdefault(name[:end], []).extend(filter(None, [name[end + 1 :]]))
    return {column: kinds or None for column, kinds in categories.items()}


def _named_as_in_training(columns: Columns, layout: Layout) -> Columns:
    """A table without a header has the training table's columns, with or without the target."""
    if list(columns) != column_names([""] * len(columns)):
        return columns
    names = layout["columns"]
    if len(columns) != len(names):
        names = [name for name in names if name != layout["target"]]
    if len(columns) != len(names):
        raise ValueError(
            f"this table has no header and {len(columns)} columns, and the model needs {len(names)}"
        )
    return dict(zip(names, columns.values(), strict=True))
