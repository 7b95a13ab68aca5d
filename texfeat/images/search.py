"""Finding the images in a folder."""

import os
from collections import deque
from collections.abc import Iterable
from pathlib import Path

from .files import has_image_suffix

# What operating systems and file servers leave in folders, besides names that start with a dot.
LITTER = {"__macosx", "@eadir", "$recycle.bin", "__pycache__", "thumbs.db", "desktop.ini"}
# An output of texfeat has this file beside it, which starts with these bytes.
SIDECAR_SUFFIX = ".json"
SIDECAR_START = b'{"texfeat":'


def find_images(folder: str, skipped_folders: Iterable[str] = ()) -> list[str]:
    """The sorted paths, relative and with forward slashes, of the images at any depth.

    Links are followed, and a folder is searched once however many links lead to it.
    """
    found = []
    seen = {_identity(each) for each in skipped_folders} - {_identity(folder)}
    pending = deque([""])
    while pending:
        prefix = pending.popleft()
        here = os.path.join(folder, prefix)
        if (identity := _identity(here)) in seen:
            continue
        seen.add(identity)
        subfolders = []
        with os.scandir(here) as listing:
            entries = list(listing)
            described = names_with_sidecars(entry.name for entry in entries)
            for entry in entries:
                if entry.name.startswith(".") or entry.name.lower() in LITTER:
                    continue
                if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
                    subfolders.append((entry.name, entry.is_symlink()))
                elif _is_image(entry) and not (entry.name in described and has_sidecar(entry.path)):
                    found.append(prefix + entry.name)
        for name, is_link in sorted(subfolders):
            # Links wait until last, so that a folder is listed under its own name.
            (pending.append if is_link else pending.appendleft)(f"{prefix}{name}/")
    return sorted(found)


def _identity(folder: str) -> tuple[int, int]:
    status = os.stat(folder)
    return status.st_dev, status.st_ino


def sidecar_of(output: Path) -> Path:
    return output.with_name(output.name + SIDECAR_SUFFIX)


def names_with_sidecars(names: Iterable[str]) -> set[str]:
    """The files that may be outputs, found from a listing without opening any."""
    return {name.removesuffix(SIDECAR_SUFFIX) for name in names if name.endswith(SIDECAR_SUFFIX)}


def has_sidecar(path: str) -> bool:
    """Whether this is a table or a map that texfeat saved."""
    return _read(path + SIDECAR_SUFFIX, 0, len(SIDECAR_START)) == SIDECAR_START


def _is_image(entry: os.DirEntry[str]) -> bool:
    if has_image_suffix(entry.name):
        return True
    # Scanners name their files IM0001, or by a dotted number.
    return (
        not os.path.splitext(entry.name)[1][1:].isalpha() and _read(entry.path, 128, 4) == b"DICM"
    )


def _read(path: str, start: int, size: int) -> bytes:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return b""
    with open(path, "rb") as file:
        file.seek(start)
        return file.read(size)
