"""From any source to rows of features, with what is known of each row."""

import itertools
import os
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..array_type import Array
from ..families import DEEP_COLUMN
from ..images.files import has_image_suffix
from ..images.manifest import NoImageColumn, read_manifest
from ..images.sources import Source, is_data_frame, is_path
from ..rows import FIELDS, row_columns
from ..settings import check_settings
from ..spreadsheets import is_spreadsheet
from ..storage import is_saved_table
from ..table import FeatureTable, load
from .columns import Columns, read_columns

# A table that lists only missing files, with more columns than this, is a table of features.
MAX_MANIFEST_COLUMNS = 10


@dataclass
class Inputs:
    about: Columns
    """What is known of each row. For a plain table, this is all its columns."""
    table: FeatureTable | None = None
    sources: dict[str | int, Source] = field(default_factory=dict)
    """By name, where the images were read in this run."""
    left_out: int = 0
    """The images that were passed over, to keep within a limit."""


def read_table(source: Any, known_name: Any = None) -> Inputs | None:
    """The rows of a feature table, a plain table or a matrix. None for images."""
    if is_path(source) and os.path.isfile(path := os.fspath(source)):
        if is_saved_table(path):
            source = load(path)
        elif has_image_suffix(path) or (is_spreadsheet(path) and _is_manifest(path)):
            return None
        else:
            return Inputs(read_columns(path, known_name if isinstance(known_name, str) else None))
    if (
        isinstance(source, list)
        and source
        and all(is_path(p) and is_spreadsheet(p) and not _is_manifest(os.fspath(p)) for p in source)
    ):
        raise ValueError("give one table of features at a time")
    if isinstance(source, FeatureTable):
        return Inputs(row_columns(source.rows), source)
    if is_data_frame(source) and not _is_manifest(source):
        frame = source.reset_index() if any(source.index.names) else source
        return Inputs({str(name): cells for name, cells in frame.to_dict("list").items()})
    if isinstance(source, np.ndarray) and source.ndim == 2:
        names = [f"column_{k + 1}" for k in range(source.shape[1])]
        return Inputs({}, FeatureTable(source.astype(np.float64), names, [{}] * len(source)))
    return None


def failed_rows(inputs: Inputs) -> Array:
    """The rows that have no feature at all: failed files and empty regions."""
    if inputs.table is None:
        return np.zeros(len(next(iter(inputs.about.values()), [])), bool)
    return np.asarray(np.isnan(inputs.table.values).all(1))


def own_fields(about: Columns) -> set[str]:
    """The columns that describe rows, in one of texfeat's tables that has lost its sidecar."""
    return set(FIELDS) if "source" in about and "pixels" in about else set()


def _is_manifest(table: Any) -> bool:
    try:
        entries = read_manifest(table)
    except NoImageColumn:
        return False
    names = set(itertools.chain.from_iterable(entry.metadata for entry in entries))
    # A clinic's own focus_site or lbp_history does not make a table of features.
    features = tuple(check_settings().names)
    if any(name.startswith(features) or DEEP_COLUMN.fullmatch(name) for name in names):
        return False
    if any(os.path.exists(entry.path) for entry in entries):
        return True
    return isinstance(table, str) and len(names) <= MAX_MANIFEST_COLUMNS
