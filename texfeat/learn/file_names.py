"""What file names and folders tell of classes and of patients."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from ..array_type import Array
from ..folds import MIN_GROUPS_PER_CLASS, groups_per_class
from .cells import encode, plain

# A prefix that gives this many is preferred to a shorter one that gives fewer.
AMPLE_GROUPS_PER_CLASS = 5
# Folders that part a data set by its use or its making, and not by class.
SPLIT_FOLDER = re.compile(
    r"((train|test)(ing)?|val(id(ation)?)?|originals?|augmented)([-_ ]?(set|data|images))?"
    r"|(fold|split|batch)[-_ ]?\d+",
    re.IGNORECASE,
)


def class_folders(files: Sequence[str]) -> list[str | None] | None:
    """Each file's first folder that tells it from the others."""
    paths = [file.replace("\\", "/").split("/")[:-1] for file in files]
    unsplit = [[name for name in folders if not SPLIT_FOLDER.fullmatch(name)] for folders in paths]
    paths = unsplit if any(unsplit) else paths
    deepest = max(map(len, paths), default=0)
    for depth in range(deepest):
        level = [folders[depth] if depth < len(folders) else None for folders in paths]
        if len(set(level)) > 1 or depth == deepest - 1:
            return level
    return None


def patient_prefixes(files: list[str], labels: Array, classes: list[str]) -> list[str] | None:
    """The shortest start of each path that parts every class into enough groups, with repeats."""
    class_names = {plain(name) for name in classes}
    paths = [file.replace("\\", "/").casefold().split("/") for file in files]
    # A folder that holds a whole class is the class by another name, in any number of words.
    whole: dict[int, set[str]] = {}
    for (*folders, _), label in zip(paths, labels.tolist(), strict=True):
        whole[label] = whole.get(label, {*folders}) & {*folders}
    words = []
    for (*folders, name), label in zip(paths, labels.tolist(), strict=True):
        kept = [
            folder
            for folder in folders
            if plain(folder) not in class_names
            and folder not in whole[label]
            and not SPLIT_FOLDER.fullmatch(folder)
        ]
        words.append(
            re.findall(r"[^-_./\s()]+", "/".join([*kept, name.rpartition(".")[0] or name]))
        )
    file_count = groups_per_class(labels, encode(files)[1]).sum()

    # In flip_P1 or 40X/P1, the first word names a variant: it is common to the classes, and the
    # same patient follows several such words.
    starts = _first_specific_words(words, labels)
    rests = _shortest_prefixes(
        [each[k:] for each, k in zip(words, starts, strict=True)], labels, file_count
    )
    leads = defaultdict(set)
    for rest, each, start in zip(rests or (), words, starts, strict=False):
        leads[rest].add(tuple(each[:start]))
    if rests and all(rests) and 2 * sum(len(found) > 1 for found in leads.values()) >= len(leads):
        return rests
    return _shortest_prefixes(words, labels, file_count)


def _first_specific_words(words: list[list[str]], labels: Array) -> list[int]:
    """Where each name first has a word that is neither in several classes nor in most of one."""
    starts = [0] * len(words)
    class_sizes, going = np.bincount(labels), list(range(len(words)))
    while going := [k for k in going if starts[k] < len(words[k])]:
        # Later words of settled names take no part: there, 01 may be a photo's number.
        uses: dict[str, Counter[int]] = defaultdict(Counter)
        for k in going:
            uses[words[k][starts[k]]][labels[k]] += 1
        common = {
            word
            for word, counts in uses.items()
            if len(counts) > 1 or any(2 * n > class_sizes[label] for label, n in counts.items())
        }
        going = [k for k in going if words[k][starts[k]] in common]
        for k in going:
            starts[k] += 1
    return starts


def _shortest_prefixes(words: list[list[str]], labels: Array, file_count: int) -> list[str] | None:
    for enough in (AMPLE_GROUPS_PER_CLASS, MIN_GROUPS_PER_CLASS):
        for length in range(1, max(map(len, words)) + 1):
            prefixes = ["_".join(each[:length]) for each in words]
            counts = groups_per_class(labels, np.array(prefixes))
            if counts.min() >= enough and counts.sum() < file_count:
                return prefixes
    return None
