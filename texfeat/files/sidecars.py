"""The .json beside an output, by which texfeat knows its own tables, maps and pictures."""

import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import xxhash

SUFFIX = ".json"
START = b'{"texfeat":'
SEAL = re.compile(rb'"file_bytes": (\d+), "file_hash": "(\w+)"\}\s*\Z')
SEAL_BYTES = 100


class Seal(NamedTuple):
    """The output as texfeat wrote it."""

    size: int
    hash: str


def sidecar_of(output: Path) -> Path:
    return output.with_name(output.name + SUFFIX)


def names_with_sidecars(names: Iterable[str]) -> set[str]:
    """The files that may be outputs, found from a listing without opening any."""
    return {name.removesuffix(SUFFIX) for name in names if name.endswith(SUFFIX)}


def has_sidecar(path: str) -> bool:
    """Whether this is a table or a map that texfeat saved."""
    return first_bytes(path + SUFFIX, len(START)) == START


def add_seal(output: Path, sidecar: Path) -> None:
    """Record the finished output at the end of its sidecar, which ends in a brace and a newline."""
    seal = seal_of(output)
    with sidecar.open("rb+") as file:
        end = file.seek(-len("}\r\n"), os.SEEK_END) + file.read().rindex(b"}")
        file.seek(end)
        file.write(f', "file_bytes": {seal.size}, "file_hash": "{seal.hash}"}}\n'.encode())


def recorded_seal(sidecar: Path) -> Seal | None:
    """None for a sidecar from before there were seals."""
    with sidecar.open("rb") as file:
        file.seek(max(0, sidecar.stat().st_size - SEAL_BYTES))
        found = SEAL.search(file.read())
    return Seal(int(found[1]), found[2].decode()) if found else None


def seal_of(output: Path) -> Seal:
    with output.open("rb") as file:
        return Seal(output.stat().st_size, hashlib.file_digest(file, xxhash.xxh3_64).hexdigest())


def first_bytes(path: str | Path, count: int) -> bytes:
    """Nothing, for what is not a file that can be read."""
    try:
        if not os.path.isfile(path):
            return b""
        with open(path, "rb") as file:
            return file.read(count)
    except OSError:
        return b""
