"""texfeat extract"""

import itertools
import sys
import time
from collections.abc import Sequence
from typing import Any

import click

from ..extraction import extract_sources
from ..hardware import simd_target, thread_count
from ..images.sources import collect_sources
from ..settings import check_settings
from ..spreadsheets import is_spreadsheet
from ..storage import output_files
from ..storage.atomic import check_writable
from ..table import FeatureTable
from .messages import count, report_failures, say
from .options import (
    EXISTING,
    ListCommand,
    extraction_from,
    family_options,
    image_options,
    jobs_option,
    refuse_overwriting,
    region_options,
    tile_option,
    wrong_usage,
)


@click.command(cls=ListCommand)
@click.argument("paths", metavar="SOURCE...", nargs=-1, required=True, type=EXISTING)
@click.option(
    "-o", "--output", required=True, metavar="FILE", help="A .npy, .csv or .parquet file."
)
@family_options
@region_options
@tile_option
@image_options
@jobs_option
def extract(
    paths: Sequence[str],
    output: str,
    masks: str | None,
    objects: str | None,
    n_jobs: int,
    **options: Any,
) -> None:
    """Compute features for images, and save them as a table.

    A SOURCE is an image, a folder (searched at any depth) or a manifest: a CSV or Excel table of
    paths. A file that cannot be read keeps a row of NaN, and makes the exit status 1.
    """
    started = time.perf_counter()
    settings = check_settings(**extraction_from(**options))
    with wrong_usage():
        threads = thread_count(n_jobs)
        outputs = output_files(output)
        if objects and settings.tile:
            raise ValueError("--objects and --tile cannot be combined: a row is one or the other")
    for file in outputs:
        check_writable(file)
    sources = list(collect_sources(paths, masks, objects))
    files = (p for s in sources for p in (s.image, s.mask, s.objects) if isinstance(p, str))
    refuse_overwriting(outputs, itertools.chain(filter(is_spreadsheet, paths), files))

    table = extract_sources(sources, settings, threads, True, progress=sys.stderr.isatty())
    table.save(output)

    report_failures(table.failures, str(outputs[-1]))
    for note in table.notes:
        say(f"Note: {note}.")
    seconds = time.perf_counter() - started
    say(
        f"Wrote {output}: {_contents(table)} from {count(len(sources), 'file')} in {seconds:.1f} s"
        f" ({simd_target()}, {count(threads, 'thread')}){_gaps(table)}."
    )
    if table.failures:
        sys.exit(1)


def _contents(table: FeatureTable) -> str:
    return f"{count(len(table), 'row')} × {count(len(table.names), 'feature')}"


def _gaps(table: FeatureTable) -> str:
    failed = len(table.failures)
    partial = sum("note" in row for row in table.rows) - failed
    return (f"; {count(failed, 'file')} failed" if failed else "") + (
        f"; NaN in {count(partial, 'row')}, whose note says why" if partial else ""
    )
