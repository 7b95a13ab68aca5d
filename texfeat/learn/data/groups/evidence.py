"""Choosing among the keys that might group rows, by testing each against the data."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import xxhash

from ....array_type import Array
from ...folds import MIN_GROUPS_PER_CLASS, groups_per_class
from .codes import codes_of, connect, is_within
from .file_names import Key
from .likeness import Neighbours, standardised

# Dozens of keys are tried, so the p-value of one must be this low.
SIGNIFICANCE = 1e-4
# The excess that a key needs. Many small groups cost little if they are wrong, and few cost much.
WEAK, CLEAR, STRONG = 0.05, 0.25, 0.5
AFTER_ANOTHER = 0.1
MANY_GROUPS_PER_CLASS = 10
# Of keys within this share of the best, the finest is taken. A coarser one may then follow it.
NEARLY_BEST = 0.9
# But one with nearly as many groups is safer, since the finest may part a few subjects.
NEARLY_FINEST = 0.8
# A feature whose neighbours follow its value more than this is a quantity, and names nothing.
MAX_ORDER = 0.5
# A feature is tested without its own help. Many are left out together, in so many searches.
SEARCHES = 6


class Passed(NamedTuple):
    key: Key
    gain: float
    """The share of all rows whose nearest neighbour it puts in their group, beyond chance."""
    groups: Array
    """As they would be with this key."""


class KeyTester:
    def __init__(self, features: Array, origins: Array, labels: Array, is_test: Array) -> None:
        """`origins` has the column that each feature came from."""
        self._features, self._origins = features, origins
        self._labels, self._is_test = labels, is_test
        self._columns = set(origins.tolist())
        self._search_without: dict[str | None, int] = {}
        """For each feature that is also a key, the search that leaves it out."""
        # A cached method would make a cycle, which would keep the points alive during training.
        self._searches: dict[int | None, Neighbours] = {}

    @functools.cached_property
    def points(self) -> Array:
        """Made only if there is a key to test, since they are half the size of the features."""
        return standardised(self._features)

    def distinct(self, keys: Iterable[Key]) -> list[Key]:
        """Those that repeat, once each, with a code for every row."""
        found: dict[bytes, Key] = {}
        for key in keys:
            codes = codes_of(np.where(key.codes < 0, -1 - np.arange(len(key.codes)), key.codes))
            if not self._labels.max() < codes.max() < len(codes) - 1:
                continue
            digest = xxhash.xxh3_64_digest(codes.tobytes())
            first = found.setdefault(digest, key._replace(codes=codes))
            found[digest] = first._replace(is_one_word=first.is_one_word or key.is_one_word)
            if key.column in self._columns and self._per_class(codes):
                # A category and its code are left out together, or each would vouch for the other.
                self._search_without[key.column] = list(found).index(digest) % SEARCHES
        return list(found.values())

    def choose(self, keys: list[Key], groups: Array, least: float) -> tuple[list[Key], Array]:
        """Add the best key to `groups`, and again, while any finds more rows that are alike."""
        keys, chosen = [key for key in keys if self._per_class(key.codes)], list[Key]()
        while passed := [each for key in keys if (each := self._test(key, groups, least))]:
            key, _, groups = _best(passed)
            chosen = [each for each in chosen if not is_within(each.codes, key.codes)] + [key]
            least = min(least, AFTER_ANOTHER)
        return chosen, groups

    def too_coarse(self, keys: list[Key], groups: Array) -> Key | None:
        """One that parts the classes into alike sets, as subjects do, but too few for folds."""
        for key in keys:
            is_few = key.column not in self._columns and not self._per_class(key.codes)
            if is_few and is_within(key.codes, self._labels):
                found = self._neighbours(None).likeness(key.codes, groups, groups, self._labels)
                if found.p_value < SIGNIFICANCE and found.excess >= STRONG:
                    return key
        return None

    def _test(self, key: Key, groups: Array, least: float) -> Passed | None:
        neighbours, codes = self._neighbours(self._search_without.get(key.column)), key.codes
        crosses = np.isin(codes[self._is_test], codes[~self._is_test]).any()
        if crosses:  # Each side may number its own subjects from 1.
            across = neighbours.likeness(codes, self._is_test.astype(int), groups, self._labels)
            if across.p_value > SIGNIFICANCE or across.excess < WEAK:
                codes = codes_of(codes, self._is_test)
        strata = self._labels if key.series is None else key.series
        excess, coverage, p_value = neighbours.likeness(codes, groups, groups, strata)
        is_alike = p_value < SIGNIFICANCE and excess >= least / (2 if key.has_gaps else 1)
        may_be_name = (key.is_one_word and not crosses) or key.column is not None
        is_name = may_be_name and self._keeps_to_a_class(key, groups)
        if not is_alike and not is_name:
            return None

        merged, values = connect([codes, groups], len(groups)), self._numbers_of(key)
        per_class = self._per_class(merged)
        is_quantity = values is not None and neighbours.order_of(values, codes) > MAX_ORDER
        if not per_class or merged.max() == groups.max() or is_quantity:
            return None
        key = key._replace(codes=codes)
        if not is_name and excess < self._excess_needed(key, groups, per_class):
            return None
        if key.series is not None and self._is_too_long(key, groups, merged, excess):
            return None
        # Longer runs always cover more rows, so that is no merit of theirs.
        return Passed(key, max(excess, 0) * (coverage if key.series is None else 1), merged)

    def _is_too_long(self, runs: Key, groups: Array, merged: Array, excess: float) -> bool:
        """Runs are a guess, and copies chain them, so the class that keeps fewest groups judges."""
        before, after = (groups_per_class(self._labels, each) for each in (groups, merged))
        fewest = after[after < before].min(initial=MANY_GROUPS_PER_CLASS)
        is_plain = runs.has_gaps or excess >= STRONG
        return bool(fewest < (MIN_GROUPS_PER_CLASS if is_plain else MANY_GROUPS_PER_CLASS))

    def _excess_needed(self, key: Key, groups: Array, per_class: float) -> float:
        neighbours = self._neighbours(self._search_without.get(key.column))
        fall, error = neighbours.fall(key.codes, groups)
        misleads, has_many = fall > 2 * error, per_class >= MANY_GROUPS_PER_CLASS
        if key.column in self._columns:
            return (CLEAR if has_many else STRONG) if misleads else np.inf
        if misleads:
            return WEAK if has_many else CLEAR
        if is_within(key.codes, self._labels):
            return WEAK if has_many else STRONG
        # A setting such as the exposure makes rows alike too, but it has a few large groups, which
        # are in every class and give none of them away.
        has_small_groups = per_class**2 >= np.median(np.bincount(self._labels))
        return STRONG if has_small_groups else np.inf

    def _keeps_to_a_class(self, key: Key, groups: Array) -> bool:
        """Whether each of many values is in one class alone, which chance would not give."""
        codes, labels = key.codes, self._labels
        needed = (2 if key.column in self._columns else 1) * MANY_GROUPS_PER_CLASS
        if codes.max() + 1 < needed or not is_within(codes, labels):
            return False
        if (values := self._numbers_of(key)) is not None:
            changes = np.count_nonzero(np.diff(labels[np.argsort(values)]))
            if 4 * changes < codes.max():  # Classes that are ranges of a quantity.
                return False
        joined = groups.max() - connect([codes, groups], len(groups)).max()
        agreement = ((np.bincount(labels) / len(labels)) ** 2).sum()
        return bool(agreement**joined < 10 * SIGNIFICANCE)

    def _per_class(self, groups: Array) -> float:
        """The groups in a middling class, if they are enough for folds, and otherwise 0."""
        first_rows = np.unique(codes_of(groups, self._labels), return_index=True)[1]
        count = float(np.median(np.bincount(self._labels[first_rows])))
        is_even = 2 * np.bincount(groups).max() <= len(groups)
        return count if is_even and count >= MIN_GROUPS_PER_CLASS else 0

    def _numbers_of(self, key: Key) -> Array | None:
        """Its values, if it is a numeric feature."""
        places = np.flatnonzero(self._origins == key.column)
        return self._features[:, places[0]] if len(places) == 1 else None

    def _neighbours(self, number: int | None) -> Neighbours:
        if number not in self._searches:
            left_out = [str(name) for name, each in self._search_without.items() if each == number]
            unused = np.isin(self._origins, left_out)
            self._searches[number] = Neighbours(self.points, self._labels, unused)
        return self._searches[number]


def _best(passed: list[Passed]) -> Passed:
    enough = NEARLY_BEST * max(each.gain for each in passed)
    best = [each for each in passed if each.gain >= enough]
    best = [each for each in best if each.key.has_gaps] or best
    fewest = NEARLY_FINEST * max(each.groups.max() for each in best)
    chosen = min(best, key=lambda each: (each.groups.max() < fewest, each.groups.max()))
    if chosen.key.column is None:
        return chosen
    # A subject's age groups rows nearly as the subject does, and should stay a feature.
    finer = (p for p in passed if p.key.column and is_within(p.key.codes, chosen.key.codes))
    return max(finer, key=lambda each: each.groups.max())
