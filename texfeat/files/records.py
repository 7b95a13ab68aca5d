"""CSV files that are safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from .spreadsheets import escape


def write_csv(
    file: Path, header: Sequence[str], rows: Iterable[tuple[Iterable[Any], list[float]]]
) -> None:
    """Each row is some cells of any kind, and then some numbers."""
    with file.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerow(map(escape, header))
        # Quoted, text stays in one cell even where a spreadsheet splits at semicolons.
        writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC)
        for cells, numbers in rows:
            writer.writerow([escape(c) if isinstance(c, str) else c for c in cells] + numbers)


def write_records(file: Path, records: Sequence[Mapping[str, Any]]) -> None:
    header = list(dict.fromkeys(key for record in records for key in record))
    write_csv(file, header, ((map(record.get, header), []) for record in records))
