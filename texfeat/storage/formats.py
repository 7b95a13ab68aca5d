"""The three file formats. A writer returns the header, with whatever its reader will need."""

import json
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import xxhash

from ..images.picture import Array
from ..rows import FIELDS, Row, row_columns
from ..spreadsheets import read_lines, unescape
from .records import write_csv

Header: TypeAlias = dict[str, Any]

PARQUET_KEY = b"texfeat"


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


def _write_npy(file: Path, values: Array, rows: list[Row], header: Header) -> Header:
    with file.open("wb") as stream:
        np.save(stream, values)
    return header | {"rows": rows, "values_hash": _hash(values)}


def _read_npy(file: Path, header: Header) -> tuple[Array, list[Row]]:
    values = np.load(file)
    if _hash(values) != header["values_hash"]:
        raise ValueError("its values are not the ones that the .json beside it describes")
    return values, header["rows"]


def _write_csv(file: Path, values: Array, rows: list[Row], header: Header) -> Header:
    about = row_columns(rows)
    lines = ((map(row.get, about), each.tolist()) for row, each in zip(rows, values, strict=True))
    write_csv(file, [*about, *header["names"]], lines)
    return header | _source_kind(rows)


def _read_csv(file: Path, header: Header) -> tuple[Array, list[Row]]:
    """Rows come from the file itself, so they stay right if it is sorted in a spreadsheet."""
    lines, names = read_lines(file), header["names"]
    spelling = {name.lower(): name for name in (*FIELDS, *names)}
    for start, line in enumerate(lines, 1):  # noqa: B007
        cells = [unescape(cell) for cell in line.cells]
        columns = [spelling.get(cell.strip().lower(), cell) for cell in cells]
        if set(names) <= set(columns):
            break
    else:
        raise ValueError("it lacks some of the feature columns that the .json beside it lists")
    # A manifest's own "Source" or "Note" keeps its spelling.
    columns = [cell if name in cells else name for cell, name in zip(cells, columns, strict=True)]
    values, rows = np.empty((len(lines) - start, len(names))), []
    for k, line in enumerate(lines[start:]):
        record = dict(zip(columns, line.cells, strict=False))
        try:
            if len(line.cells) < max(map(columns.index, names[-1:])) + 1:
                raise ValueError("it is cut short")
            values[k] = [record.pop(name).strip().replace(",", ".") or "nan" for name in names]
            rows.append(_typed({key: unescape(text) for key, text in record.items()}, header))
        except ValueError as error:
            raise ValueError(f"row {line.number}: {error}") from error
    return values, rows


def _write_parquet(file: Path, values: Array, rows: list[Row], header: Header) -> Header:
    import pyarrow
    from pyarrow import parquet

    columns: dict[str, Any] = row_columns(rows)
    if len({type(row["source"]) for row in rows}) > 1:
        columns["source"] = [str(source) for source in columns["source"]]
    columns |= dict(zip(header["names"], values.T, strict=True))
    metadata = {PARQUET_KEY: json.dumps(header | _source_kind(rows))}
    parquet.write_table(pyarrow.table(columns, metadata=metadata), file)
    return header


def _read_parquet(file: Path, header: Header) -> tuple[Array, list[Row]]:
    from pyarrow import parquet

    table = parquet.ParquetFile(file).read()
    values = np.column_stack([table[name].to_numpy() for name in header["names"]])
    return values, [_typed(row, header) for row in table.drop_columns(header["names"]).to_pylist()]


def _hash(values: Array) -> str:
    return xxhash.xxh3_64_hexdigest(np.ascontiguousarray(values, "<f8").reshape(-1).data)


def _source_kind(rows: list[Row]) -> Header:
    return {"numbered_sources": any(isinstance(row["source"], int) for row in rows)}


def _typed(record: Row, header: Header) -> Row:
    row = {key: value for key, value in record.items() if value not in (None, "")}
    if header["numbered_sources"] and str(row.get("source")).isdecimal():
        row["source"] = int(row["source"])
    return {key: int(value) if FIELDS.get(key) is int else value for key, value in row.items()}


WRITERS = {".npy": _write_npy, ".csv": _write_csv, ".parquet": _write_parquet}
READERS = {".npy": _read_npy, ".csv": _read_csv, ".parquet": _read_parquet}
