"""Labelled rows, ready for folds: features, classes and groups."""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import xxhash

from ..array_type import Array
from ..families import block_of
from ..images.sources import Source
from ..rows import FIELDS, Row
from ..spreadsheets import name_words
from ..table import FeatureTable
from .cells import encode, is_number, plain
from .columns import (
    MANY_VALUES,
    Columns,
    Schema,
    feature_matrix,
    find_column,
    infer_schema,
    is_identifier,
)
from .file_names import class_folders
from .grouping import conflicting_copies, find_evidence, make_groups
from .inputs import Inputs, failed_rows, own_fields
from .recipe import COLUMNS, OTHER

TARGET_NAMES = ("label", "class", "target", "diagnosis", "category")
# With fewer features, different images can agree on them all by chance.
TELLING_FEATURES = 7
ROW_KEYS = ("source", "page", "object", "tile_row", "tile_col")


@dataclass
class Dataset:
    features: Array
    names: list[str]
    blocks: Array
    """For each column, the texture family or the network that it came from."""
    labels: Array
    """Positions in `classes`."""
    classes: list[str]
    groups: Array
    grouping: str
    rows: list[Row]
    """What names each row: its source and part, or its number in a plain table."""
    target: str | None = None
    """The column that held the classes, if one did."""
    settings: dict[str, Any] | None = None
    """How the features were extracted, if that is known."""
    schema: Schema | None = None
    layout: dict[str, Any] | None = None
    """A plain table's columns in order, and which was the target."""
    sizes: Array | None = None
    """The height and width of each row's image."""
    pixel_hashes: Sequence[str] = ()
    sources: dict[str | int, Source] = field(default_factory=dict)
    conflicts: list[list[int]] = field(default_factory=list)
    failures: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def build_dataset(inputs: Inputs, target: Any, groups: Any, with_columns: bool) -> Dataset:
    """`with_columns` adds the other columns of a manifest to the features of its images."""
    table, usable = inputs.table, ~failed_rows(inputs)
    notes = list(table.notes) if table else []
    if not usable.any():
        first = f": {table.failures[0]['reason']}" if table and table.failures else ""
        raise ValueError(f"there is no row with features to learn from{first}")
    if not usable.all():
        notes.append(f"{(~usable).sum():,} of {len(usable):,} rows failed, and were left out")

    def used(cells: Any) -> list[Any]:
        cells = np.ravel(cells) if getattr(cells, "ndim", 1) == 2 else cells
        if len(cells := list(cells)) != len(usable):
            raise ValueError(f"there are {len(cells):,} labels or groups for {len(usable):,} rows")
        return list(itertools.compress(cells, usable))

    cells, target_column = _label_cells(inputs, target)
    about = {name: used(column) for name, column in inputs.about.items() if name != target_column}
    rows = used(row_names(inputs))
    classes, labels = _classes(used(cells), rows, target_column)
    left_out = {
        getattr(given, "name", None): "given as the target or the groups"
        for given in (target, groups)
    }
    if groups is not None and not isinstance(groups, str | int):
        groups = used(groups)
    evidence = find_evidence(groups, about, labels, classes)

    skipped = {*(own_fields(about) if table is None else FIELDS), *evidence.columns}
    others = {name: cells for name, cells in about.items() if name not in skipped}
    if with_columns and not (table and others):
        raise ValueError(
            "stacking needs a manifest that lists the images, with columns beside the label"
        )
    schema = None
    if table is None:
        _leave_out_targets(others, left_out, labels, classes, target_column, notes)
        schema = _choose_features(others, left_out, notes)
        features, names = feature_matrix(about, schema)
    else:
        features, names = table.values[usable], table.names
    blocks = blocks_of(names)
    of_images = table is not None and "source" in about
    hashes = about.get("pixel_hash", []) if of_images else []
    copies = _image_digests(features, hashes, rows) if of_images else _row_digests(features)
    grouping = make_groups(evidence, about, copies)
    if with_columns:
        _leave_out_targets(others, left_out, labels, classes, target_column, notes)
        schema = _manifest_features(inputs.about, others, left_out, grouping.numbers, notes)
        extra, extra_names = feature_matrix(about, schema)
        features, names = np.hstack([features, extra]), names + extra_names
        blocks = np.append(blocks, [COLUMNS] * len(extra_names))
        notes.append(f"stacking uses the manifest's {', '.join(map(repr, schema))}")

    has_sizes = table is not None and None not in about.get("height", [None])
    return Dataset(
        features=np.where(np.isinf(features), np.nan, features),
        names=names,
        blocks=blocks,
        labels=labels,
        classes=classes,
        groups=grouping.numbers,
        grouping=grouping.description,
        rows=rows,
        target=target_column,
        settings=(table.settings or None) if table else None,
        schema=schema,
        layout=None if table else {"columns": list(inputs.about), "target": target_column},
        sizes=np.column_stack([about["height"], about["width"]]) if has_sizes else None,
        pixel_hashes=hashes,
        sources=inputs.sources,
        conflicts=conflicting_copies(copies, about["source"], labels) if of_images else [],
        failures=table.failures if table else [],
        notes=notes,
    )


def blocks_of(names: Sequence[str]) -> Array:
    return np.array([block_of(name) or OTHER for name in names])


def row_names(inputs: Inputs) -> list[Row]:
    table: FeatureTable | None = inputs.table
    if table is None or "source" not in inputs.about:
        naming = {n: c for n, c in inputs.about.items() if is_identifier(n, c) and n != "row"}
        count = len(failed_rows(inputs))
        return [{"row": k + 1} | {n: c[k] for n, c in naming.items()} for k in range(count)]
    return [{key: row[key] for key in ROW_KEYS if key in row} for row in table.rows]


def _label_cells(inputs: Inputs, target: Any) -> tuple[Sequence[Any], str | None]:
    about = inputs.about
    if target is not None and not isinstance(target, str | int):
        return target, None
    if target is None:
        named = [name for name in about if plain(name) in TARGET_NAMES]
        if len(named) == 1:
            target = named[0]
        elif (
            not named
            and inputs.table is not None
            and (folders := class_folders([*map(str, about.get("source", []))]))
        ):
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
    # A manifest's columns are numbered without those that extraction added.
    listed = [
        name
        for name in about
        if inputs.table is None or name not in FIELDS or name in ("source", target)
    ]
    column = find_column(listed, target, "the target")
    return about[column], column


def _leave_out_targets(
    columns: Columns,
    left_out: dict[Any, str],
    labels: Array,
    classes: list[str],
    target: str | None,
    notes: list[str],
) -> None:
    for name, cells in columns.items():
        values, codes = encode(cells)
        if len(values) != len(classes) or len(set(zip(codes, labels, strict=True))) != len(classes):
            continue
        named_alike = set(name_words(name)) & {*TARGET_NAMES, *name_words(target or "")}
        if named_alike or list(map(plain, values)) == list(map(plain, classes)):
            left_out[name] = "the target again"
        else:
            notes.append(f"the column {name!r} alone gives the class: is it the target again?")


def _manifest_features(
    about: Columns, others: Columns, left_out: dict[Any, str], groups: Array, notes: list[str]
) -> Schema:
    """Judged on the manifest's own rows, as tiles and failures would hide a counter or a name."""
    firsts = np.sort(np.unique([*map(str, about["source"])], return_index=True)[1])
    for name, cells in others.items():
        texts = {text for text in map(plain, cells) if not is_number(text)}
        if len(texts) > max(MANY_VALUES, (groups.max() + 1) / 2):
            left_out.setdefault(name, "text that mostly differs from group to group")
    columns = {name: [about[name][k] for k in firsts] for name in others}
    return _choose_features(columns, left_out, notes)


def _choose_features(columns: Columns, left_out: dict[Any, str], notes: list[str]) -> Schema:
    left_out = {name: why for name, why in left_out.items() if name in columns}
    schema, unusable = infer_schema({n: c for n, c in columns.items() if n not in left_out})
    notes += [
        f"the column {n!r} is not a feature: it is {why}"
        for n, why in (left_out | unusable).items()
    ]
    if not schema:
        raise ValueError(
            "the table has no column that can be a feature: are its cells separated by commas,"
            " semicolons or tabs?"
        )
    return schema


def _classes(cells: list[Any], rows: list[Row], column: str | None) -> tuple[list[str], Array]:
    classes, labels = encode(cells)
    if len(missing := np.flatnonzero(labels < 0)):
        first = rows[missing[0]]
        where = f"in the column {column!r}" if column else "(such as a class folder)"
        raise ValueError(
            f"{len(missing):,} of {len(rows):,} rows have no label {where}, starting with"
            f" {first.get('source', f'data row {missing[0] + 1}')}:"
            " label them (NA and ? count as missing), or take them out"
        )
    if len(classes) > max(MANY_VALUES, len(labels) / 2):
        raise ValueError(
            f"the target has {len(classes):,} values in {len(labels):,} rows, so they are not"
            " classes: texfeat classifies, and does not regress"
        )
    return classes, labels


def _image_digests(values: Array, pixel_hashes: Sequence[str], rows: list[Row]) -> list[Hashable]:
    """A digest of the pixels or features of each row's image, the same for a copy in any format."""
    if values.shape[1] < TELLING_FEATURES:
        return [row["source"] for row in rows]
    digests: dict[Hashable, Any] = defaultdict(xxhash.xxh3_64)
    seen = set()
    contents = map(str.encode, pixel_hashes) if pixel_hashes else map(np.ndarray.tobytes, values)
    for row, content in zip(rows, contents, strict=True):
        if (key := tuple(row.values())) not in seen:
            seen.add(key)
            digests[row["source"]].update(content)
    return [digests[row["source"]].intdigest() for row in rows]


def _row_digests(features: Array) -> list[Hashable]:
    """Equal rows of measurements are copies. Equal rows of a few graded answers are just chance."""
    distinct, numbers = np.unique(np.nan_to_num(features), axis=0, return_inverse=True)
    finest = max(len(np.unique(column)) for column in distinct.T)
    is_measured = finest > MANY_VALUES and 2 * finest > len(distinct)
    return list(numbers.ravel().tolist() if is_measured else range(len(features)))
