"""Choosing a training table's features. Only measurements become features."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...array_type import Array
from ...files.cells import Numbers, as_cells, encode, plain
from ...files.footers import TOTAL, rows_without_data
from ...files.spreadsheets import name_words
from ...tables.rows import FIELDS
from .columns import (
    MANY_VALUES,
    MAX_CATEGORIES,
    Schema,
    categories_of,
    feature_matrix,
    match_columns,
    numeric_columns,
    stray_cell,
    why_no_feature,
)
from .decimals import find_marks
from .inputs import OWN_COLUMN, Inputs
from .labels import TARGET_NAMES, Labels

NAMES_SHOWN = 8


class Measurements(NamedTuple):
    features: Array
    """For all the rows, with NaN in those that describe no case."""
    schema: Schema
    decimals: dict[str, str]
    asked_for: set[str]
    """The columns that the caller named."""
    notes: list[str]


def measure_columns(
    inputs: Inputs,
    labels: Labels,
    taken: Sequence[object],
    wanted: Sequence[str | int] | None,
) -> Measurements:
    """The features of a plain table or a manifest. `taken` columns have another use."""
    is_extracted = inputs.table is not None or {"source", "pixels"} <= inputs.about.keys()
    fields = FIELDS if is_extracted and wanted is None else ()
    about = {name: as_cells(cells) for name, cells in inputs.about.items()}
    free = [name for name in about if name not in (labels.column, labels.split_column, *taken)]
    chosen, notes = dict.fromkeys([name for name in free if name not in fields], False), []
    if wanted is not None:
        chosen = match_columns(about, wanted)
        if clash := [name for name, is_named in chosen.items() if is_named and name not in free]:
            raise ValueError(f"the column {clash[0]!r} is the target or the groups, not a feature")
        chosen = {name: is_named for name, is_named in chosen.items() if name in free}
    elif own := [name for name in chosen if OWN_COLUMN.fullmatch(plain(name))]:
        if others := [name for name in chosen if name not in own]:
            shown = ", ".join(others[:NAMES_SHOWN]) + ", ..." * (len(others) > NAMES_SHOWN)
            notes.append(f"only texfeat's columns are features, not {shown}: see --columns")
        chosen = dict.fromkeys(own, True)

    numbers = numeric_columns({name: about[name] for name in chosen})
    is_data = _describes_a_case(about, numbers, labels) if inputs.table is None else None
    # Judged on a manifest's own rows, as tiles would hide a counter or a name.
    judged = is_data if is_data is not None else ~pd.Series(about["source"]).duplicated().to_numpy()
    if not judged.any():
        raise ValueError("there is no row with features to learn from")
    classes = encode(labels.cells[judged])
    schema: Schema = {}
    for name, is_named in chosen.items():
        cells = about[name][judged]
        values = numbers[name].values[judged] if name in numbers else None
        why = "a saved index" if name in inputs.indices else why_no_feature(name, cells, values)
        if why is None and _gives_the_class(cells, values, classes[1]):
            words = {*TARGET_NAMES, *name_words(labels.column or "")}
            is_same = categories_of(cells) == sorted(map(plain, classes[0]))
            why = "the target again" if is_same or words & set(name_words(name)) else None
            if why is None:
                notes.append(f"the column {name!r} alone gives the class: is it the target again?")
        if why and not is_named:
            notes.append(f"the column {name!r} is not a feature: it is {why}")
            continue
        schema[name] = None if name in numbers else categories_of(cells)
        if len(schema[name] or ()) > MAX_CATEGORIES:
            raise ValueError(f"the column {name!r} has over {MAX_CATEGORIES} categories")
    if not schema:
        raise ValueError(
            "the table has no column that can be a feature: are its cells separated by commas,"
            " semicolons or tabs?"
        )

    numbers = {name: numbers[name] for name in schema if name in numbers}
    for name, column in numbers.items():
        if len(rows := np.flatnonzero(column.stray & judged)):
            fault = stray_cell(name, about[name], rows[0])
            raise ValueError(f"{fault}: correct it, or leave it empty")
    decimals = find_marks(about, numbers, inputs.dialect)
    typed = {name: column.under(decimals[name]) for name, column in numbers.items()}
    features = feature_matrix(about, schema, typed)[0]
    if is_data is not None:
        features[~is_data] = np.nan
    asked_for = {name for name in schema if chosen[name]}
    return Measurements(features, schema, decimals, asked_for, notes)


def _describes_a_case(
    about: dict[str, Array], numbers: dict[str, Numbers], labels: Labels
) -> Array:
    """False for a total or a units row. Text in a row with a class is a fault, and stays."""
    categories = {}
    for name in about.keys() - numbers.keys():
        counts = pd.Series(about[name]).value_counts()
        if len(counts) <= max(MANY_VALUES, len(labels.cells) / MANY_VALUES):
            categories[name] = {plain(value) for value in counts.index[counts > 1]}
    codes = encode(labels.cells)[1]
    has_class = (codes >= 0) & pd.Series(codes).duplicated(keep=False).to_numpy()
    is_data = np.ones(len(codes), bool)
    for row, kind in rows_without_data(about, numbers, categories).items():
        is_data[row] = has_class[row] and kind != TOTAL
    return is_data


def _gives_the_class(cells: Array, numbers: Array | None, labels: Array) -> bool:
    """Whether its values and the classes pair off one to one."""
    count = labels.max() + 1
    if count < 2 or (numbers is not None and len(pd.unique(numbers[:1000])) > count):
        return False
    values, codes = encode(cells)
    return bool(len(values) == count == len(pd.unique(codes * (count + 1) + labels)))
