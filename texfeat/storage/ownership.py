"""Telling texfeat's own outputs, which a command may replace, from all other files."""

import re
import zipfile
from pathlib import Path

from ..sidecars import first_bytes, has_sidecar, recorded_seal, seal_of, sidecar_of
from . import is_saved_table

START_BYTES = 1 << 16
# The outputs that say what they are, by suffix.
STARTS = {
    ".json": rb'\{\s*"texfeat":',
    ".html": rb"(?s).*<title>texfeat",
    ".csv": rb"(source|row)\b[^\n]*,(prediction,(p_|novelty)|label,group,fold\b)",
}


def is_own_output(path: Path) -> bool:
    """An empty file counts, as nothing is lost with it. A table that was edited since does not."""
    suffix, start = path.suffix.lower(), first_bytes(path, START_BYTES)
    if path.stat().st_size == 0 or (suffix in STARTS and re.match(STARTS[suffix], start)):
        return True
    try:
        if suffix in (".tif", ".tiff"):  # A GIS may have added overviews to it.
            return _software_of(path) == "texfeat"
        if suffix == ".texfeat":
            with zipfile.ZipFile(path) as model:
                return "model.json" in model.namelist()
        if suffix == ".parquet":
            return is_saved_table(str(path))
    except (ValueError, zipfile.BadZipFile):
        return False
    return has_sidecar(str(path)) and recorded_seal(sidecar_of(path)) in (None, seal_of(path))


def _software_of(path: Path) -> str:
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        return tiff.pages.first.software if tiff.pages else ""
