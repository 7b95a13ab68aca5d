"""Manifests: tables that list images, with their masks and whatever else is known of them."""

import os
import re
from typing import NamedTuple

from ..spreadsheets import Line, read_lines, unescape
from .files import has_image_suffix

# Column names, in lower case and without spaces or punctuation.
PATH_NAME = re.compile("(image|img)?(file)?(path|name)?|source")
MASK_NAME = re.compile(".*(mask|roi).*")
OBJECTS_NAME = re.compile(".*(object|label|seg).*")


class Entry(NamedTuple):
    name: str
    """The image's path as the manifest has it."""
    path: str
    mask: str | None
    objects: str | None
    metadata: dict[str, str]


def read_manifest(manifest: str) -> list[Entry]:
    lines = [Line(n, [cell.strip() for cell in cells]) for n, cells in read_lines(manifest)]
    width = max((len(line.cells) for line in lines), default=0)
    lines = [Line(number, cells + [""] * (width - len(cells))) for number, cells in lines]
    file_columns = [k for k in range(width) if _holds_files(lines, k)]
    header, body = _split_header(manifest, lines, file_columns)
    names = _column_names(header or [""] * width)

    def named(pattern: re.Pattern[str], columns: list[int]) -> list[int]:
        return [k for k in columns if pattern.fullmatch(_plain(names[k]))]

    masks = named(MASK_NAME, file_columns)
    objects = named(OBJECTS_NAME, [k for k in file_columns if k not in masks])
    others = [k for k in file_columns if k not in masks + objects]
    if len(others) > 1:
        others = [k for k in others if _plain(names[k]).endswith("path")] or others
    paths = named(PATH_NAME, others) or others or [k for k in range(width) if _is_path(names[k])]
    if not paths:
        raise _no_paths(manifest)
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
            {names[k]: line.cells[k] for k in carried if line.cells[k]},
        )
        for line in body
    ]


def _holds_files(lines: list[Line], column: int) -> bool:
    cells = [line.cells[column] for line in lines if line.cells[column]]
    first = next((k for k, cell in enumerate(cells) if has_image_suffix(cell)), None)
    return first is not None and 2 * sum(map(has_image_suffix, cells)) >= len(cells) - first


def _split_header(
    manifest: str, lines: list[Line], file_columns: list[int]
) -> tuple[list[str] | None, list[Line]]:
    """The header, if there is one, and the rows under it. Titles above it are dropped."""
    if not file_columns:  # Files without a suffix, as DICOM often is, need a column named for them.
        above = [k for k, line in enumerate(lines) if any(map(_is_path, line.cells))][:1]
        if not above:
            raise _no_paths(manifest)
    else:
        column = file_columns[0]
        first = next(k for k, line in enumerate(lines) if has_image_suffix(line.cells[column]))
        above = [k for k in range(first) if lines[k].cells[column]]
        # A first path with a typing slip must not be taken for the header.
        above = [k for k in above if PATH_NAME.fullmatch(_plain(lines[k].cells[column]))] or above
        if not above:
            return None, lines
    header = lines[above[-1]].cells
    body = [line for line in lines[above[-1] + 1 :] if line.cells != header]
    if not body:
        raise ValueError(f"{manifest} lists no images")
    return header, body


def _column_names(header: list[str]) -> list[str]:
    names: list[str] = []
    for position, cell in enumerate(header, 1):
        name = cell or f"column_{position}"
        names.append(f"{name}_{position}" if name in names else name)
    return names


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower() or name


def _is_path(name: str) -> bool:
    return _plain(name) in ("path", "filepath", "imagepath")


def _no_paths(manifest: str) -> ValueError:
    return ValueError(
        f"{manifest} has no column of image files: add one named 'path', with paths such as"
        " images/a.jpg relative to the manifest"
    )
