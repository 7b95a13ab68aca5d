"""Which rows must share a fold. Testing on a relative of a training row inflates every score."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..array_type import Array
from ..folds import MIN_GROUPS_PER_CLASS, groups_per_class
from .cells import plain
from .columns import Columns, file_column, find_column, is_patient_column, is_serial_column
from .file_names import patient_prefixes

MAX_SHARE_UNGROUPED = 0.25


class Evidence(NamedTuple):
    keys: list[list[str]]
    description: str
    columns: Sequence[str] = ()


class Grouping(NamedTuple):
    numbers: Array
    description: str
    columns: Sequence[str]
    """Those that were used, and so cannot be features."""


def find_evidence(choice: Any, about: Columns, labels: Array, classes: list[str]) -> Evidence:
    """What the caller chose, or else what the columns and file names suggest."""
    column = file_column(about)
    files = [str(name) for name in about[column]] if column else None
    if choice is None:
        columns = [name for name, cells in about.items() if is_patient_column(name, cells)]
        if columns := columns or [name for name in about if _repeats_serials(name, about, labels)]:
            return _from_columns(about, columns)
        if files and (prefixes := patient_prefixes(files, labels, classes)):
            return Evidence([prefixes], f"the file name ({prefixes[0]!r} for {files[0]})")
        return Evidence([], "no sign of patients: pass groups if one can have several rows")
    if not isinstance(choice, str | int):
        return Evidence([[plain(cell) for cell in choice]], "the groups given")
    if plain(choice) == "none":
        return Evidence([], "no search for patients")
    try:
        return _from_columns(about, [find_column(about, choice, "the groups")])
    except ValueError:
        if not files or not isinstance(choice, str) or re.fullmatch(r"[\w -]*", choice):
            raise
    return Evidence([_matches(choice, files)], f"the pattern {choice!r} in the file name")


def make_groups(evidence: Evidence, about: Columns, copies: Sequence[Hashable]) -> Grouping:
    """Whatever the evidence, rows of one image, and rows with equal `copies`, go together."""
    keys, description = evidence.keys, evidence.description
    blank = sum(not any(cells) for cells in zip(*keys, strict=True))
    if blank > MAX_SHARE_UNGROUPED * len(copies):
        raise ValueError(
            f"{blank:,} of {len(copies):,} rows have no group in {description}: fill in every row,"
            " or set the groups to 'none'"
        )
    if blank:
        description += f", which is empty in {blank:,} rows"
    always = [
        copies,
        *(about[name] for name in (file_column(about), "hash") if name and name in about),
    ]
    numbers = _connect([*keys, *always], len(copies))
    if numbers.max() < _connect(keys, len(copies)).max():
        description += "; identical rows, and the rows of one image, stay together"
    return Grouping(numbers, description, evidence.columns)


def conflicting_copies(
    copies: Sequence[Hashable], sources: Sequence[Hashable], labels: Array
) -> list[list[int]]:
    """For each image that occurs under more than one label, the first row of each occurrence."""
    occurrences: dict[Hashable, dict[Hashable, int]] = defaultdict(dict)
    for row, (copy, source) in enumerate(zip(copies, sources, strict=True)):
        occurrences[copy].setdefault((source, labels[row]), row)
    rows = (list(found.values()) for found in occurrences.values())
    return [each for each in rows if len(set(labels[each])) > 1]


def _from_columns(about: Columns, columns: list[str]) -> Evidence:
    keys = [[plain(cell) for cell in about[name]] for name in columns]
    return Evidence(keys, f"the column {' and '.join(map(repr, columns))}", columns)


def _repeats_serials(name: str, about: Columns, labels: Array) -> bool:
    """An identifier that repeats marks rows of one thing, whatever the thing is."""
    if not is_serial_column(name):
        return False
    counts = groups_per_class(labels, np.array([plain(cell) for cell in about[name]]))
    return bool(counts.min() >= MIN_GROUPS_PER_CLASS and counts.sum() < len(labels))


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


def _connect(keys: Sequence[Sequence[Hashable]], count: int) -> Array:
    """Number the sets of rows that are linked through any key. An empty key links nothing."""
    links = [(0, 0)]
    for key in keys:
        first: dict[Hashable, int] = {}
        links += [(k, first.setdefault(v, k)) for k, v in enumerate(key) if v not in (None, "")]
    graph = coo_array((np.ones(len(links)), tuple(np.transpose(links))), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1])
