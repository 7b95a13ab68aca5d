"""texfeat map"""

import sys
import time
from pathlib import Path
from typing import Any

import click

from ..extraction.settings import check_settings
from ..hardware import thread_count
from .messages import count, say
from .options import (
    ListCommand,
    extraction_from,
    family_options,
    jobs_option,
    overwrite_option,
    pixel_options,
    refuse_overwriting,
    wrong_usage,
)

FILE = click.Path(exists=True, dir_okay=False)


@click.command("map", cls=ListCommand)
@click.argument("image", type=FILE)
@click.option("-o", "--output", required=True, metavar="FILE", help="A .tif, .npy or .png file.")
@click.option("--window", default=7, show_default=True, help="The side of the window, odd.")
@click.option("--step", default=1, show_default=True, help="The distance between windows.")
@click.option("--mask", "--masks", type=FILE, help="Only pixels where this is not black count.")
@family_options("glcm")
@pixel_options
@jobs_option
@overwrite_option
def map_command(
    image: str,
    output: str,
    window: int,
    step: int,
    mask: str | None,
    n_jobs: int,
    overwrite: bool,
    **options: Any,
) -> None:
    """Compute features in a window round every pixel of IMAGE.

    A .tif or .npy output has a float32 band for each feature. A .png is a sheet to look at.
    """
    from ..files.atomic import check_writable
    from ..maps.job import check_window, open_map
    from ..maps.outputs import map_files, save_map

    started = time.perf_counter()
    settings = check_settings(
        **extraction_from(**options | {"features": options["features"] or ["glcm"]})
    )
    with wrong_usage():
        threads = thread_count(n_jobs)
        check_window(window, step)
        files = map_files(Path(output))
    refuse_overwriting(files, filter(None, [image, mask]), overwrite)
    for file in files:
        check_writable(file)
    with open_map(image, mask, settings, window, step) as job:
        save_map(job, image, Path(output), threads, progress=sys.stderr.isatty())
    for note in job.notes:
        say(f"Note: {note}.")
    ranges = ", ".join(dict.fromkeys(f"{low:.7g} to {high:.7g}" for low, high in job.ranges))
    contents = (
        f"{count(len(job.settings.names), 'feature')} of {job.shape[0]:,}×{job.shape[1]:,} cells"
    )
    seconds = time.perf_counter() - started
    say(f"Wrote {output}: {contents}, over the range {ranges}, in {seconds:.1f} s.")
