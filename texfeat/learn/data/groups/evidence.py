"""Choosing among the keys that might group rows, by testing each against the data."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
import xxhash

from ....array_type import Array
from ...folds import MIN_GROUPS_PER_CLASS
from .copies import connect
from .file_names import Key
from .likeness import Neighbours, standardised

# Dozens of keys are tried, so one must be this unlikely by luck.
LUCK = 1e-4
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


class Verdict(NamedTuple):
    key: Key
    gain: float
    """The share of all rows whose nearest neighbour it puts in their group, beyond chance."""
    groups: Array


class Judge:
    def __init__(self, features: Array, origins: Array, labels: Array, is_test: Array) -> None:
        """`origins` has the column that each feature came from."""
        self._features, self._origins = features, origins
        self._labels, self._is_test = labels, is_test
        self._columns = set(origins.tolist())
        self._turns: dict[str, int] = {}
        """For each feature that is also a key, the search that leaves it out."""
        self._searches: dict[int | None, Neighbours] = {}

    @functools.cached_property
    def points(self) -> Array:
        return standardised(self._features)

    def choose(self, keys: Iterable[Key], groups: Array, least: float) -> tuple[list[Key], Array]:
        """Add the best key to `groups`, and again, while any finds more rows that are alike."""
        remaining, chosen = self._possible(keys), list[Key]()
        while verdicts := [v for key in remaining if (v := self._judge(key, groups, least))]:
            key, _, groups = _best(verdicts)
            chosen = [each for each in chosen if not _is_within(each.codes, key.codes)] + [key]
            least = min(least, AFTER_ANOTHER)
        return chosen, groups

    def _possible(self, keys: Iterable[Key]) -> list[Key]:
        """Those that repeat and leave enough groups, once each, with a code for every row."""
        found: dict[bytes, Key] = {}
        for key in keys:
            alone = -1 - np.arange(len(key.codes))
            codes = pd.factorize(np.where(key.codes < 0, alone, key.codes))[0].astype(np.int32)
            digest = xxhash.xxh3_64_digest(codes.tobytes())
            if digest in found and key.is_one_word:
                found[digest] = found[digest]._replace(is_one_word=True)
            if digest not in found and codes.max() + 1 < len(codes) and self._per_class(codes):
                found[digest] = key._replace(codes=codes)
            if digest in found and key.column in self._columns:
                # A category and its code are left out together, or each would vouch for the other.
                self._turns[str(key.column)] = list(found).index(digest) % SEARCHES
        return list(found.values())

    def _per_class(self, groups: Array) -> float:
        """The groups in a middling class, if they are enough for folds, and otherwise 0."""
        classes = self._labels.max() + 1
        counts = np.bincount(pd.unique(groups.astype(np.int64) * classes + self._labels) % classes)
        is_even = 2 * np.bincount(groups).max() <= len(groups)
        return float(np.median(counts)) * (is_even and np.median(counts) >= MIN_GROUPS_PER_CLASS)

    def _judge(self, key: Key, groups: Array, least: float) -> Verdict | None:
        is_feature = key.column in self._columns
        neighbours, codes = self._neighbours(self._turns.get(key.column or "")), key.codes
        crosses = np.isin(codes[self._is_test], codes[~self._is_test]).any()
        strata = self._labels if key.series is None else key.series
        if crosses:  # Each side may number its own subjects from 1.
            across = neighbours.likeness(codes, self._is_test.astype(int), groups, self._labels)
            if across.luck > LUCK or across.excess < WEAK:
                codes = pd.factorize(2 * codes + self._is_test)[0]
        excess, coverage, luck = neighbours.likeness(codes, groups, groups, strata)
        is_alike = luck < LUCK and excess >= least / (2 if key.has_gaps else 1)
        may_be_named = (key.is_one_word and not crosses) or key.column is not None
        if not is_alike and not (may_be_named and self._keeps_to_a_class(key, groups, is_feature)):
            return None
        merged = connect([codes, groups], len(groups))
        per_class = self._per_class(merged)
        if not per_class or merged.max() == groups.max():
            return None
        # Longer runs always cover more rows, so that is no merit of theirs.
        gain = max(excess, 0) * (coverage if key.series is None else 1)
        verdict = Verdict(key._replace(codes=codes), gain, merged)
        has_many = per_class >= MANY_GROUPS_PER_CLASS
        if is_feature:
            values = self._features[:, self._origins == key.column]
            if values.shape[1] == 1 and neighbours.order_of(values[:, 0], codes) > MAX_ORDER:
                return None
        if not is_alike:
            return verdict
        fall, error = neighbours.fall(codes, groups)
        misleads = fall > 2 * error
        is_nested = self._mixed(codes) == 0
        if is_feature:
            is_named = self._keeps_to_a_class(key, groups, is_feature)
            return (
                verdict
                if is_named or (misleads and excess >= (CLEAR if has_many else STRONG))
                else None
            )
        # A setting such as the exposure makes rows alike too, but is in every class and gives
        # none of them away.
        if is_nested or misleads:
            return (
                verdict if excess >= (WEAK if has_many else CLEAR if misleads else STRONG) else None
            )
        is_small = per_class**2 >= np.median(np.bincount(self._labels))
        return verdict if is_small and excess >= STRONG else None

    def _keeps_to_a_class(self, key: Key, groups: Array, is_feature: bool) -> bool:
        """Whether each of many values is in one class alone, which chance would not give."""
        codes, labels = key.codes, self._labels
        if codes.max() + 1 < (2 if is_feature else 1) * MANY_GROUPS_PER_CLASS or self._mixed(codes):
            return False
        if is_feature and (values := self._features[:, self._origins == key.column]).shape[1] == 1:
            changes = np.count_nonzero(np.diff(labels[np.argsort(values[:, 0])]))
            if 4 * changes < codes.max():  # Classes that are ranges of a quantity.
                return False
        joined = groups.max() - connect([codes, groups], len(groups)).max()
        agreement = ((np.bincount(labels) / len(labels)) ** 2).sum()
        return bool(agreement**joined < 10 * LUCK)

    def _mixed(self, codes: Array) -> int:
        """How many more values there are if each class counts its own."""
        classes = self._labels.max() + 1
        return int(
            len(pd.unique(codes.astype(np.int64) * classes + self._labels)) - codes.max() - 1
        )

    def _neighbours(self, turn: int | None) -> Neighbours:
        if turn not in self._searches:
            left_out = [name for name, each in self._turns.items() if each == turn]
            points = np.where(np.isin(self._origins, left_out), np.float32(0), self.points)
            self._searches[turn] = Neighbours(points, self._labels)
        return self._searches[turn]


def _best(verdicts: list[Verdict]) -> Verdict:
    enough = NEARLY_BEST * max(verdict.gain for verdict in verdicts)
    best = [verdict for verdict in verdicts if verdict.gain >= enough]
    best = [verdict for verdict in best if verdict.key.has_gaps] or best
    fewest = NEARLY_FINEST * max(verdict.groups.max() for verdict in best)
    chosen = min(best, key=lambda verdict: (verdict.groups.max() < fewest, verdict.groups.max()))
    if chosen.key.column is None:
        return chosen
    # A subject's age groups rows nearly as the subject does, and should stay a feature.
    finer = (v for v in verdicts if v.key.column and _is_within(v.key.codes, chosen.key.codes))
    return max(finer, key=lambda verdict: verdict.groups.max())


def _is_within(fine: Array, coarse: Array) -> bool:
    return bool(connect([fine, coarse], len(fine)).max() == coarse.max())
