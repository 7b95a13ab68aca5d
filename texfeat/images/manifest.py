"""Manifests: tables that list images, with their masks and whatever else is known of them."""

import os
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from ..spreadsheets import Line, column_names, is_named, read_lines, unescape
from .files import has_image_suffix

# These match a column name's words, joined by spaces.
PATH_NAME = re.compile("(image|img)? ?(file)? ?(path|name)?|source")
EXPLICIT_PATH_NAME = re.compile("(image|img|file)? ?path")
MASK_NAME = re.compile(r".*\b(masks?|rois?)(path|file)?\b.*")
OBJECTS_NAME = re.compile(r".*\b(objects?|labels?|seg|segmentation)(path|file)?\b.*")
PATH_LIKE = re.compile(r".*([^\d\s][/\\]\S.*|\.[a-zA-Z]\w{1,3})")


class NoImageColumn(ValueError):
    def __init__(self, manifest: str) -> None:
        super().__init__(
            f"{manifest} has no column of image files: add one named 'path', with paths such as"
            " images/a.jpg relative to the manifest"
        )


class Entry(NamedTuple):
    name: str
    """The image's path as the manifest has it."""
    path: str
    mask: str | None
    objects: str | None
    metadata: dict[str, str]


def read_manifest(table: Any) -> list[Entry]:
    """From a file, or from a data frame, whose paths are relative to the working folder."""
    if isinstance(table, str):
        manifest, lines = table, read_lines(table)
    else:
        cells = [table.columns, *table.astype(object).where(table.notna(), "").to_numpy()]
        manifest, lines = "the data frame", [Line(k, [*map(str, c)]) for k, c in enumerate(cells)]
    lines = [Line(number, [cell.strip() for cell in cells]) for number, cells in lines]
    width = max((len(line.cells) for line in lines), default=0)
    lines = [Line(number, cells + [""] * (width - len(cells))) for number, cells in lines]
    file_columns = [k for k in range(width) if _holds_files(lines, k)]
    header, body = _split_header(manifest, lines, file_columns)
    names = column_names(header or [""] * width)

    def named(pattern: re.Pattern[str], columns: Iterable[int]) -> list[int]:
        return [k for k in columns if is_named(pattern, names[k])]

    # A column of masks in a format that cannot be read must fail, and not pass for metadata.
    path_like = [k for k in range(width) if all(_is_path_like(line.cells[k]) for line in body)]
    files = sorted({*file_columns, *path_like})
    masks = named(MASK_NAME, files)
    objects = named(OBJECTS_NAME, [k for k in file_columns if k not in masks])
    others = [k for k in file_columns if k not in masks + objects]
    paths = named(EXPLICIT_PATH_NAME, range(width)) or named(PATH_NAME, others) or others
    if not paths:
        raise NoImageColumn(manifest)
    for role, columns in (("image", paths), ("mask", masks), ("label image", objects)):
        if len(columns) > 1:
            raise ValueError(
                f"{manifest} has several {role} columns ({', '.join(names[k] for k in columns)}):"
                " name the images 'path', and keep one column of each kind"
            )

    def file_in(line: Line, columns: list[int]) -> str:
        if not line.cells[columns[0]]:
            raise ValueError(f"{manifest}, row {line.number}: {names[columns[0]]} is empty")
        written = unescape(line.cells[columns[0]]).replace("\\", "/")
        return os.path.join(os.path.dirname(manifest), os.path.expanduser(written))

    carried = [k for k in range(width) if k not in paths + masks + objects]
    return [
        Entry(
            unescape(line.cells[paths[0]]),
            file_in(line, paths),
            file_in(line, masks) if masks else None,
            file_in(line, objects) if objects else None,
            {names[k]: line.cells[k] for k in carried},
        )
        for line in body
    ]


def _holds_files(lines: list[Line], column: int) -> bool:
    cells = [line.cells[column] for line in lines if line.cells[column]]
    first = next((k for k, cell in enumerate(cells) if has_image_suffix(cell)), None)
    return first is not None and 2 * sum(map(_is_path_like, cells)) >= len(cells) - first


def _split_header(
    manifest: str, lines: list[Line], file_columns: list[int]
) -> tuple[list[str] | None, list[Line]]:
    """The header, if there is one, and the rows under it. Titles above it are dropped."""
    if not file_columns:  # Files without a suffix, as DICOM often is, need a column named for them.
        above = [
            k
            for k, line in enumerate(lines)
            if any(is_named(EXPLICIT_PATH_NAME, c) for c in line.cells)
        ]
        if not above:
            raise NoImageColumn(manifest)
    else:
        column = file_columns[0]
        first = next(k for k, line in enumerate(lines) if has_image_suffix(line.cells[column]))
        above = [k for k in range(first) if lines[k].cells[column]]
        if all(_is_path_like(lines[k].cells[column]) for k in above):
            return None, lines[min([*above, first]) :]
        # A title has fewer cells than the header, and a row with a mistyped path comes after it.
        full = [k for k in above if _filled(lines[k]) >= _filled(lines[first])]
        named = [k for k in above if is_named(PATH_NAME, lines[k].cells[column])]
        above = named[-1:] or full or above[-1:]
    header = lines[above[0]].cells
    body = [line for line in lines[above[0] + 1 :] if line.cells != header]
    if not body:
        raise ValueError(f"{manifest} lists no images")
    return header, body


def _is_path_like(cell: str) -> bool:
    return len(cell) > 3 and bool(PATH_LIKE.fullmatch(cell))


def _filled(line: Line) -> int:
    return sum(map(bool, line.cells))
