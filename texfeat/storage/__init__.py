"""Feature tables on disk. A table travels here as the dict of its fields."""

import json
import os
from pathlib import Path
from typing import Any

from ..errors import import_extra
from ..images.search import has_sidecar, sidecar_of
from ..version import __version__
from . import formats
from .atomic import check_writable, replacing

FORMAT = 1
ABOUT = ("names", "failures", "settings", "notes", "pixel_types")
SUFFIXES = (".npy", ".csv", ".parquet")


def output_files(path: str | os.PathLike[str]) -> list[Path]:
    """The table's own file, and its sidecar if the format has one."""
    path = Path(path)
    if path.suffix.lower() not in SUFFIXES:
        raise ValueError(f"{path} must end in .npy, .csv or .parquet")
    if path.suffix.lower() == ".parquet":
        import_extra("pyarrow", "parquet", "a Parquet table")
        return [path]
    return [path, sidecar_of(path)]


def is_saved_table(path: str) -> bool:
    if not path.lower().endswith(".parquet"):
        return has_sidecar(path)
    schema = import_extra("pyarrow.parquet", "parquet", "a Parquet table").read_schema(path)
    return formats.PARQUET_KEY in (schema.metadata or {})


def save_table(table: dict[str, Any], path: str | os.PathLike[str]) -> None:
    rows = table["rows"]
    fields, source_types = (key for row in rows for key in row), {type(r["source"]) for r in rows}
    about = {key: table[key] for key in ABOUT}
    write_table(
        path, about, formats.Contents(len(rows), fields, source_types, [(table["values"], rows)])
    )


def write_table(
    path: str | os.PathLike[str], about: dict[str, Any], contents: formats.Contents
) -> None:
    files = output_files(path)
    for file in files:
        check_writable(file)
    # The folder search knows a sidecar by its first key.
    header = {"texfeat": __version__, "format": FORMAT} | about
    header["numbered_sources"] = int in contents.source_types
    with replacing(*files) as drafts:
        formats.WRITERS[files[0].suffix.lower()](header, contents, *drafts)


def load_table(path: str | os.PathLike[str]) -> dict[str, Any]:
    file, *sidecar = output_files(path)
    file.stat()
    try:
        header = formats.read_header(file, sidecar[0] if sidecar else None)
        header.setdefault("pixel_types", [])
        if header["format"] > FORMAT:
            raise ValueError(f"texfeat {header['texfeat']} wrote it in a newer format, so upgrade")
        values, rows = formats.READERS[file.suffix.lower()](file, header)
        about = {key: header[key] for key in ABOUT}
    except (KeyError, TypeError, EOFError, json.JSONDecodeError) as error:
        raise ValueError(f"{file} is damaged, or is not a texfeat table ({error!r})") from error
    except ValueError as error:
        raise ValueError(f"cannot load {file}: {error}") from error
    return about | {"values": values, "rows": rows}
