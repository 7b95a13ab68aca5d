"""Which sources are volumes, and making one source of the slices of each DICOM series."""

import os
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ...errors import ImageError, storable
from ..formats.table import has_image_suffix, has_volume_suffix
from ..volumes.headers import Header, is_dicom, read_header, refusal_of, split_series
from ..volumes.series import has_two_orders, in_stacks
from .source import Source


def are_volumes(sources: Sequence[Source]) -> bool:
    """Whether at least half of them say so. The others then fail, each by itself."""
    return bool(sources) and 2 * sum(map(is_plainly_a_volume, sources)) >= len(sources)


def is_plainly_a_volume(source: Source) -> bool:
    """By its name or its mask's, or as a folder that a manifest lists."""
    for path in (source.image, source.mask, source.objects):
        if isinstance(path, str) and has_volume_suffix(path):
            return True
    is_listed = source.metadata is not None and isinstance(source.image, str)
    return (
        is_listed and not has_image_suffix(str(source.image)) and os.path.isdir(str(source.image))
    )


def join_slices(
    sources: Sequence[Source], passed_over: Counter[str], keeps_contours: bool
) -> list[Source]:
    """Each series takes the place of its first file. A manifest's rows stay as they are.

    An RTSTRUCT or a SEG that is kept will fail, and so say that it was not used as a mask.
    """
    headers: dict[str, Header] = {}
    joined: dict[int, Source] = {}
    places: dict[str, int] = {}
    for k, source in enumerate(sources):
        path = source.image
        if not (isinstance(path, str) and source.metadata is None and is_dicom(path)):
            joined[k] = source
            continue
        try:
            headers[path], places[path] = read_header(path), k
        except ImageError as error:
            joined[k] = source._replace(image=error.with_traceback(None))
            continue
        if (contours := headers[path].contours) and keeps_contours:
            joined[k] = source._replace(image=refusal_of(contours))
        elif not headers[path].shape:
            passed_over[f"DICOM {contours or 'without an image'}"] += 1

    found = split_series(headers.values())
    in_folder = Counter(os.path.dirname(series[0].path) for series in found)
    for series in found:
        k = places[series[0].path]
        is_alone = in_folder[os.path.dirname(series[0].path)] == 1
        joined[k] = sources[k] if len(series) == 1 else _of_series(sources[k], series, is_alone)
    return [joined[k] for k in sorted(joined)]


def with_chosen_label(source: Source) -> Source:
    """For volumes, a PyRadiomics manifest's Label is the mask's, and is no class."""
    if source.label is None or source.metadata is None:
        return source
    return source._replace(metadata={k: v for k, v in source.metadata.items() if k != "Label"})


def check_order_of_slices(sources: Sequence[Source], stack: ArrayLike) -> None:
    """A stack of masks pairs with a folder's files by their names, so a series must follow them."""
    paths = [s.image for s in sources if isinstance(s.image, str) and s.metadata is None]
    if np.ndim(stack) != 3 or len(paths) < 2 or not all(map(is_dicom, paths)):
        return
    try:
        found = split_series(map(read_header, paths))
        stacks = in_stacks(found[0]) if len(found) == 1 else []
    except ImageError:
        return  # They are no volume, and so have no order but that of their names.
    if len(stacks) == 1 and (
        has_two_orders(stacks[0]) or [frame.header.path for frame in stacks[0]] != paths
    ):
        raise ImageError(
            "the DICOM files' names or numbers do not follow their positions, so a stack of masks"
            " could land upside down: list the files in the order of the masks, or give a NIfTI or"
            " NRRD mask with the image's geometry"
        )


def _of_series(first: Source, series: Sequence[Header], is_alone: bool) -> Source:
    """It is named by its folder, or by its first file if the folder has other series."""
    folder = os.path.dirname(series[0].path) or os.curdir
    source = first._replace(slices=tuple(each.path for each in series))
    if not is_alone:
        return source
    return source._replace(
        image=folder,
        name=os.path.dirname(str(first.name)) or storable(os.path.normpath(folder)),
        pairing_name=first.pairing_name and os.path.dirname(first.pairing_name),
    )
