"""Giving each source its mask and label image: by file name, or by position."""

import errno
import itertools
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from typing import Any

import numpy as np

from ...errors import ImageError
from ..arrays import is_array
from ..picture import Picture, Role
from .mask_names import ANY_SUFFIX, SUFFIXES, loose, stem_of
from .search import list_folder
from .source import Source, is_path, is_pillow, picture_in_memory


class MaskFolder:
    """A folder of masks or label images, paired with images by relative path and stem."""

    def __init__(self, folder: str, role: Role, image_folders: Iterable[str]) -> None:
        self.folder, self.role = folder, role
        self._inside = os.path.join(os.path.realpath(folder), "")
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for relative in list_folder(folder, image_folders).images:
            stem = stem_of(relative)
            for key in {loose(stem), loose(ANY_SUFFIX.sub("", stem))}:
                self._by_stem[key].append(relative)

    def beside_their_images(self, paths: Collection[str]) -> set[str]:
        """Those of `paths` that lie in this folder and are named as another one's mask."""
        stems = {loose(name) for path in paths for name in (path, stem_of(path))}
        named = ((path, ANY_SUFFIX.subn("", stem_of(path))) for path in paths)
        return {
            path
            for path, (stem, has_suffix) in named
            if has_suffix
            and loose(stem) in stems
            and os.path.realpath(path).startswith(self._inside)
        }

    def mask_of(self, path: str, shortest: str) -> str:
        """Match as much of the end of `path` as possible, and at least its part `shortest`."""
        parts = os.path.abspath(path).split(os.sep)[1:]
        for start in range(len(parts) - shortest.count("/")):
            if found := self._candidates(path, "/".join(parts[start:])):
                break
        else:
            stem = stem_of(shortest)
            raise ImageError(
                f"{shortest} has no {self.role} in {self.folder}: expected an image file named"
                f" {stem}, or {stem}_mask or {stem}_labels"
            )
        if len(found) > 1:
            raise ImageError(
                f"{shortest} has more than one {self.role} in {self.folder}: keep one of "
                + ", ".join(found)
            )
        return os.path.join(self.folder, found[0])

    def pair(self, sources: list[Source]) -> list[Source]:
        """An image without one of its own fails by itself, unless none has any."""
        found: dict[int, str | ImageError] = {}
        users: dict[str, dict[str, str]] = defaultdict(dict)
        for k, source in enumerate(sources):
            if isinstance(path := source.image, str):
                try:
                    found[k] = own = self.mask_of(
                        path, source.pairing_name or os.path.basename(path)
                    )
                    users[own][stem_of(os.path.abspath(path))] = path
                except ImageError as error:
                    found[k] = error.with_traceback(None)
        for k, mask in found.items():
            if isinstance(mask, str) and len(users[mask]) > 1:
                first, second = itertools.islice(users[mask].values(), 2)
                found[k] = ImageError(
                    f"{first} and {second} would share the {self.role} {mask}: give"
                    f" {self.folder} the same subfolders as the images"
                )
        errors = [each for each in found.values() if isinstance(each, ImageError)]
        if errors and len(errors) == len(found):
            raise errors[0]
        paired = sources.copy()
        for k, mask in found.items():
            if isinstance(mask, ImageError):
                paired[k] = sources[k]._replace(image=mask)
            else:
                paired[k] = with_region(sources[k], self.role, mask)
        return paired

    def _candidates(self, path: str, relative: str) -> list[str]:
        stem = stem_of(relative)
        names = self._by_stem.get(loose(stem), []) + self._by_stem.get(loose(relative), [])
        found = [name for name in names if not _same_path(os.path.join(self.folder, name), path)]
        if len(found) > 1:  # Names that differ only in case can each have their own.
            found = [name for name in found if name.startswith(stem)] or found
            # Cellpose leaves its own state beside its labels.
            found = [name for name in found if not name.endswith("_seg.npy")] or found
        if len(found) > 1 and all(ANY_SUFFIX.search(stem_of(name)) for name in found):
            own = re.compile(rf"[-_. ]({SUFFIXES[self.role]})$", re.IGNORECASE)
            found = [name for name in found if own.search(stem_of(name))] or found
        return found


def pair_by_name(
    sources: list[Source], regions: Mapping[Role, Any], image_folders: list[str]
) -> list[Source]:
    folders = [
        MaskFolder(os.fspath(given), role, image_folders)
        for role, given in regions.items()
        if is_path(given) and os.path.isdir(given)
    ]
    if any(isinstance(source.name, int) for source in sources):
        raise ValueError("a folder of masks or labels pairs by file name: give the images as files")
    paths = [source.image for source in sources if isinstance(source.image, str)]
    beside = set().union(*(folder.beside_their_images(paths) for folder in folders))
    sources = [source for source in sources if source.image not in beside]
    for folder in folders:
        sources = folder.pair(sources)
    return sources


def pair_by_position(
    sources: Iterable[Source], given: Any, role: Role, one_image: bool, volumes: bool = False
) -> Iterator[Source]:
    def read(item: Any, keep: bool, whose: object = "the images") -> str | Picture:
        if is_path(item):
            return str(os.fspath(item))
        picture = picture_in_memory(item, None, keep, volumes)
        if isinstance(picture, ImageError):
            raise ImageError(f"the {role} of {whose}: {picture}")
        return picture

    if is_path(given) and not os.path.exists(given):
        raise FileNotFoundError(errno.ENOENT, f"no such {role} or folder", os.fspath(given))
    is_one_array = is_array(given) and (
        np.ndim(given) <= 3 if volumes else np.ndim(given) == 2 or (one_image and len(given) > 1)
    )
    if is_path(given) or is_pillow(given) or is_one_array:
        shared = read(given, keep=False)
        yield from (with_region(source, role, shared) for source in sources)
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
                f" give one for each image, or one {3 if volumes else 2}-D array for them all"
            )
        yield (source if item is None else with_region(source, role, read(item, keep, source.name)))


def with_region(source: Source, role: Role, mask: str | Picture) -> Source:
    return source._replace(mask=mask) if role == "mask" else source._replace(objects=mask)


def _same_path(first: str, second: str) -> bool:
    same_name = os.path.basename(first) == os.path.basename(second)
    return (
        same_name
        and os.path.realpath(first) == os.path.realpath(second)
        and not os.path.islink(first)
    )
