"""Which rows must share a fold. Testing on a relative of a training row inflates every score."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..images.picture import Array
from .cells import encode, plain
from .columns import Columns, find_column, is_patient_column
from .folds import groups_per_class

MIN_GROUPS_PER_CLASS = 3
# A prefix that gives this many is preferred to a shorter one that gives fewer.
AMPLE_GROUPS_PER_CLASS = 5
SPLIT_FOLDERS = {"train", "training", "test", "testing", "val", "valid", "validation"}


class Grouping(NamedTuple):
    numbers: Array
    description: str
    column: str | None = None


def choose_groups(
    choice: Any,
    about: Columns,
    labels: Array,
    classes: list[str],
    copies: Sequence[Hashable] | None,
) -> Grouping:
    """`about` has what is known of the rows. Rows with equal `copies` show identical images."""
    files = [str(name) for name in about["source"]] if "source" in about else None
    keys, description, column = _evidence(choice, about, files, labels, classes)
    # These hold whatever the choice: a source's pages, objects or tiles, and identical files.
    always = [about[name] for name in ("source", "hash") if name in about]
    always = [key for key in [*always, *([copies] if copies else [])] if _is_per_image(key, labels)]
    numbers = _connect([*keys, *always], len(labels))
    if always and numbers.max() < _connect(keys, len(labels)).max():
        joined = "identical images and the rows of one image"
        description = f"{description}, joined by {joined}" if keys else f"{joined}; {description}"
    return Grouping(numbers, description, column)


def _is_per_image(key: Sequence[Any], labels: Array) -> bool:
    """A plain table's "source" may name a hospital, rather than an image."""
    distinct = set(key) - {None, ""}
    return len(distinct) >= MIN_GROUPS_PER_CLASS or any("." in str(each) for each in distinct)


def _evidence(
    choice: Any, about: Columns, files: list[str] | None, labels: Array, classes: list[str]
) -> tuple[list[Sequence[Any]], str, str | None]:
    if choice is None:
        if columns := [name for name in about if is_patient_column(name)]:
            keys = [[plain(cell) for cell in about[name]] for name in columns]
            return list(keys), f"the column {' and '.join(map(repr, columns))}", None
        if files and (prefixes := _file_prefixes(files, labels, classes)):
            return [prefixes], f"the start of the file name ({prefixes[0]!r} for {files[0]})", None
        return [], "no sign of patients was found, so pass groups if one has several rows", None
    if not isinstance(choice, str | int):
        if len(choice := list(choice)) != len(labels):
            raise ValueError(f"there are {len(choice)} groups for {len(labels)} rows")
        return [[plain(cell) for cell in choice]], "the groups given", None
    if plain(choice) == "none":
        return [], "patients were not looked for", None
    try:
        column = find_column(about, choice, "the groups")
    except ValueError as error:
        if not files or not isinstance(choice, str) or re.fullmatch(r"[\w -]*", choice):
            raise error from None
        return [_matches(choice, files)], f"the pattern {choice!r} in the file name", None
    return [[plain(cell) for cell in about[column]]], f"the column {column!r}", column


def _matches(pattern: str, files: list[str]) -> list[str]:
    """The pattern's first group, or its whole match, in the file name or else in the path."""
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise ValueError(f"groups {pattern!r} is not a column or a pattern: {error}") from error
    found = []
    for file in files:
        match = compiled.search(file.rpartition("/")[2]) or compiled.search(file)
        if not match:
            raise ValueError(f"the groups pattern {pattern!r} does not match {file}")
        found.append(match[min(1, compiled.groups)])
    return found


def _file_prefixes(files: list[str], labels: Array, classes: list[str]) -> list[str] | None:
    """The shortest start of the path that parts every class into enough groups, with repeats."""
    passed_over = SPLIT_FOLDERS | {plain(name) for name in classes}
    tokens = []
    for file in files:
        *folders, name = file.replace("\\", "/").casefold().split("/")
        parts = [f for f in folders if plain(f) not in passed_over] + [
            name.rpartition(".")[0] or name
        ]
        tokens.append(re.findall(r"[^-_./\s()]+", "/".join(parts)))
    files_per_class = groups_per_class(labels, encode(files)[1])
    for enough in (AMPLE_GROUPS_PER_CLASS, MIN_GROUPS_PER_CLASS):
        for length in range(1, max(map(len, tokens)) + 1):
            prefixes = ["_".join(each[:length]) for each in tokens]
            counts = groups_per_class(labels, np.array(prefixes))
            if counts.min() >= enough and counts.sum() < files_per_class.sum():
                return prefixes
    return None


def _connect(keys: Sequence[Sequence[Hashable]], count: int) -> Array:
    """Number the sets of rows that are linked through any key. An empty key links nothing."""
    links = [(0, 0)]
    for key in keys:
        first: dict[Hashable, int] = {}
        links += [(k, first.setdefault(v, k)) for k, v in enumerate(key) if v not in (None, "")]
    graph = coo_array((np.ones(len(links)), tuple(np.transpose(links))), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1])


def conflicting_copies(
    copies: Sequence[Hashable], sources: Sequence[Hashable], labels: Array
) -> list[list[int]]:
    """For each image that occurs under more than one label, the first row of each occurrence."""
    occurrences: dict[Hashable, dict[Hashable, int]] = defaultdict(dict)
    for row, (copy, source) in enumerate(zip(copies, sources, strict=True)):
        occurrences[copy].setdefault((source, labels[row]), row)
    rows = (list(found.values()) for found in occurrences.values())
    return [each for each in rows if len(set(labels[each])) > 1]
