"""texfeat extract"""

import os
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from ..extraction import extract_sources
from ..hardware import simd_target, thread_count
from ..images.sources import Source, collect_sources
from ..storage import output_files
from ..storage.atomic import check_writable
from ..table import FeatureTable
from .messages import count, report_failures, say
from .options import (
    ListCommand,
    Values,
    family_options,
    image_options,
    jobs_option,
    settings_from,
    wrong_usage,
)

EXISTING = click.Path(exists=True, readable=False)


@click.command(cls=ListCommand)
@click.argument("paths", metavar="SOURCE...", nargs=-1, required=True, type=EXISTING)
@click.option(
    "-o", "--output", required=True, metavar="FILE", help="A .npy, .csv or .parquet file."
)
@family_options
@click.option("--masks", type=EXISTING, metavar="DIR", help="Masks, named like the images.")
@click.option("--objects", type=EXISTING, metavar="DIR", help="Label images: a row per label.")
@click.option("--tile", type=Values("[x×,]"), metavar="N|ROWSxCOLS", help="A row per tile.")
@image_options
@jobs_option
def extract(
    paths: Sequence[str],
    output: str,
    masks: str | None,
    objects: str | None,
    jobs: int,
    **options: Any,
) -> None:
    """Compute features for images, and save them as a table.

    A SOURCE is an image, a folder (searched at any depth) or a manifest: a CSV or Excel table of
    paths. A file that cannot be read keeps a row of NaN, and makes the exit status 1.
    """
    started = time.perf_counter()
    settings = settings_from(**options)
    with wrong_usage():
        threads = thread_count(jobs)
        outputs = output_files(output)
        if objects and settings.tile:
            raise ValueError("--objects and --tile cannot be combined: a row is one or the other")
    for file in outputs:
        check_writable(file)
    sources = list(collect_sources(paths, masks, objects))
    refuse_overwriting(outputs, paths, sources)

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


def refuse_overwriting(
    outputs: Iterable[Path], paths: Iterable[str], sources: Iterable[Source]
) -> None:
    existing = [output for output in outputs if output.exists()]
    if not existing:
        return
    files = {p for s in sources for p in (s.image, s.mask, s.objects) if isinstance(p, str)}
    for output in existing:
        written = output.stat()
        for path in files.union(paths):
            if os.path.exists(path) and os.path.samestat(written, os.stat(path)):
                raise click.UsageError(f"{output} is also an input: choose another output")


def _contents(table: FeatureTable) -> str:
    return f"{count(len(table), 'row')} × {count(len(table.names), 'feature')}"


def _gaps(table: FeatureTable) -> str:
    failed = len(table.failures)
    partial = sum("note" in row for row in table.rows) - failed
    return (f"; {count(failed, 'file')} failed" if failed else "") + (
        f"; NaN in {count(partial, 'row')}, whose note says why" if partial else ""
    )
