"""From whatever the caller passes as images, masks and objects to one stream of sources."""

import errno
import glob
import itertools
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from typing import Any

import numpy as np

from ...errors import ImageError, storable
from ...files import sidecars
from ...files.spreadsheets import is_spreadsheet
from ..arrays import is_array, split_batch, split_volumes
from ..formats.table import has_image_suffix, has_volume_suffix
from ..picture import Role
from .pairing import pair_by_name, pair_by_position
from .search import describe_passed_over, folders_without_sidecars, list_folder, unreadable_folder
from .source import ImageSource, Source, is_data_frame, is_path, is_pillow, picture_in_memory
from .stray_masks import find_stray_masks
from .volume_pairing import pair_volumes, split_off_masks
from .volume_sources import are_volumes, check_order_of_slices, join_slices, with_chosen_label


def collect_sources(
    images: ImageSource,
    masks: "ImageSource | None" = None,
    objects: "ImageSource | None" = None,
    channel_axis: int | None = None,
    passed_over: Counter[str] | None = None,
    volumes: bool = False,
) -> list[Source] | Iterator[Source]:
    """A list where the input can be counted, so that faults show before any work is done.

    The other files of any folders are counted in `passed_over`. Without `volumes`, the sources are
    volumes only if their files say so.
    """
    passed_over = Counter() if passed_over is None else passed_over
    regions: dict[Role, Any] = {"mask": masks, "label image": objects}
    mask_folders = [os.fspath(p) for p in regions.values() if is_path(p) and os.path.isdir(p)]
    volumes = volumes or any(map(_names_volumes, regions.values()))
    if not is_data_frame(images) and is_array(images):
        split: Callable[..., list[Any]] = split_volumes if volumes else split_batch
        images, channel_axis = split(images, channel_axis), None
    items = _items(images)
    counted = isinstance(items, Sequence)
    alone = isinstance(items, Sequence) and len(items) == 1

    def expand(position: int, item: Any) -> list[Source]:
        if is_path(item):
            return _expand(os.fspath(item), alone, mask_folders, passed_over, volumes)
        if is_data_frame(item):
            return _listed_in(item)
        return [Source(position, picture_in_memory(item, channel_axis, not counted, volumes))]

    sources: Iterable[Source] = (s for pair in enumerate(items) for s in expand(*pair))
    ahead = list(sources if counted else itertools.islice(sources, 1))
    sources = ahead if counted else itertools.chain(ahead, sources)
    folders = []
    if counted and (masks is not None or objects is not None):
        folders = [os.fspath(p) for p in items if is_path(p) and os.path.isdir(p)]
    if volumes or are_volumes(ahead):
        return _as_volumes(sources, regions, folders, passed_over)
    for given in regions.values() if folders or is_path(images) else ():
        if is_array(given):
            check_order_of_slices(ahead, given)
    if mask_folders:
        sources, counted = pair_by_name(list(sources), regions, folders), True
    one_image = counted and len(sources := list(sources)) == 1
    for role, given in regions.items():
        if given is not None and not (is_path(given) and os.fspath(given) in mask_folders):
            sources = pair_by_position(sources, given, role, one_image)
    return _knowing_of_sidecars(list(sources)) if counted else iter(sources)


def _names_volumes(given: object) -> bool:
    first = given[0] if isinstance(given, list | tuple) and given else given
    return isinstance(first, str | os.PathLike) and has_volume_suffix(os.fspath(first))


def _as_volumes(
    found: Iterable[Source],
    regions: Mapping[Role, Any],
    image_folders: list[str],
    passed_over: Counter[str],
) -> list[Source] | Iterator[Source]:
    """Files are all listed first, to be joined and paired. A generator's arrays come one by one."""
    given = {role: each for role, each in regions.items() if each is not None}
    stream = iter(found)
    ahead = list(itertools.islice(stream, 1))
    sources: Iterable[Source] = itertools.chain(ahead, stream)
    is_counted = isinstance(found, list) or any(isinstance(each.name, str) for each in ahead)
    if is_counted:
        sources = join_slices(list(sources), passed_over, keeps_contours=not given)
        if not given or any(map(is_path, given.values())):
            sources, own_masks = split_off_masks(sources)
            if own_masks:
                passed_over["taken for masks"] += len(own_masks)
            if own_masks and not given:
                sources = pair_volumes(sources, own_masks, "mask")
    for role, each in given.items():
        if (masks := _masks_named_by(each, image_folders)) is not None:
            sources = pair_volumes(list(sources), masks, role)
        else:
            sources = pair_by_position(sources, each, role, one_image=False, volumes=True)
    marked = (with_chosen_label(source)._replace(is_volume=True) for source in sources)
    return list(marked) if is_counted else marked


def _masks_named_by(given: Any, image_folders: list[str]) -> list[Source] | None:
    """Those in a folder or a glob, unless that is one DICOM series, and so a single mask."""
    if not is_path(given) or os.path.isfile(path := os.fspath(given)):
        return None
    if os.path.isdir(path):
        start, listed = os.path.join(path, ""), list_folder(path, image_folders).images
        files = [Source(start + name, start + name, pairing_name=name) for name in listed]
    else:
        root = os.path.dirname(re.split(r"[*?[]", os.path.expanduser(path))[0]) or os.curdir
        files = [Source(f, f, pairing_name=os.path.relpath(f, root)) for f in _matching(path)]
    masks = join_slices(files, Counter(), keeps_contours=True)
    return None if [mask.pairing_name for mask in masks] == [""] else masks


def _is_glob(item: object) -> bool:
    return type(item) is str and ("*" in item or "?" in item) and not os.path.lexists(item)


def _matching(pattern: str) -> list[str]:
    """What a path that does not exist stands for, as a shell's glob."""
    if not (found := sorted(glob.glob(os.path.expanduser(pattern), recursive=True))):
        raise FileNotFoundError(errno.ENOENT, "no such file or folder", pattern)
    return found


def _knowing_of_sidecars(sources: list[Source]) -> list[Source]:
    unknown = {
        k: s.image
        for k, s in enumerate(sources)
        if isinstance(s.image, str) and s.may_have_sidecars
    }
    bare = folders_without_sidecars(unknown.values())
    for k, path in unknown.items() if bare else ():
        if os.path.dirname(path) in bare:
            sources[k] = sources[k]._replace(may_have_sidecars=False)
    return sources


def _items(images: Any) -> Iterable[Any]:
    if isinstance(images, list | tuple) and any(map(_is_glob, images)):
        images = [
            found for each in images for found in (_matching(each) if _is_glob(each) else [each])
        ]
    elif is_path(images) and not os.path.lexists(images):
        images = _matching(os.fspath(images))
    if is_path(images) or is_pillow(images) or is_data_frame(images):
        return [images]
    if not isinstance(images, Iterable) or isinstance(images, bytes | Mapping):
        raise TypeError(
            "images must be an array, a Pillow image, a path or an iterable of them, not "
            + type(images).__name__
        )
    if isinstance(images, Set):
        return sorted(images)
    if isinstance(images, np.ndarray | list | tuple):
        return list(images) if len(images) == 1 else _without_tables(list(images))
    return images


def _without_tables(items: Sequence[Any]) -> Sequence[Any]:
    """A shell's * also brings the tables that lie among the images."""
    paths = [os.fspath(item) for item in items if type(item) is not np.ndarray and is_path(item)]
    described = sidecars.names_with_sidecars(paths)
    tables = [p for p in paths if not has_image_suffix(p) or p.endswith(".npy") or p in described]
    saved = {
        each
        for path in tables
        if sidecars.has_sidecar(path)
        for each in (path, path + sidecars.SUFFIX)
    }
    manifests = [path for path in tables if is_spreadsheet(path) and path not in saved]
    if manifests and any(has_image_suffix(path) for path in paths):
        raise ValueError(
            f"{manifests[0]} is a table among image files: give a manifest, or the images, or their"
            " folder"
        )
    return [i for i in items if not (is_path(i) and os.fspath(i) in saved)] if saved else items


def _expand(
    path: str, alone: bool, mask_folders: list[str], passed_over: Counter[str], volumes: bool
) -> list[Source]:
    if os.path.isdir(path):
        return _search(path, alone, mask_folders, passed_over, volumes)
    if is_spreadsheet(path):
        return _listed_in(path)
    return [Source(storable(path), path)]


def _listed_in(manifest: Any) -> list[Source]:
    from .manifest import read_manifest

    return [Source(*entry) for entry in read_manifest(manifest)]


def _search(
    folder: str, alone: bool, mask_folders: list[str], passed_over: Counter[str], volumes: bool
) -> list[Source]:
    try:
        listing = list_folder(folder, mask_folders)
    except OSError as error:
        if alone:
            raise
        return [Source(storable(folder), ImageError(unreadable_folder(error)))]
    if masks := set() if volumes else find_stray_masks(folder, listing.images):
        listing.passed_over["masks" if len(masks) > 1 else "mask"] = len(masks)
    passed_over += listing.passed_over
    found = sorted({*listing.images, *listing.unreadable} - masks)
    if alone and not found:
        others = describe_passed_over(listing.passed_over)
        raise ValueError("; ".join([f"there are no images in {folder} or its subfolders", *others]))

    start = os.path.join(folder, "")

    def source(relative: str) -> Source:
        file = start + relative
        reason = listing.unreadable.get(relative)
        return Source(
            storable(relative if alone else file),
            file if reason is None else ImageError(reason),
            pairing_name=relative,
            may_have_sidecars=relative in listing.near_sidecars,
        )

    return list(map(source, found))
