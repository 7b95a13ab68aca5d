"""Labelled rows, ready for folds: features, classes and groups."""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import xxhash

from ..images.picture import Array
from ..images.sources import Source
from ..rows import FIELDS, Row
from ..table import FeatureTable
from .cells import encode, plain
from .columns import Columns, Schema, feature_matrix, find_column, infer_schema
from .grouping import SPLIT_FOLDERS, choose_groups, conflicting_copies
from .inputs import Inputs, failed_rows, own_fields

TARGET_NAMES = ("label", "class", "target", "diagnosis", "category")
ROW_KEYS = ("source", "page", "object", "tile_row", "tile_col")


@dataclass
class Dataset:
    features: Array
    names: list[str]
    labels: Array
    """Positions in `classes`."""
    classes: list[str]
    groups: Array
    grouping: str
    rows: list[Row]
    """What names each row: its source and part, or its number in a plain table."""
    settings: dict[str, Any] | None = None
    """How the features were extracted, if that is known."""
    schema: Schema | None = None
    sizes: Array | None = None
    """The height and width of each row's image."""
    sources: dict[str | int, Source] = field(default_factory=dict)
    conflicts: list[list[int]] = field(default_factory=list)
    failures: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def build_dataset(inputs: Inputs, target: Any, groups: Any) -> Dataset:
    table, usable = inputs.table, ~failed_rows(inputs)
    notes = list(table.notes) if table else []
    if not usable.any():
        first = f": {table.failures[0]['reason']}" if table and table.failures else ""
        raise ValueError(f"there is no row with features to learn from{first}")
    if not usable.all():
        notes.append(f"{(~usable).sum():,} of {len(usable):,} rows failed, and were left out")

    def used(cells: Any) -> list[Any]:
        if len(cells := list(cells)) != len(usable):
            raise ValueError(f"there are {len(cells):,} labels or groups for {len(usable):,} rows")
        return list(itertools.compress(cells, usable))

    cells, target_column = _label_cells(inputs, target)
    about = {name: used(column) for name, column in inputs.about.items() if name != target_column}
    rows = used(row_names(inputs))
    classes, labels = _classes(used(cells), rows, target_column)
    if groups is not None and not isinstance(groups, str | int):
        groups = used(groups)
    copies = _image_digests(table.values[usable], rows) if table and "source" in about else None
    grouping = choose_groups(groups, about, labels, classes, copies)

    schema = None
    if table is not None:
        features, names = table.values[usable], table.names
    else:
        skipped = own_fields(about) | {grouping.column}
        schema, left_out = infer_schema({n: c for n, c in about.items() if n not in skipped})
        notes += [
            f"the column {name!r} is not a feature: it is {why}" for name, why in left_out.items()
        ]
        if not schema:
            raise ValueError("the table has no column that can be a feature")
        features, names = feature_matrix(about, schema)

    has_sizes = table is not None and None not in about.get("height", [None])
    return Dataset(
        features=np.where(np.isinf(features), np.nan, features),
        names=names,
        labels=labels,
        classes=classes,
        groups=grouping.numbers,
        grouping=grouping.description,
        rows=rows,
        settings=(table.settings or None) if table else None,
        schema=schema,
        sizes=np.column_stack([about["height"], about["width"]]) if has_sizes else None,
        sources=inputs.sources,
        conflicts=conflicting_copies(copies, about["source"], labels) if copies else [],
        failures=table.failures if table else [],
        notes=notes,
    )


def row_names(inputs: Inputs) -> list[Row]:
    table: FeatureTable | None = inputs.table
    if table is None or "source" not in inputs.about:
        return [{"row": k + 1} for k in range(len(failed_rows(inputs)))]
    return [{key: row[key] for key in ROW_KEYS if key in row} for row in table.rows]


def _label_cells(inputs: Inputs, target: Any) -> tuple[Sequence[Any], str | None]:
    about = inputs.about
    if target is not None and not isinstance(target, str | int):
        return target, None
    if target is None:
        named = [name for name in about if plain(name) in TARGET_NAMES]
        if len(named) == 1:
            target = named[0]
        elif not named and inputs.table is not None and (folders := _class_folders(about)):
            return folders, None
        else:
            others = [name for name in about if inputs.table is None or name not in FIELDS]
            raise ValueError(
                "say which column holds the classes with --target (target= in Python), from: "
                + ", ".join(others[:30] + others[30:][-1:])
                if others
                else "there are no labels: put the images in a folder per class, list them in a"
                " manifest with a label column, or pass target= a label for each"
            )
    column = find_column(about, target, "the target")
    return about[column], column


def _class_folders(about: Columns) -> list[str | None] | None:
    """Each file's first folder that tells it from the others, past any train or test folder."""
    paths = [str(source).replace("\\", "/").split("/")[:-1] for source in about.get("source", [])]
    paths = [[f for f in folders if f.lower() not in SPLIT_FOLDERS] for folders in paths]
    for depth in range(max(map(len, paths), default=0)):
        level = [folders[depth] if depth < len(folders) else None for folders in paths]
        if len(set(level)) > 1 or depth == max(map(len, paths)) - 1:
            return level
    return None


def _classes(cells: list[Any], rows: list[Row], column: str | None) -> tuple[list[str], Array]:
    classes, labels = encode(cells)
    if len(missing := np.flatnonzero(labels < 0)):
        first = rows[missing[0]]
        where = f"in the column {column!r}" if column else "(such as a class folder)"
        raise ValueError(
            f"{len(missing):,} of {len(rows):,} rows have no label {where}, starting with"
            f" {first.get('source', f'data row {missing[0] + 1}')}: label them, or take them out"
        )
    if len(classes) < 2:
        raise ValueError(f"there is only one class, {classes[0]!r}: at least two are needed")
    return classes, labels


def _image_digests(values: Array, rows: list[Row]) -> list[Hashable]:
    """A digest of all the features of each row's image, the same for a copy in any format."""
    digests: dict[Hashable, Any] = defaultdict(xxhash.xxh3_64)
    seen = set()
    for row, features in zip(rows, values, strict=True):
        if (key := tuple(row.values())) not in seen:
            seen.add(key)
            digests[row["source"]].update(features.tobytes())
    return [digests[row["source"]].intdigest() for row in rows]
