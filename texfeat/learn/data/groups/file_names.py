"""Parts of paths that might name a subject, a well or a burst. The data decides which do."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ....array_type import Array
from ....images.formats.opening import has_image_suffix
from ...steps.base import row_parts
from .codes import codes_of, is_within

# A name is cut into words at punctuation. It is cut again also between letters and digits, before
# a capital, and once more before a last letter, as in SmithL and SmithR.
WORDS = re.compile(r"[^\W_]+")
FINE_WORDS = re.compile(r"\d+|[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*")
LAST_LETTER = re.compile(r".+(?=[^\W\d_]\Z)")
DIGITS = re.compile(r"\d+")
NUMBERED_WORD = re.compile(r"([^\W\d_]+)[-_ ]?(\d+)")
# Words further than this from both ends of a name are not tried by themselves.
MAX_WORDS = 10
# The numbers of a name that are tried for runs, from its end.
MAX_NUMBERS = 3
# Numbers fall apart where every gap between runs is this many times the usual gap within them, or
# this many times the widest.
WIDE_GAP, STEEP_GAP = 10, 2
RUN_LENGTHS = np.unique(np.round(2 * 1.25 ** np.arange(30))).astype(int)
FOLDER = "the folder"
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


def path_keys(files: Array, labels: Array, column: str | None = None) -> Iterator[Key]:
    """Each folder, and each part of a name. A table's `column` of names is never quoted."""
    rows, distinct = pd.factorize(files)
    paths, stems = zip(*map(_split, distinct), strict=True)
    name = f"a part of the column {column!r}" if column else "the file name"

    def key(what: str, parts: Sequence[Array], codes: Array, is_one_word: bool = False) -> Key:
        shown = int(np.argmax((parts[0] != "") & (parts[-1] != "")))
        part = ("/" if what == FOLDER else " ").join(each[shown] for each in parts).strip()
        description = name if column else f"{what} ({part!r} for {distinct[shown]})"
        return Key(codes[rows], description, is_one_word=is_one_word)

    # The class folder is left out. With it, each class's 40X/ would pass for a subject of its own.
    classes = labels[np.unique(rows, return_index=True)[1]]
    folders = [f for f in _table(paths) if not (is_within(f, classes) and is_within(classes, f))]
    for depth, folder in enumerate(folders, 1):
        yield key(FOLDER, [folder], codes_of(folder), is_one_word=True)
        yield key(FOLDER, folders[:depth], codes_of(*folders[:depth]))
    for folder in _table([path[::-1] for path in paths])[:2]:
        yield key(FOLDER, [folder], codes_of(folder), is_one_word=True)
    parents = codes_of(*folders) if folders else np.zeros(len(paths), int)

    for pattern, step in itertools.product((WORDS, FINE_WORDS, LAST_LETTER), (1, -1)):
        words = _table([pattern.findall(stem)[::step] for stem in stems])
        numbered = [codes_of(each) for each in words]
        for first in range(len(words)):
            codes = numbered[first]
            for last in range(first, len(words)):
                codes, part = codes_of(codes, numbered[last]), words[first : last + 1][::step]
                if codes.max() + 1 == len(codes):
                    break
                is_one_word = first == last and pattern is FINE_WORDS and bool(words[first].all())
                yield key(name, part, np.where(words[first] == "", -1, codes), is_one_word)
                if parents.any() and first == 0:
                    yield key("the folder and file name", part, codes_of(parents, codes))
    for word in _unplaced_words(stems):
        yield key(name, [word], np.where(word == "", -1, codes_of(word)))


def _unplaced_words(stems: Sequence[str]) -> Iterator[Array]:
    """For names with more before and after the subject, as flip_pic7 and pic7_zoom_2 have.

    These are the number after each usual word, and then each name's rarest word that recurs.
    """
    numbers = [dict(NUMBERED_WORD.findall(stem.casefold())[::-1]) for stem in stems]
    for word, count in Counter(itertools.chain(*numbers)).most_common(MAX_NUMBERS):
        if 2 * count > len(stems):
            yield np.array([word + each[word] if word in each else "" for each in numbers], object)
    words = [WORDS.findall(stem.casefold()) for stem in stems]
    counts = Counter(word for each in words for word in set(each))
    recurring = ([word for word in each if counts[word] > 1] for each in words)
    rarest = [min(each, key=counts.__getitem__, default="") for each in recurring]
    # A word that other names pass over for a rarer one, as they do a shot's 01, is no subject.
    chosen = Counter(rarest)
    yield np.array([word if chosen[word] == counts[word] else "" for word in rarest], object)


def run_keys(files: Array, labels: Array, points: Array) -> Iterator[Key]:
    """Runs of neighbouring numbers in a class, cut at the widest gaps, then where rows change."""
    paths, stems = zip(*map(_split, files), strict=True)
    series = codes_of(labels, [path[-1:] for path in paths], [DIGITS.sub("", s) for s in stems])
    digits = [DIGITS.findall(stem)[::-1] for stem in stems]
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
        parts = (may_cut[part] for part in row_parts(len(may_cut), points.shape[1]))
        changes = np.concatenate(
            [np.linalg.norm(points[order[k]] - points[order[k + 1]], axis=1) for k in parts]
        )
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


def _split(file: str) -> tuple[tuple[str, ...], str]:
    """Its folders, and its name without a suffix."""
    *folders, name = file.replace("\\", "/").split("/")
    return tuple(folders), name.rpartition(".")[0] if has_image_suffix(name) else name


def _table(lists: Sequence[Sequence[str]]) -> list[Array]:
    """The first items of the lists, then the second, and so on, with "" where one has ended."""
    columns = itertools.islice(itertools.zip_longest(*lists, fillvalue=""), MAX_WORDS)
    return [np.array([*map(str.casefold, column)], object) for column in columns]
