"""Writing files so that they appear whole or not at all."""

import contextlib
import errno
import os
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path


def check_writable(path: Path) -> None:
    """Raise now what writing `path` would raise after the work is done."""
    target = path.resolve()
    try:
        if target.is_dir():
            raise IsADirectoryError(errno.EISDIR, "it is a folder: give a file name")
        if not target.parent.is_dir():
            raise FileNotFoundError(errno.ENOENT, "its folder does not exist: create it first")
        if target.exists() and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, "it is read-only")
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise _cannot_write(path, error) from None


@contextlib.contextmanager
def replacing(*paths: Path) -> Iterator[list[Path]]:
    """Give a draft for each path, and move the drafts into place when all are written."""
    targets = [path.resolve() for path in paths]
    drafts = [_fresh_draft(target) for target in targets]
    try:
        yield drafts
        for draft, target in zip(drafts, targets, strict=True):
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            if target.exists():
                with contextlib.suppress(PermissionError):  # Some file systems have no modes.
                    draft.chmod(target.stat().st_mode)
        for draft, target in zip(drafts, targets, strict=True):
            draft.replace(target)
    except OSError as error:
        raise _cannot_write(paths[0], error) from None
    finally:
        for draft in drafts:
            if draft.exists():
                draft.unlink()


def _fresh_draft(target: Path) -> Path:
    stem = f".texfeat-{zlib.crc32(os.fsencode(target.name)):08x}"
    for stale in target.parent.glob(f"{stem}-*.part"):  # What a killed run left.
        stale.unlink(missing_ok=True)
    return target.with_name(f"{stem}-{os.urandom(4).hex()}.part")


def _cannot_write(path: Path, error: OSError) -> OSError:
    return OSError(error.errno, f"cannot write {path}: {error.strerror or error}")
