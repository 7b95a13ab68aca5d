"""Parts of paths that might name a subject, a well or a burst. The data decides which do."""

import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np
import pandas as pd

from ....array_type import Array

# A name is cut into words at punctuation. It is cut again also between letters and digits, before
# a capital, and once more before a last letter, as in SmithL and SmithR.
WORDS = re.compile(r"[^\W_]+")
FINE_WORDS = re.compile(r"\d+|[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*")
LAST_LETTER = re.compile(r".+(?=[^\W\d_]\Z)")
DIGITS = re.compile(r"\d+")
# Words further than this from both ends of a name are not tried by themselves.
MAX_WORDS = 10
# The numbers of a name that are tried for runs, from its end.
MAX_NUMBERS = 3
# Numbers fall apart where every gap between runs is this many times the usual gap within them, or
# this many times the widest.
WIDE_GAP, STEEP_GAP = 10, 2
RUN_LENGTHS = np.unique(np.round(2 * 1.25 ** np.arange(30))).astype(int)
RUNS = "runs of neighbouring numbers in the file names"


class Key(NamedTuple):
    """One way to group rows."""

    codes: Array
    """Equal for rows that go together, and -1 for a row that it says nothing of."""
    description: str
    column: str | None = None
    is_one_word: bool = False
    """Whether it is a single word or folder, which cannot owe its class to another part."""
    series: Array | None = None
    """For runs, the sets of files that are numbered together. Chance is judged within them."""
    has_gaps: bool = False
    """For runs, whether the numbers themselves fall apart where they are cut."""


def path_keys(files: Sequence[str], labels: Array, quote: bool) -> Iterator[Key]:
    """Each folder, and each stretch of a name, alone and within its folder."""
    rows, distinct = pd.factorize(np.array(files, object))
    paths = [PurePosixPath(file.replace("\\", "/")) for file in distinct]

    def described(codes: Array, what: str, parts: Sequence[Array], joint: str = " ") -> Key:
        shown = int(np.argmax((parts[0] != "") & (parts[-1] != "")))
        part = joint.join(each[shown] for each in parts).strip()
        example = f" ({part!r} for {distinct[shown]})" if quote else ""
        return Key(codes[rows], what + example)

    # The class folder is left out. With it, each class's 40X/ would pass for a subject of its own.
    classes = labels[np.unique(rows, return_index=True)[1]]
    folders = [each for each in _table([p.parent.parts for p in paths]) if not _is(each, classes)]
    for depth, column in enumerate(folders):
        yield described(_codes([column]), "the folder", [column])._replace(is_one_word=True)
        start = folders[: depth + 1]
        yield described(_codes(start), "the folder", start, "/")
    for column in _table([path.parent.parts[::-1] for path in paths])[:2]:
        yield described(_codes([column]), "the folder", [column])._replace(is_one_word=True)
    parents = _codes(folders) if folders else np.zeros(len(paths), int)

    for pattern, step in itertools.product((WORDS, FINE_WORDS, LAST_LETTER), (1, -1)):
        words = _table([pattern.findall(path.stem)[::step] for path in paths])
        numbered = [_codes([column]) for column in words]
        for first in range(len(words)):
            codes = np.zeros(len(paths), int)
            for end in range(first, len(words)):
                codes = _codes([codes, numbered[end]])
                if np.bincount(codes).max() == 1:
                    break
                part = words[first : end + 1][::step]
                key = described(np.where(words[first] == "", -1, codes), "the file name", part)
                is_one_word = first == end and pattern is FINE_WORDS and words[first].all()
                yield key._replace(is_one_word=bool(is_one_word))
                if parents.any() and first == 0:
                    yield described(_codes([parents, codes]), "the folder and file name", part)


def run_keys(files: Sequence[str], labels: Array, points: Array) -> Iterator[Key]:
    """Runs of neighbouring numbers in a class, cut at the widest gaps, then where rows change."""
    paths = [PurePosixPath(file.replace("\\", "/")) for file in files]
    series = _codes(
        [labels, np.array([f"{p.parent.name}/{DIGITS.sub('', p.stem)}" for p in paths])]
    )
    digits = [DIGITS.findall(path.stem)[::-1] for path in paths]
    # A date and a time are one number in several parts.
    whole = np.array(["".join(each[::-1])[-15:] for each in digits], object)
    is_new_file = ~pd.Series(files).duplicated().to_numpy()
    tried: list[Array] = []
    for column in [*_table(digits)[:MAX_NUMBERS], whole]:
        numbers = np.array([float(text[-15:] or "nan") for text in column])
        if any(np.array_equal(numbers, each, equal_nan=True) for each in tried):
            continue
        tried.append(numbers)
        order = np.lexsort((numbers, series))
        gaps = np.diff(numbers[order])
        must_cut = (np.diff(series[order]) != 0) | np.isnan(gaps)
        may_cut = np.flatnonzero(~must_cut & (gaps > 0))
        # A number that many files share is a word of their names, and is tried as one.
        if len(may_cut) < max(2, np.count_nonzero(~must_cut & is_new_file[order][1:]) / 4):
            continue
        changes = np.linalg.norm(points[order[may_cut]] - points[order[may_cut + 1]], axis=1)
        widest = may_cut[np.lexsort((-changes, -gaps[may_cut]))]
        steepest = np.argmax(gaps[widest[:-1]] / gaps[widest[1:]]) + 1
        counts = len(widest) // RUN_LENGTHS[len(widest) >= RUN_LENGTHS]
        for count in dict.fromkeys([steepest, *counts]):
            cuts = must_cut.copy()
            cuts[widest[:count]] = True
            codes = np.empty(len(order), np.int32)
            codes[order] = np.append(0, np.cumsum(cuts))
            least, uncut = gaps[widest[count - 1]], gaps[widest[count:]]
            has_gaps = least > min(WIDE_GAP * np.median(uncut), STEEP_GAP * uncut[0])
            yield Key(codes, RUNS, series=series, has_gaps=bool(has_gaps))


def _is(folders: Array, classes: Array) -> bool:
    """Whether these folders and the classes pair off one to one."""
    return bool(
        _codes([folders, classes]).max() == _codes([folders]).max() == _codes([classes]).max()
    )


def _table(lists: Sequence[Sequence[str]]) -> list[Array]:
    """The first items of the lists, then the second, and so on, with "" where one has ended."""
    columns = itertools.islice(itertools.zip_longest(*lists, fillvalue=""), MAX_WORDS)
    return [np.array([*map(str.casefold, column)], object) for column in columns]


def _codes(columns: Sequence[Array]) -> Array:
    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        codes = pd.factorize(codes * len(column) + pd.factorize(column)[0])[0]
    return codes.astype(np.int32)
