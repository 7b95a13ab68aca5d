"""Which rows must share a fold. Testing on a relative of a training row inflates every score."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ....array_type import Array
from ....files.cells import encode, plain
from ....tables.rows import FIELDS, Row
from ..columns import file_column, find_column, is_measured, is_subject
from ..inputs import Columns
from .copies import connect, identical_images, identical_rows, near_copies
from .evidence import CLEAR, STRONG, WEAK, Judge
from .file_names import Key, path_keys, run_keys

MAX_SHARE_UNGROUPED = 0.25
# Joining fewer of the rows cannot change a score enough to be worth finding it a second time.
SHARE_THAT_MATTERS = 0.01
# A column is tried as a key if it has at most this many values to a row.
MAX_VALUES_PER_ROW = 0.9


class Cases(NamedTuple):
    """The rows to be grouped."""

    features: Array
    origins: Array
    """For each feature, the column that it came from, or "" for an image's."""
    labels: Array
    is_test: Array
    about: Mapping[str, Array]
    images: list[Row] | None
    """Each row's source and part, if the rows are of images."""
    sketches: Mapping[str | int, Array]


class Grouping(NamedTuple):
    numbers: Array
    description: str
    columns: list[str]
    """Those that name the groups, and so are no features."""
    copies: Array
    unaided: Array | None
    """The groups without what was found unasked, if anything was."""


def given_columns(about: Columns, choice: Any) -> list[str]:
    """The column that the caller chose, or by default those that are named as the subject."""
    if choice is None:
        return [name for name, cells in about.items() if is_subject(name, cells)]
    if not isinstance(choice, str | int) or plain(choice) == "none":
        return []
    try:
        return [find_column(about, choice, "the groups")]
    except ValueError:
        if (
            not file_column(about)
            or not isinstance(choice, str)
            or re.fullmatch(r"[\w -]*", choice)
        ):
            raise
    return []


def find_groups(cases: Cases, choice: Any) -> Grouping:
    """Copies and the rows of one image, with what `choice` says or else what the data shows."""
    count, column = len(cases.labels), file_column(cases.about)
    files = [str(name) for name in cases.about[column]] if column else []
    is_off = isinstance(choice, str) and plain(choice) == "none"
    keys = _given_keys(cases.about, files, choice)
    wholes = [pd.factorize(np.array(files, object))[0]] if files else []
    with threadpool_limits(1):  # Rounding must not depend on the machine's cores.
        copies = identical = _identical(cases)
        if cases.images and not is_off:
            copies = connect([identical, near_copies(cases.sketches, cases.images)], count)
        groups = connect([*wholes, copies, *(key.codes for key in keys)], count)
        if choice is None:
            judge = Judge(cases.features, cases.origins, cases.labels, cases.is_test)
            found, groups = judge.choose(
                _candidates(cases, files, keys), groups, CLEAR if keys else WEAK
            )
            keys += found
            if any(not file.isdecimal() for file in files):
                runs = run_keys(files, cases.labels, judge.points)
                found, groups = judge.choose(runs, groups, STRONG if keys else CLEAR)
                keys += found

    description = " and ".join(dict.fromkeys(key.description for key in keys))
    if not keys:
        unseen = "no sign of relatives: pass groups if one subject can have several rows"
        description = "no search for relatives" if is_off else unseen
    keyed = connect([key.codes for key in keys], count)
    if groups.max() < keyed.max():
        together = "copies, and the rows of one image," if files else "identical rows"
        description += f"; {together} stay together"
    # As with groups of "none", unless identical rows are all that was found.
    unaided = connect([*wholes, identical], count)
    if unaided.max() == groups.max():
        unaided = connect(wholes, count)
    is_aided = choice is None and groups.max() < (1 - SHARE_THAT_MATTERS) * unaided.max()
    names = [key.column for key in keys if key.column and not is_measured(cases.about[key.column])]
    return Grouping(groups, description, names, copies, unaided if is_aided else None)


def _identical(cases: Cases) -> Array:
    about, features = cases.about, cases.features
    keys = [encode(about["hash"])[1]] if "hash" in about else []
    if cases.images is None:
        keys.append(identical_rows(features))
    else:
        hashes = about.get("pixel_hash", np.array([])).tolist()
        keys.append(identical_images(features[:, cases.origins == ""], hashes, cases.images))
    return connect(keys, len(features))


def _given_keys(about: Mapping[str, Array], files: list[str], choice: Any) -> list[Key]:
    keys = [_column_key(name, about[name]) for name in given_columns(about, choice)]
    if isinstance(choice, np.ndarray):
        keys = [Key(encode(choice)[1], "the groups given")]
    elif isinstance(choice, str) and not keys and plain(choice) != "none":
        keys = [Key(_matches(choice, files), f"the pattern {choice!r} in the file name")]
    if keys and (blank := np.all([key.codes < 0 for key in keys], axis=0).sum()):
        count = len(keys[0].codes)
        if blank > MAX_SHARE_UNGROUPED * count:
            raise ValueError(
                f"{blank:,} of {count:,} rows have no group in {keys[0].description}: fill in"
                " every row, or set the groups to 'none'"
            )
        remark = f"{keys[-1].description}, which is empty in {blank:,} rows"
        keys[-1] = keys[-1]._replace(description=remark)
    return keys


def _candidates(cases: Cases, files: list[str], used: list[Key]) -> Iterator[Key]:
    skipped = {file_column(cases.about), *(key.column for key in used)}
    if "pixels" in cases.about:
        skipped |= FIELDS.keys()
    # Of columns that group alike, the first is used, and text is the likelier to be a name.
    for name, cells in sorted(cases.about.items(), key=lambda item: item[1].dtype != object):
        if name not in skipped and len(pd.unique(cells)) <= MAX_VALUES_PER_ROW * len(cells):
            yield _column_key(name, cells)
    if any(not file.isdecimal() for file in files):
        yield from path_keys(files, cases.labels, quote=cases.images is not None)


def _column_key(name: str, cells: Array) -> Key:
    codes = pd.factorize(cells)[0] if cells.dtype.kind in "iuf" else encode(cells)[1]
    return Key(codes, f"the column {name!r}", name)


def _matches(pattern: str, files: list[str]) -> Array:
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
    return encode(found, exact=True)[1]
