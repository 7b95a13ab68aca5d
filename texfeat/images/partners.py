"""Masks and label images: pairing them with images, and reading them."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Literal, TypeAlias

import numpy as np

from ..errors import ImageError
from .arrays import kernel_pixels
from .files import read_pictures
from .picture import Array, Picture, describe_shape
from .search import find_images

Role: TypeAlias = Literal["mask", "label image"]

SUFFIXES: dict[Role, str] = {
    "mask": "(cp_)?masks?|roi|gt",
    "label image": "(cp_)?masks|seg|segm|segmentation|labels?|lbl|objects?",
}
ANY_SUFFIX = re.compile(rf"[-_. ]({'|'.join(SUFFIXES.values())})$", re.IGNORECASE)


class PartnerFolder:
    """A folder of masks or label images, paired with images by relative path and stem."""

    def __init__(self, folder: str, role: Role, image_folders: Iterable[str]) -> None:
        self.folder, self.role = folder, role
        self._inside = os.path.join(os.path.realpath(folder), "")
        self._users: dict[str, str] = {}
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for relative in find_images(folder, image_folders):
            stem = _stem(relative)
            for key in {_loose(stem), _loose(ANY_SUFFIX.sub("", stem))}:
                self._by_stem[key].append(relative)

    def beside_their_images(self, paths: Collection[str]) -> set[str]:
        """Those of `paths` that lie in this folder and are named as another one's partner."""
        stems = {_loose(name) for path in paths for name in (path, _stem(path))}
        named = ((path, ANY_SUFFIX.subn("", _stem(path))) for path in paths)
        return {
            path
            for path, (stem, has_suffix) in named
            if has_suffix
            and _loose(stem) in stems
            and os.path.realpath(path).startswith(self._inside)
        }

    def partner_of(self, path: str, shortest: str) -> str:
        """Match as much of the end of `path` as possible, and at least its part `shortest`."""
        parts = os.path.abspath(path).split(os.sep)[1:]
        for start in range(len(parts) - shortest.count("/")):
            if found := self._candidates(path, "/".join(parts[start:])):
                break
        else:
            stem = _stem(shortest)
            raise ValueError(
                f"{shortest} has no {self.role} in {self.folder}: expected an image file named"
                f" {stem}, or {stem}_mask or {stem}_labels"
            )
        if len(found) > 1:
            raise ValueError(
                f"{shortest} has more than one {self.role} in {self.folder}: keep one of "
                + ", ".join(found)
            )
        other = self._users.setdefault(found[0], path)
        if _stem(os.path.abspath(other)) != _stem(os.path.abspath(path)):
            raise ValueError(
                f"{other} and {path} would share the {self.role} {found[0]}: give {self.folder}"
                " the same subfolders as the images"
            )
        return os.path.join(self.folder, found[0])

    def _candidates(self, path: str, relative: str) -> list[str]:
        stem = _stem(relative)
        names = self._by_stem.get(_loose(stem), []) + self._by_stem.get(_loose(relative), [])
        found = [name for name in names if not _same_path(os.path.join(self.folder, name), path)]
        if len(found) > 1:  # Names that differ only in case can each have their own.
            found = [name for name in found if name.startswith(stem)] or found
            # Cellpose leaves its own state beside its labels.
            found = [name for name in found if not name.endswith("_seg.npy")] or found
        if len(found) > 1 and all(ANY_SUFFIX.search(_stem(name)) for name in found):
            own = re.compile(rf"[-_. ]({SUFFIXES[self.role]})$", re.IGNORECASE)
            found = [name for name in found if own.search(_stem(name))] or found
        return found


class Partner:
    """Gives each page of an image its mask or labels. One page can serve them all."""

    def __init__(self, source: str | Picture, role: Role, folder: str = "") -> None:
        self._role = role
        self._name = f"the {role} {source}" if isinstance(source, str) else f"the {role}"
        self._pages: Iterator[Picture] = (
            (picture for picture, _ in read_pictures(os.path.join(folder, source), indices=True))
            if isinstance(source, str)
            else iter([source])
        )
        self._shared: Array | None = None

    def next_for(self, image: Picture) -> Array:
        values = self._shared
        if values is None:
            try:
                picture = next(self._pages, None)
                if picture and _is_stack_for(picture, image):
                    self._pages = (Picture(p, page=k) for k, p in enumerate(picture.pixels))
                    picture = next(self._pages)
                if picture is None:
                    raise ImageError("it has fewer pages than the image")
                values = as_mask(picture) if self._role == "mask" else as_labels(picture)
            except ImageError as error:
                raise ImageError(f"{self._name}: {error}") from error
            if picture.page is None:
                self._shared = values
        if values.shape != image.pixels.shape[:2]:
            raise ImageError(
                f"the image is {describe_shape(image.pixels.shape[:2])} (rows × columns), but"
                f" {self._name} is {describe_shape(values.shape)}"
            )
        return values

    def check_used_up(self) -> None:
        if self._shared is None and next(self._pages, None) is not None:
            raise ImageError(f"{self._name} has more pages than the image")


def _is_stack_for(partner: Picture, image: Picture) -> bool:
    shape = partner.pixels.shape
    return len(shape) == 3 and shape[1:] == image.pixels.shape[:2] != shape[:2]


def as_mask(picture: Picture) -> Array:
    """One byte per pixel, not zero inside."""
    values = picture.pixels
    if values.dtype.kind not in "buif":
        raise ImageError(f"it must hold numbers, not {values.dtype}")
    if picture.lossy:  # Compression leaves faint specks all round a shape.
        values = values > values.max() / 2
    elif values.dtype.kind == "f":
        values = np.abs(values) > 0  # NaN is outside.
    elif values.dtype not in (np.uint8, np.bool_):
        values = values != 0
    if picture.valid is not None:
        # A shape painted in black on a transparent ground is still a shape.
        visible = np.atleast_3d(picture.valid)
        values = np.logical_and(np.atleast_3d(values), visible)
        if not values.any() and picture.valid.ndim < picture.pixels.ndim:
            values = visible
    return values if values.ndim == 2 else np.asarray(values.any(axis=2))


def as_labels(picture: Picture) -> Array:
    """One integer per pixel. In a colour image, each colour 0xRRGGBB is a label."""
    if picture.lossy:
        raise ImageError("lossy compression has changed its labels: save it as PNG or TIFF")
    labels = kernel_pixels(picture.pixels, has_range=True)
    if picture.valid is not None:
        labels = np.where(np.atleast_3d(picture.valid), np.atleast_3d(labels), 0)
    if labels.dtype.kind == "f":
        labels = np.nan_to_num(labels)
        if (labels != np.rint(labels)).any() or np.abs(labels).max() > 2**53:
            raise ImageError("labels must be whole numbers")
        labels = labels.astype(np.int64)
    if labels.ndim == 2:
        return labels
    if (labels == labels[..., :1]).all():
        return labels[..., 0]
    if labels.shape[2] != 3 or labels.dtype != np.uint8:
        raise ImageError("it must have one channel, or be 8-bit colour")
    packed: Array = labels @ np.array([1 << 16, 1 << 8, 1], np.int32)
    return packed


def _stem(relative: str) -> str:
    return os.path.splitext(relative)[0].removesuffix(".ome")


def _loose(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _same_path(first: str, second: str) -> bool:
    same_name = os.path.basename(first) == os.path.basename(second)
    return (
        same_name
        and os.path.realpath(first) == os.path.realpath(second)
        and not os.path.islink(first)
    )
