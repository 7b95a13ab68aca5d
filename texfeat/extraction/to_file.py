"""Extraction straight to a file, in memory that does not grow with the rows, and resumable."""

import json
import os
from pathlib import Path
from typing import NamedTuple

import xxhash

from ..hardware import simd_target
from ..images.formats.opening import files_behind
from ..images.sources.source import Source
from ..tables.formats import Contents
from ..tables.saving import write_table
from ..version import __version__
from .in_memory import with_channel_count
from .journal import open_journal
from .measuring import Run
from .settings import Settings
from .summary import Tally
from .workers import measure_in_order, with_progress


class Outcome(NamedTuple):
    tally: Tally
    settings: Settings
    resumed: int
    """The sources that an earlier run had finished."""
    notes: list[str]
    is_written: bool
    """A run that measured nothing leaves an earlier table as it was."""


def extract_to_file(
    sources: list[Source], settings: Settings, run: Run, output: Path, notes: list[str]
) -> Outcome:
    """The sources are files. `notes` are added to the run's own."""
    _, settings = with_channel_count(sources, settings)
    identity = json.dumps([__version__, simd_target(), settings.to_dict(), settings.each_channel])
    keys = [_key(source) for source in sources]
    with open_journal(output, identity, len(settings.names)) as journal:
        finished = journal.finished_keys()
        left = [k for k, key in enumerate(keys) if key not in finished]
        del finished
        resumed = len(sources) - len(left)
        blocks = measure_in_order((sources[k] for k in left), settings, run)
        new_keys = (keys[k] for k in left)
        for block in with_progress(blocks, len(sources), resumed) if run.progress else blocks:
            journal.add(block, new_keys)
        journal.commit()

        tally, fields, spans = journal.summary(keys)
        contents = Contents(tally.rows, fields, {str}, journal.parts(spans))
        about = tally.describe(settings)
        about["notes"] += notes
        has_old_table = output.exists() and output.stat().st_size > 0
        is_written = tally.measured_rows > 0 or not has_old_table
        if is_written:
            write_table(output, about, contents)
    return Outcome(tally, settings, resumed, about["notes"], is_written)


def _key(source: Source) -> bytes:
    """Changes with anything that the source's rows depend on."""
    files = [
        file
        for part in (source.mask, source.objects)
        if isinstance(part, str)
        for file in files_behind(part)
    ]
    if isinstance(source.image, str):
        files += files_behind(source.image, source.may_have_sidecars)
    return xxhash.xxh3_128_digest(ascii((source, [_stamp(file) for file in files])).encode())


def _stamp(path: str) -> tuple[int, ...]:
    try:
        status = os.stat(path)
    except OSError:
        return ()
    # A copy can keep the size and the modification time, but not the time of the change itself.
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
