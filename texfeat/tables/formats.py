"""The three file formats."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import xxhash

from ..array_type import Array
from ..files.records import write_csv
from ..files.spreadsheets import unescape
from .rows import FIELDS, Row, in_order

Header: TypeAlias = dict[str, Any]

PARQUET_KEY = b"texfeat"
# The fields that the first tables lacked, each with a key of the settings that came with it.
LATER_FIELDS = {"spacing": "volumes", "levels": "volumes", "map_x": "pattern", "map_y": "pattern"}
NO_IMAGE = "it describes no image: take out any totals or units"


class Contents(NamedTuple):
    """A table's rows, which a writer goes through once and never holds together."""

    row_count: int
    fields: Iterable[str]
    source_types: set[type]
    parts: Iterable[tuple[Array, list[Row]]]


def read_header(file: Path, sidecar: Path | None) -> Header:
    if sidecar is None:
        from pyarrow import parquet

        return dict(json.loads(parquet.read_schema(file).metadata[PARQUET_KEY]))
    if not sidecar.exists():
        raise ValueError(
            f"{sidecar.name} must lie beside it, as it holds the settings; without it, read the"
            " values with NumPy or pandas"
        )
    return dict(json.loads(sidecar.read_bytes()))


def _write_npy(header: Header, contents: Contents, file: Path, sidecar: Path) -> None:
    shape = contents.row_count, len(header["names"])
    digest, separator = xxhash.xxh3_64(), ""
    with file.open("wb") as numbers, sidecar.open("w") as text:
        np.lib.format.write_array_header_1_0(
            numbers, {"descr": "<f8", "fortran_order": False, "shape": shape}
        )
        text.write(json.dumps(header).removesuffix("}") + ', "rows": [')
        for values, rows in contents.parts:
            numbers.write(data := _as_bytes(values))
            digest.update(data)
            text.write(separator + json.dumps(rows)[1:-1])
            separator = ", "
        text.write(f'], "values_hash": "{digest.hexdigest()}"}}\n')


def _read_npy(file: Path, header: Header) -> tuple[Array, list[Row]]:
    values = np.load(file)
    if xxhash.xxh3_64_hexdigest(_as_bytes(values)) != header["values_hash"]:
        raise ValueError("its values are not the ones that the .json beside it describes")
    return values, [_with_later_fields_free(row, header) for row in header["rows"]]


def _write_csv(header: Header, contents: Contents, file: Path, sidecar: Path) -> None:
    fields = in_order(contents.fields)
    lines = (
        (map(row.get, fields), numbers.tolist())
        for values, rows in contents.parts
        for row, numbers in zip(rows, values, strict=True)
    )
    write_csv(file, [*fields, *header["names"]], lines)
    sidecar.write_text(json.dumps(header) + "\n")


def _read_csv(file: Path, header: Header) -> tuple[Array, list[Row]]:
    """Rows come from the file itself, so they stay right if it is sorted in a spreadsheet."""
    from ..files.cells import read_numbers, shown_mark
    from ..files.footers import rows_without_data
    from ..files.sheets import read_sheet

    names = header["names"]
    sheet = read_sheet(file, names)
    # A manifest's own "Source" or "Note" keeps its spelling.
    spelling = {name.lower(): name for name in (*FIELDS, *names) if name not in sheet.frame}
    frame = sheet.frame.rename(columns=lambda name: spelling.pop(name.lower(), name))
    if not set(names) <= set(frame):
        raise ValueError("it lacks some of the feature columns that the .json beside it lists")
    if sheet.is_cut and frame.iloc[-1][names[-1]] == "":
        raise ValueError(f"row {frame.index[-1]}: it is cut short")

    columns = {name: read_numbers(frame[name].to_numpy()) for name in names}
    sources = {"source": frame["source"].to_numpy()} if "source" in frame else {}
    for row in rows_without_data(sources, columns, {}):
        if "hash" not in frame or not frame["hash"].iloc[row]:
            raise ValueError(f"row {frame.index[row]}: {NO_IMAGE}")
    for name, column in columns.items():
        for number, cell in frame[name][column.stray].items():
            raise ValueError(f"row {number}: {name} is {cell!r}, which is not a number")
    mark = shown_mark(columns.values())
    values = np.column_stack([column.under(mark) for column in columns.values()])

    about, rows = frame.drop(columns=names), []
    # A column that was added under a field's name, such as "object", is carried as a manifest's is.
    for name in (name for name in about if FIELDS.get(name) is int):
        column = read_numbers(about[name].to_numpy())
        if not column.is_numeric or (np.nan_to_num(column.values) % 1).any():
            about = about.rename(columns={name: f"manifest_{name}"})
    for name in (n for n in about if FIELDS.get(n) is float and n not in _free_names(header)):
        column = read_numbers(about[name].to_numpy())
        if column.is_numeric and not column.stray.any():
            about[name] = ["" if np.isnan(x) else str(x) for x in column.under(mark).tolist()]
        else:
            about = about.rename(columns={name: f"manifest_{name}"})
    for number, cells in zip(about.index, about.to_numpy(), strict=True):
        try:
            rows.append(_typed(dict(zip(about, map(unescape, cells), strict=True)), header))
            if "pixels" in about and not {"pixels", "note"} & set(rows[-1]):
                raise ValueError(NO_IMAGE)
        except ValueError as error:
            raise ValueError(f"row {number}: {error}") from error
    return values, rows


def _write_parquet(header: Header, contents: Contents, file: Path) -> None:
    import pyarrow
    from pyarrow import parquet

    kinds = {key: FIELDS.get(key, str) for key in in_order(contents.fields)}
    if contents.source_types == {int}:
        kinds["source"] = int
    arrow_types = {int: pyarrow.int64(), float: pyarrow.float64(), str: pyarrow.string()}
    types = {key: arrow_types[kind] for key, kind in kinds.items()}
    schema = pyarrow.schema(
        types | dict.fromkeys(header["names"], pyarrow.float64()), {PARQUET_KEY: json.dumps(header)}
    )
    # Features seldom repeat, so a dictionary of them would only cost time.
    with parquet.ParquetWriter(file, schema, use_dictionary=list(kinds)) as writer:
        for values, rows in contents.parts:
            about = [
                [kind(r[key]) if key in r else None for r in rows] for key, kind in kinds.items()
            ]
            writer.write_table(pyarrow.table([*about, *values.T], schema=schema))


def _read_parquet(file: Path, header: Header) -> tuple[Array, list[Row]]:
    from pyarrow import parquet

    table = parquet.ParquetFile(file).read()
    values = np.column_stack([table[name].to_numpy() for name in header["names"]])
    return values, [_typed(row, header) for row in table.drop_columns(header["names"]).to_pylist()]


def _as_bytes(values: Array) -> memoryview:
    return np.ascontiguousarray(values, "<f8").reshape(-1).data


def _typed(record: Row, header: Header) -> Row:
    row = {key: value for key, value in record.items() if value not in (None, "")}
    row = _with_later_fields_free(row, header)
    if header["numbered_sources"] and str(row.get("source")).isdecimal():
        row["source"] = int(row["source"])
    # pandas writes 7.0 for 7 in a column that has gaps.
    whole = {k: int(str(v).removesuffix(".0")) for k, v in row.items() if FIELDS.get(k) is int}
    return row | whole | {k: float(v) for k, v in row.items() if FIELDS.get(k) is float}


def _free_names(header: Header) -> list[str]:
    """In a table from before there were such fields, columns of these names are a manifest's."""
    settings = header["settings"]
    return [name for name, key in LATER_FIELDS.items() if settings and key not in settings]


def _with_later_fields_free(row: Row, header: Header) -> Row:
    if row.keys().isdisjoint(free := _free_names(header)):
        return row
    return {f"manifest_{key}" if key in free else key: cell for key, cell in row.items()}


WRITERS: dict[str, Callable[..., None]] = {
    ".npy": _write_npy,
    ".csv": _write_csv,
    ".parquet": _write_parquet,
}
READERS = {".npy": _read_npy, ".csv": _read_csv, ".parquet": _read_parquet}
