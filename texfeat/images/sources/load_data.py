"""The manifests of CellProfiler's LoadData, which keep a file's folder apart from its name."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pandas import DataFrame

FILE_COLUMN = re.compile(
    r"(image_)?(?P<kind>objects)?(?P<part>filename|pathname|url)_(?P<name>.+)", re.IGNORECASE
)
OTHER_COLUMN = re.compile(r"(image_)?(metadata|group|series|frame|channel)_.+", re.IGNORECASE)
# CellProfiler's tables of measurements name their files in the same way.
MOST_OWN_COLUMNS = 3


def is_load_data(names: list[str]) -> bool:
    """Whether these columns say where files are, and hold no measurements."""
    files = [found for name in names if (found := FILE_COLUMN.fullmatch(name))]
    own = len(names) - len(files) - sum(bool(OTHER_COLUMN.fullmatch(name)) for name in names)
    return own <= MOST_OWN_COLUMNS and any(each["part"].lower() != "filename" for each in files)


def with_whole_paths(frame: "DataFrame") -> "DataFrame":
    """One column for each channel and label image, in place of its name, folder and URL."""
    parts: dict[tuple[bool, str], dict[str, str]] = {}
    for found in filter(None, map(FILE_COLUMN.fullmatch, frame)):
        parts.setdefault((bool(found["kind"]), found["name"]), {})[found["part"].lower()] = found[0]

    def cells(column: str) -> list[str]:
        return [str(cell).strip() for cell in frame[column].astype(object).fillna("")]

    for columns in parts.values():
        if "filename" in columns and "pathname" in columns:
            pairs = zip(cells(columns["pathname"]), cells(columns["filename"]), strict=True)
            paths = [f"{folder}/{name}" if folder and name else name for folder, name in pairs]
            kept = columns["filename"]
        elif "url" in columns and all(url[:5] in ("", "file:") for url in cells(columns["url"])):
            paths, kept = list(map(_path_of, cells(columns["url"]))), columns["url"]
        else:
            continue
        others = [column for column in columns.values() if column != kept]
        frame = frame.drop(columns=others).assign(**{kept: paths})
    return frame


def _path_of(url: str) -> str:
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    return url2pathname(urlsplit(url).path)
