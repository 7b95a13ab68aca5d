"""What folders say of each file: its class, and whether it is for training or for testing."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...files.cells import plain
from ...files.spreadsheets import name_words

TRAINING, VALIDATION, TEST, UNUSED = "training", "validation", "test", "unused"
# Folders that part a data set by its making, and are pooled.
PART = "part"
SPLIT_WORDS = {
    TRAINING: "train|training|trainval",
    TEST: "test|testing|holdout",
    VALIDATION: "val|valid|validation|dev|eval|evaluation",
    UNUSED: "pred|predict|unlabell?ed",
    PART: "fold|split|batch|originals?|augmented",
}


class Placement(NamedTuple):
    classes: list[str | None]
    uses: list[str]
    """For each file, TRAINING, VALIDATION, TEST or UNUSED."""
    notes: list[str]


def use_of(name: str) -> str | None:
    """
    >>> use_of("seg_test"), use_of("TrainSet2"), use_of("invalid")
    ('test', 'training', None)
    """
    words = name_words(name)
    for use, pattern in SPLIT_WORDS.items():
        if any(re.fullmatch(rf"({pattern})(set|data|images)?\d*", word) for word in words):
            return use
    return None


def place_files(files: Sequence[str]) -> Placement:
    """A file's class is its first folder that is neither common to all nor a split."""
    folders = [tuple(file.replace("\\", "/").split("/")[:-1]) for file in files]
    # What is left of each distinct path. An archive often unpacks as train/train/.
    paths = {
        f: [n for k, n in enumerate(f) if f[k - 1 : k] != (n,) or not use_of(n)] for f in folders
    }
    uses, notes, pooled = dict.fromkeys(paths, TRAINING), [], set()
    while going := {key: path for key, path in paths.items() if uses[key] != UNUSED}:
        splits = _split_folders(going.values())
        tops = {tuple(path[:1]) for path in going.values()}
        if not splits and (len(tops) > 1 or min(map(len, going.values())) < 2):
            break
        has_parts = sum(use == PART for use in splits.values()) > 1
        for key, path in going.items():
            if not splits:
                path.pop(0)
            elif path and path[0] in splits:
                use = splits[path.pop(0)]
                if use == UNUSED or (use != PART and key not in pooled):
                    uses[key] = use
                # In ready-made folds, one fold's test images are another's training images.
                if use == PART and has_parts:
                    pooled.add(key)
        notes += [
            f"{name} was left out: it is neither a class nor a split that shares a class"
            for name in sorted(splits)
            if splits[name] == UNUSED
        ]

    names = {key: path[0] if path and uses[key] != UNUSED else None for key, path in paths.items()}
    # A test set may write a class in another case.
    trained = {name for key, name in names.items() if uses[key] == TRAINING}
    spelling = {plain(name): name for name in sorted(filter(None, trained))}
    names = {k: n if n in trained or not n else spelling.get(plain(n), n) for k, n in names.items()}
    if deeper := sorted({"/".join(paths[k]) for k in paths if len(paths[k]) > 1 and names[k]}):
        notes.append(f"deeper folders, such as {deeper[0]}, were merged into their classes")
    return Placement([names[each] for each in folders], [uses[each] for each in folders], notes)


def _split_folders(paths: Iterable[list[str]]) -> dict[str, str]:
    """The first folders that are splits, with their uses. Beside them, the rest are UNUSED."""
    inside: dict[str, set[str]] = defaultdict(set)
    for path in filter(None, paths):
        inside[path[0]].update(plain(name) or name for name in path[1:])
    named = {name: use for name in inside if inside[name] and (use := use_of(name))}

    def are_siblings(one: str, other: str) -> bool:
        """Not so test_positive and test_negative, which differ by a word that is no split's."""
        are_numbered = re.sub(r"\d", "", one) == re.sub(r"\d", "", other)
        are_parts = named[one] != named[other] or named[one] == PART or are_numbered
        return one != other and are_parts and bool(inside[one] & inside[other])

    splits = {n: use for n, use in named.items() if any(are_siblings(n, other) for other in named)}
    # Beside an unlabelled test folder, a training folder has nothing to share its classes with.
    if any(use_of(name) in (TEST, VALIDATION, UNUSED) for name in inside):
        splits |= {name: use for name, use in named.items() if use == TRAINING}
    # A class folder can lie at this depth too, where one split has a level more than another.
    classes = {each for name in splits for each in inside[name]}
    others = [name for name in inside if plain(name) not in classes] if splits else []
    return dict.fromkeys(others, UNUSED) | splits
