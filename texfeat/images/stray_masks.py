"""Finding the masks that lie among a folder's images, so that they are not measured as images.

A name only makes a file a candidate. It must also pair with an image and hold a mask, since a class
of photos may well be called "mask".
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator

from ..errors import ImageError
from .files import read_pictures
from .mask_names import ANY_SUFFIX, loose, stem_of
from .picture import Reading
from .regions import looks_like_a_mask

WORDS = "mask|label|segm|seg(?![a-z])|annot|truth|(?<![a-z])(gt|rois?|lbl|objects?)(?![a-z])"
MASK_WORD = re.compile(WORDS)
# What is left out when names are compared, as in mask_001 and image_001.
KIND_WORD = re.compile(r"^(mask|label|seg|gt|image|img)s?[-_. ]?(?=.)|[-_. ](image|img)$")
# A set of files whose first few are not masks is not looked through.
TRIED_FIRST = 3


def find_stray_masks(folder: str, images: list[str]) -> set[str]:
    """`images` are relative to `folder`."""
    masks = set()
    for pairs in _candidate_sets(images):
        paired = [pair for pair in pairs if pair[1]][:TRIED_FIRST]
        if any(
            _holds_mask(folder, mask) and not _holds_mask(folder, image) for mask, image in paired
        ):
            masks |= {mask for mask, _ in pairs if _holds_mask(folder, mask)}
    return masks


def _candidate_sets(images: list[str]) -> Iterator[list[tuple[str, str]]]:
    """Files that are named alike in one folder, each with an image that it may be the mask of."""
    plain, named = list[str](), list[str]()
    for path in images:
        (named if MASK_WORD.search(path.lower()) else plain).append(path)
    sets: dict[tuple[str, ...], list[tuple[str, str]]] = defaultdict(list)

    # As in a.jpg and a.png, where only the content can tell which is the mask.
    first_by_stem: dict[str, str] = {}
    for path in plain:
        if (twin := first_by_stem.setdefault(path.rpartition(".")[0] or path, path)) != path:
            sets[_set_of(path)].append((path, twin))
            sets[_set_of(twin)].append((twin, path))

    # A mask's image has fewer such words in its path, though a folder above both may have some.
    best_by_name: dict[str, str] = {}
    for path in [*plain, *sorted(named, key=_word_count)] if named else ():
        best_by_name.setdefault(_bare_name(path), path)
    for path in named:
        image = best_by_name[_bare_name(path)]
        sets[_set_of(path)].append((path, image if _word_count(image) < _word_count(path) else ""))
    return iter(sets.values())


def _set_of(path: str) -> tuple[str, ...]:
    folder, name = os.path.split(path)
    words = [found[0] for found in MASK_WORD.finditer(name.lower())]
    return folder, os.path.splitext(name)[1].lower(), *words


def _word_count(path: str) -> int:
    return len(MASK_WORD.findall(path.lower()))


def _bare_name(path: str) -> str:
    name = loose(stem_of(os.path.basename(path)))
    while (shorter := ANY_SUFFIX.sub("", name)) != name:
        name = shorter
    # A mask may be named after the whole of its image's name, as in a.jpg.png.
    return KIND_WORD.sub("", re.sub(r"\.[a-z]{3,4}$", "", name))


def _holds_mask(folder: str, path: str) -> bool:
    try:
        picture, _ = next(read_pictures(os.path.join(folder, path), Reading("mask")))
    except ImageError:
        return False  # Measuring it will say what is wrong.
    return looks_like_a_mask(picture)
