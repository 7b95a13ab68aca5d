"""A table of names over the families."""

import itertools
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple, Self

from ...errors import several
from ..base import Call, Column, TextureFamily
from ..bins import Bins, Levels, starting_at


class Entry(NamedTuple):
    name: str
    family: TextureFamily
    statistic: str


def entries(family: TextureFamily, pattern: str, names: Mapping[str, str]) -> list[Entry]:
    """`names` has the family's statistic for each name, which goes in the braces of `pattern`."""
    return [Entry(pattern.format(name), family, statistic) for name, statistic in names.items()]


class NamedSet(TextureFamily):
    optional = ("statistics", "dimensions")
    conventions: ClassVar[Mapping[str, int]]
    """The options in which it has the kernels depart from the families."""

    bins: Levels
    statistics: Sequence[str] | None
    dimensions: int

    @abstractmethod
    def table(self) -> list[Entry]:
        """Its columns, unless some are chosen."""

    @abstractmethod
    def choices(self) -> list[Entry]:
        """Every column that can be chosen by name."""

    @classmethod
    def of_column(cls, name: str) -> Self | None:
        return cls().changed(statistics=[name]) if name.lower() in cls.column_names() else None

    @classmethod
    def column_names(cls) -> dict[str, str]:
        """By their spelling in lower case."""
        if cls not in _column_names:
            _column_names[cls] = {entry.name.lower(): entry.name for entry in cls().choices()}
        return _column_names[cls]

    def settled(self, dimensions: int, lowest: float | None = None) -> Self:
        settled = self.changed(dimensions=dimensions, bins=starting_at(self.bins, lowest))
        settled.calls()  # A member may have no form for this input.
        return settled

    def with_bins(self, bins: Bins) -> Self:
        return self.changed(bins=bins)

    def columns(self) -> list[Column]:
        meanings = [column.meaning for member in self._members() for column in member.columns()]
        return [
            Column(entry.name, meaning.replace("nats", "bits"))
            for entry, meaning in zip(self._chosen(), meanings, strict=True)
        ]

    def labels(self) -> list[str]:
        return [entry.family.label for entry in self._chosen()]

    def calls(self) -> list[Call]:
        return [
            call._replace(
                options={k: self.conventions.get(k, value) for k, value in call.options.items()},
                kernel=call.kernel or member.key,
            )
            for member in self._members()
            for call in member.settled(self.dimensions).calls()
        ]

    def _checked_names(self, what: str) -> tuple[str, ...] | None:
        if self.statistics is None:
            return None
        known, names = self.column_names(), several("statistics", self.statistics)
        for name in names:
            if str(name).lower() not in known:
                raise ValueError(f"unknown {what} {name!r}: 'texfeat features' lists them")
        return tuple(dict.fromkeys(known[name.lower()] for name in names))

    def _chosen(self) -> list[Entry]:
        if self.statistics is None:
            return self.table()
        by_name = {entry.name: entry for entry in self.choices()}
        return [by_name[name] for name in self.statistics]

    def _members(self) -> list[TextureFamily]:
        return [
            family.changed(statistics=[entry.statistic for entry in group])
            for family, group in itertools.groupby(self._chosen(), lambda entry: entry.family)
        ]


_column_names: dict[type, dict[str, str]] = {}
