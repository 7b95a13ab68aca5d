"""From inputs to a dataset: label the rows, choose their features, add a test set, and group."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ...array_type import Array
from ...files.cells import as_cells, encode, plain
from ...tables.rows import FIELDS, Row
from .blocks import COLUMNS
from .columns import MANY_VALUES, column_named, feature_origins, find_column, match_columns
from .dataset import ROW, Dataset, blocks_of, row_names
from .folders import TEST, TRAINING, UNUSED, VALIDATION
from .groups.copies import conflicting_copies
from .groups.grouping import Cases, find_groups, given_columns
from .inputs import Inputs, as_plain_table, failed_rows
from .labels import Labels, find_labels, known_labels, one_for_each_row
from .measurements import Measurements, measure_columns
from .model_tables import Layout, column_features, typed_as_in_training


class Choices(NamedTuple):
    """What the caller says of the data. See `evaluate`."""

    target: Any = None
    groups: Any = None
    columns: Sequence[str | int] | None = None
    stacks: bool = False
    """Whether a manifest's other columns join the features of its images."""
    pools: bool = True
    """Whether a split within the source is ignored."""


class TestSet(NamedTuple):
    inputs: Inputs
    labels: Any = None


@dataclass
class Rows:
    features: Array
    about: dict[str, Array]
    cells: Array
    """The labels as they were written."""
    names: list[Row]
    is_test: Array

    def only(self, kept: Array) -> "Rows":
        if kept.all():
            return self
        about = {name: cells[kept] for name, cells in self.about.items()}
        names = [self.names[k] for k in np.flatnonzero(kept)]
        return Rows(self.features[kept], about, self.cells[kept], names, self.is_test[kept])

    def followed_by(self, other: "Rows") -> "Rows":
        about = {}
        for name, cells in self.about.items():
            theirs = other.about.get(column_named(other.about, name) or "")
            more = np.full(len(other.cells), None) if theirs is None else theirs
            about[name] = np.concatenate([cells, more])
        return Rows(
            np.vstack([self.features, other.features]),
            about,
            np.concatenate([self.cells, other.cells]),
            self.names + other.names,
            np.concatenate([self.is_test, other.is_test]),
        )


def build_dataset(inputs: Inputs, choices: Choices, test: TestSet | None = None) -> Dataset:
    labels = find_labels(inputs, choices.target)
    inputs, image_columns = _choose_image_features(inputs, choices)
    table, groups = inputs.table, choices.groups
    notes = _notes_of(inputs) + labels.notes
    measured, layout = None, None
    if table is None or choices.stacks:
        measured = _measure(inputs, labels, choices, image_columns)
        layout = _layout(inputs, labels, measured)
        notes += measured.notes

    features = _joined(inputs, image_columns, measured.features if measured else None)
    about = {name: as_cells(cells) for name, cells in inputs.about.items() if name != labels.column}
    is_test, split = _own_split(labels, choices.pools or test is not None)
    rows = Rows(features, about, labels.cells, row_names(inputs), is_test)
    is_used = labels.uses != UNUSED
    is_empty = failed_rows(inputs) if table else np.isnan(features).all(1)
    if test is not None:
        test = test._replace(inputs=_apart_from(inputs, test.inputs))
        more, more_empty = _test_rows(test, labels, image_columns, measured, layout)
        notes += [f"in the test set, {note}" for note in _notes_of(test.inputs)]
        rows, split = rows.followed_by(more), "the test set given"
        has_label = encode(more.cells, exact=labels.from_folders)[1] >= 0
        if unlabelled := np.count_nonzero(~has_label & ~more_empty):
            notes.append(f"{unlabelled:,} of the test rows had no label, and were left out")
        is_used = np.append(is_used, has_label)
        is_empty = np.append(is_empty, more_empty)
    if groups is not None and not isinstance(groups, str | int):
        groups = one_for_each_row(groups, len(is_used))[is_used & ~is_empty]
    sides = [inputs, test.inputs] if test else [inputs]
    failures = [failure for side in sides if side.table for failure in side.table.failures]
    rows = rows.only(is_used & ~is_empty)
    if not len(rows.cells):
        first = f": {failures[0]['reason']}" if failures else ""
        raise ValueError(f"there is no row with features to learn from{first}")
    if lost := (is_used & is_empty).sum():
        fault = "failed" if table else "hold totals, units or no features"
        notes.append(f"{lost:,} of {is_used.sum():,} rows {fault}, and were left out")

    classes, numbers = _classes(rows, labels)
    origins = dict.fromkeys(image_columns, "") | feature_origins(
        measured.schema if measured else {}
    )
    cases = Cases(
        rows.features,
        np.array(list(origins.values())),
        numbers,
        rows.is_test,
        {name: cells for name, cells in rows.about.items() if name != labels.split_column},
        rows.names if table is not None and "source" in rows.about else None,
        {name: sketch for side in sides for name, sketch in side.sketches.items()},
    )
    grouping = find_groups(cases, groups)
    features, names, schema = rows.features, list(origins), None
    if measured:
        named = _group_names(measured, grouping.numbers) if table else []
        dropped = {*grouping.columns, *named} & measured.schema.keys() - measured.asked_for
        notes += [
            f"the column {n!r} is not a feature: it names the groups" for n in sorted(dropped)
        ]
        schema = {name: kinds for name, kinds in measured.schema.items() if name not in dropped}
        if dropped:
            features = features[:, ~np.isin(cases.origins, list(dropped))]
            names = [name for name, origin in origins.items() if origin not in dropped]
    blocks = blocks_of(names)
    if table and schema:
        blocks = np.append(
            blocks[: len(image_columns)], [COLUMNS] * len(names[len(image_columns) :])
        )
        notes.append(f"stacking uses the manifest's {', '.join(map(repr, schema))}")

    sizes = [rows.about.get(side, np.array([None])) for side in ("height", "width")]
    has_sizes = table is not None and None not in sizes[0]
    conflicts = conflicting_copies(grouping.copies, cases.images or [], numbers)
    return Dataset(
        features=features,
        names=names,
        blocks=blocks,
        labels=numbers,
        classes=classes,
        groups=grouping.numbers,
        grouping=grouping.description,
        rows=rows.names,
        is_test=rows.is_test,
        split=split,
        unaided_groups=grouping.unaided,
        target=labels.column,
        settings=(table.settings or None) if table else None,
        schema=schema,
        layout=layout,
        sizes=np.column_stack(sizes).astype(int) if has_sizes else None,
        pixel_hashes=list(rows.about.get("pixel_hash", ())) if table else (),
        sources={name: source for side in sides for name, source in side.sources.items()},
        conflicts=[[(rows.names[k], classes[numbers[k]]) for k in each] for each in conflicts],
        failures=failures,
        notes=notes,
    )


def _notes_of(inputs: Inputs) -> list[str]:
    return inputs.table.notes if inputs.table else []


def _choose_image_features(inputs: Inputs, choices: Choices) -> tuple[Inputs, list[str]]:
    """A saved table is taken as a plain one if `columns` asks for more than its features."""
    if inputs.table is None:
        return inputs, []
    names = inputs.table.names
    if choices.columns is None:
        return inputs, names
    listed = match_columns([*inputs.about, *names], choices.columns)
    chosen = [name for name in names if name in listed]
    if choices.stacks or len(chosen) == len(listed):
        return inputs, chosen or names
    if inputs.sources:
        other = next(name for name in listed if name not in chosen)
        raise ValueError(f"{other!r} is not a feature of the images: only stacking can add it")
    return as_plain_table(inputs), []


def _measure(
    inputs: Inputs, labels: Labels, choices: Choices, image_columns: list[str]
) -> Measurements:
    series = [getattr(given, "name", None) for given in (choices.target, choices.groups)]
    taken = [*series, *given_columns(inputs.about, choices.groups)]
    wanted = choices.columns
    if choices.stacks and (
        inputs.table is None or not inputs.about.keys() - {*FIELDS, labels.column, *taken}
    ):
        raise ValueError(
            "stacking needs a manifest that lists the images, with columns beside the label"
        )
    if choices.stacks and wanted is not None:
        listed = match_columns([*inputs.about, *image_columns], wanted)
        wanted = [name for name in listed if name in inputs.about] or None
    return measure_columns(inputs, labels, taken, wanted)


def _layout(inputs: Inputs, labels: Labels, measured: Measurements) -> Layout:
    layout: Layout = {"decimals": measured.decimals, "separator": inputs.dialect.separator}
    if inputs.table is None:
        classes = encode(labels.cells[~np.isnan(measured.features).all(1)])[0]
        layout |= {"columns": list(inputs.about), "target": labels.column}
        layout |= {"classes": [plain(name) for name in classes], "sheet": inputs.dialect.sheet}
    return layout


def _joined(inputs: Inputs, image_columns: list[str], more: Array | None) -> Array:
    """The features of the images, and then those of the columns."""
    if inputs.table is None:
        assert more is not None
        return more
    places = {name: k for k, name in enumerate(inputs.table.names)}
    values = inputs.table.values.take(
        [places[find_column(places, name, "a feature")] for name in image_columns], axis=1
    )
    values[np.isinf(values)] = np.nan
    return values if more is None else np.hstack([values, more])


def _own_split(labels: Labels, pools: bool) -> tuple[Array, str | None]:
    uses = set(labels.uses)
    for use in () if pools or TRAINING not in uses else (TEST, VALIDATION):
        if use in uses:
            column = f"rows of the column {labels.split_column!r}"
            return labels.uses == use, f"the {use} {column if labels.split_column else 'folder'}"
    return np.zeros(len(labels.uses), bool), None


def _apart_from(training: Inputs, test: Inputs) -> Inputs:
    """Two folders can each hold a/1.png, so the test set's names then get test/ before them."""
    names = test.about.get("source", []) if test.table is not None else []
    if test.table is None or set(training.about.get("source", [])).isdisjoint(names):
        return test
    rows = [row | {"source": f"test/{row['source']}"} for row in test.table.rows]
    return replace(
        test,
        about={**test.about, "source": [row["source"] for row in rows]},
        table=replace(test.table, rows=rows),
        sources={f"test/{name}": source for name, source in test.sources.items()},
        sketches={f"test/{name}": sketch for name, sketch in test.sketches.items()},
    )


def _test_rows(
    test: TestSet,
    labels: Labels,
    image_columns: list[str],
    measured: Measurements | None,
    layout: Layout | None,
) -> tuple[Rows, Array]:
    """The test set's rows, read as a model would read them, and which have no features."""
    inputs, more = test.inputs, None
    if image_columns and inputs.table is None:
        raise ValueError("the test set is a plain table: give it in the form of the training set")
    if measured and layout:
        if not image_columns:
            inputs = typed_as_in_training(as_plain_table(inputs), measured.schema, layout)
        more = column_features(inputs, measured.schema, layout)[0]
    cells, is_empty = test.labels, failed_rows(inputs)
    if cells is None:
        cells = known_labels(inputs, labels.column, encode(labels.cells, labels.from_folders)[0])
    if cells is None:
        where = f"a column {labels.column!r}" if labels.column else "class folders"
        raise ValueError(f"the test set needs labels: {where}, or test=(source, labels) in Python")
    about = {name: as_cells(column) for name, column in inputs.about.items()}
    features, cells = _joined(inputs, image_columns, more), one_for_each_row(cells, len(is_empty))
    return Rows(features, about, cells, row_names(inputs), np.ones(len(cells), bool)), is_empty


def _classes(rows: Rows, labels: Labels) -> tuple[list[str], Array]:
    classes, numbers = encode(rows.cells, exact=labels.from_folders)
    if len(missing := np.flatnonzero(numbers < 0)):
        first = rows.names[missing[0]]
        where = f"in the column {labels.column!r}" if labels.column else "(such as a class folder)"
        raise ValueError(
            f"{len(missing):,} of {len(numbers):,} rows have no label {where}, starting with"
            f" {f'data row {first[ROW]}' if ROW in first else first['source']}:"
            " label them (NA and ? count as missing), or take them out"
        )
    if len(classes) > max(MANY_VALUES, len(numbers) / 2):
        raise ValueError(
            f"the target has {len(classes):,} values in {len(numbers):,} rows, so they are not"
            " classes: texfeat classifies, and does not regress"
        )
    is_untrained = ~np.isin(np.arange(len(classes)), numbers[~rows.is_test])
    order = np.argsort(is_untrained, kind="stable")
    return [classes[k] for k in order], np.argsort(order)[numbers]


def _group_names(measured: Measurements, groups: Array) -> list[str]:
    """A manifest's text columns, such as a date of birth, that mostly differ between groups."""
    most = max(MANY_VALUES, (groups.max() + 1) / 2)
    return [name for name, kinds in measured.schema.items() if len(kinds or ()) > most]
