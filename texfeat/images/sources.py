"""From whatever the caller passes as images, masks and objects to one stream of sources."""

import errno
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np

from ..errors import ImageError
from ..spreadsheets import is_spreadsheet
from .arrays import as_array, as_batch, from_array, is_array
from .files import has_image_suffix, read_pictures
from .manifest import read_manifest
from .partners import PartnerFolder, Role
from .picture import Picture
from .search import SIDECAR_SUFFIX, find_images, has_sidecar


class Source(NamedTuple):
    """One image or image file. It is checked and decoded only when it is measured."""

    name: str | int
    """A path, or the position of an image that is in memory."""
    image: str | Picture | ImageError
    mask: str | Picture | None = None
    objects: str | Picture | None = None
    metadata: Mapping[str, str] | None = None
    pairing_name: str | None = None
    """Its path within the folder that was searched."""


def pictures_of(
    source: Source, channel_axis: int | None, folder: str = "", indices: bool = False
) -> Iterable[tuple[Picture, str | None]]:
    """The pages, each with a hash if they come from a file. Relative paths start at `folder`."""
    if isinstance(source.image, ImageError):
        raise source.image
    if isinstance(source.image, str):
        return read_pictures(os.path.join(folder, source.image), channel_axis, indices)
    return [(source.image, None)]


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def is_data_frame(value: object) -> bool:
    return hasattr(value, "columns") and hasattr(value, "notna")


def collect_sources(
    images: Any, masks: Any = None, objects: Any = None, channel_axis: int | None = None
) -> list[Source] | Iterator[Source]:
    """A list where the input can be counted, so that faults show before any work is done."""
    partners: dict[Role, Any] = {"mask": masks, "label image": objects}
    partner_folders = [os.fspath(p) for p in partners.values() if is_path(p) and os.path.isdir(p)]
    sources: Iterable[Source]
    if is_path(images) and not os.path.lexists(images):
        raise FileNotFoundError(errno.ENOENT, "no such file or folder", os.fspath(images))
    if is_path(images) or _is_pillow(images) or is_data_frame(images):
        images = [images]
    elif is_array(images):
        images, channel_axis = list(as_batch(as_array(images), channel_axis)[0]), None
    elif not isinstance(images, Iterable) or isinstance(images, bytes | Mapping):
        raise TypeError(
            "images must be an array, a Pillow image, a path or an iterable of them, not "
            + type(images).__name__
        )
    elif isinstance(images, set | frozenset):
        images = sorted(images)

    counted = isinstance(images, Sequence | np.ndarray)
    alone = counted and len(images) == 1
    if isinstance(images, list | tuple) and not alone:
        images = _without_tables(images)
    sources = itertools.chain.from_iterable(
        _expand(os.fspath(item), alone, partner_folders)
        if is_path(item)
        else [Source(*entry) for entry in read_manifest(item)]
        if is_data_frame(item)
        else [Source(position, _in_memory(item, channel_axis, keep=not counted))]
        for position, item in enumerate(images)
    )
    if partner_folders:
        folders = (
            [os.fspath(p) for p in images if is_path(p) and os.path.isdir(p)] if counted else []
        )
        sources, counted = _pair_by_name(list(sources), partners, folders), True
    one_image = counted and len(sources := list(sources)) == 1
    for role, given in partners.items():
        if given is not None and not (is_path(given) and os.fspath(given) in partner_folders):
            sources = _pair_by_position(sources, given, role, one_image)
    return list(sources) if counted else iter(sources)


def _without_tables(items: Sequence[Any]) -> Sequence[Any]:
    """A shell's * also brings the tables that lie among the images."""
    paths = [os.fspath(item) for item in items if type(item) is not np.ndarray and is_path(item)]
    described = {
        path.removesuffix(SIDECAR_SUFFIX) for path in paths if path.endswith(SIDECAR_SUFFIX)
    }
    tables = [p for p in paths if not has_image_suffix(p) or p.endswith(".npy") or p in described]
    saved = {each for path in tables if has_sidecar(path) for each in (path, path + SIDECAR_SUFFIX)}
    manifests = [path for path in tables if is_spreadsheet(path) and path not in saved]
    if manifests and any(has_image_suffix(path) for path in paths):
        raise ValueError(
            f"{manifests[0]} is a table among image files: give a manifest, or the images, or their"
            " folder"
        )
    return [i for i in items if not (is_path(i) and os.fspath(i) in saved)] if saved else items


def _expand(path: str, alone: bool, partner_folders: list[str]) -> list[Source]:
    if os.path.isdir(path):
        found = find_images(path, partner_folders)
        if not found:
            raise ValueError(
                f"there are no images in {path}: texfeat looks for JPEG, PNG, TIFF, BMP, WebP, GIF,"
                " .npy, HEIC and DICOM files, in subfolders too"
            )
        files = ((relative, os.path.join(path, relative)) for relative in found)
        return [
            Source(_printable(relative if alone else file), file, pairing_name=relative)
            for relative, file in files
        ]
    if is_spreadsheet(path):
        return [Source(*entry) for entry in read_manifest(path)]
    return [Source(_printable(path), path)]


def _in_memory(
    item: Any, channel_axis: int | None, keep: bool, indices: bool = False
) -> Picture | ImageError:
    """With `keep` the pixels are copied, since a generator may fill the same buffer again."""
    try:
        if type(item) is np.ndarray or not _is_pillow(item):
            if not (hasattr(item, "__array__") or isinstance(item, list | tuple)):
                raise ImageError(f"this is not an array, an image or a path: {type(item).__name__}")
            array = as_array(item)
            return from_array(array.copy() if keep else array, channel_axis)
        from .photos import from_pillow

        return from_pillow(item, indices)
    except (ValueError, OSError) as error:
        return ImageError(str(error))


def _pair_by_name(
    sources: list[Source], partners: Mapping[Role, Any], image_folders: list[str]
) -> list[Source]:
    folders = [
        PartnerFolder(os.fspath(given), role, image_folders)
        for role, given in partners.items()
        if is_path(given) and os.path.isdir(given)
    ]
    if not all(isinstance(source.image, str) for source in sources):
        raise ValueError("a folder of masks or labels pairs by file name: give the images as files")
    paths = [str(source.image) for source in sources]
    beside = set().union(*(folder.beside_their_images(paths) for folder in folders))
    paired = []
    for source, path in zip(sources, paths, strict=True):
        if path in beside:
            continue
        name = source.pairing_name or os.path.basename(path)
        for folder in folders:
            source = _with_partner(source, folder.role, folder.partner_of(path, name))
        paired.append(source)
    return paired


def _pair_by_position(
    sources: Iterable[Source], given: Any, role: Role, one_image: bool
) -> Iterator[Source]:
    def partner(item: Any, keep: bool, whose: object = "the images") -> str | Picture:
        if is_path(item):
            return str(os.fspath(item))
        picture = _in_memory(item, None, keep, indices=True)
        if isinstance(picture, ImageError):
            raise ImageError(f"the {role} of {whose}: {picture}")
        return picture

    if is_path(given) and not os.path.exists(given):
        raise FileNotFoundError(errno.ENOENT, f"no such {role} or folder", os.fspath(given))
    is_one_array = is_array(given) and (np.ndim(given) == 2 or (one_image and len(given) > 1))
    if is_path(given) or _is_pillow(given) or is_one_array:
        shared = partner(given, keep=False)
        yield from (_with_partner(source, role, shared) for source in sources)
        return
    if not isinstance(given, Iterable) or isinstance(given, Mapping | Set):
        raise TypeError(
            f"give {role}s as an array, an image, a path, or a list in the order of the images, not"
            f" as a {type(given).__name__}"
        )
    missing: Any = object()
    keep = not isinstance(given, Sequence | np.ndarray)
    for source, item in itertools.zip_longest(sources, given, fillvalue=missing):
        if source is missing or item is missing:
            raise ValueError(
                f"there are {'more' if source is missing else 'fewer'} {role}s than images:"
                " give one for each image, or one 2-D array for them all"
            )
        yield (
            source
            if item is None
            else _with_partner(source, role, partner(item, keep, source.name))
        )


def _with_partner(source: Source, role: Role, partner: str | Picture) -> Source:
    return source._replace(mask=partner) if role == "mask" else source._replace(objects=partner)


def _is_pillow(value: object) -> bool:
    return hasattr(value, "getbands")  # Spares array users the import.


def _printable(path: str) -> str:
    """Bytes of a file name that are not UTF-8 become escapes, so that every format can hold it."""
    return os.fsencode(path).decode(errors="backslashreplace")
