"""Training a model, and using it."""

import os
import warnings
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from threadpoolctl import threadpool_limits

from ..images.picture import Array
from ..rows import Row
from ..settings import settings_from_dict
from ..spreadsheets import column_names
from ..storage.atomic import check_writable, replacing
from ..storage.records import write_records
from . import model_file
from .classifiers import checked_classifier
from .columns import Columns, Schema, feature_matrix, find_column, unseen_categories
from .dataset import Dataset, build_dataset, row_names
from .evaluation import size_shortcut
from .folds import inner_folds
from .inputs import Inputs, extract_images, failed_rows, read_inputs, read_table
from .recipe import Prepared, Recipe


@dataclass
class Predictions:
    """A class and its probabilities for each row. A row that failed has None and NaN."""

    labels: list[str | None]
    probabilities: Array
    classes: list[str]
    rows: list[Row]
    failures: list[Row]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a CSV file."""
        records = [
            {key: value for key, value in row.items() if key != "note"}
            | {"prediction": label}
            | {f"p_{name}": p for name, p in zip(self.classes, shares.tolist(), strict=True)}
            | ({"note": row["note"]} if "note" in row else {})
            for row, label, shares in zip(self.rows, self.labels, self.probabilities, strict=True)
        ]
        with replacing(Path(path)) as (draft,):
            write_records(draft, records)


@dataclass(repr=False)
class Model:
    """A trained classifier, with all it needs to treat new data as it did its training data."""

    classifier: str
    recipe: Recipe
    classes: list[str]
    names: list[str]
    settings: dict[str, Any] | None
    """The extraction settings, unless it was trained on a table without them."""
    schema: Schema | None
    layout: dict[str, Any] | None
    training: dict[str, Array]
    """Features, labels and group numbers, from which it can be fitted again."""
    pipeline: Any = None
    """The fitted scikit-learn steps, from features to class numbers."""
    notes: list[str] = field(default_factory=list)
    failures: list[Row] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.pipeline is None:
            with threadpool_limits(1):
                self.pipeline = Prepared(self.recipe, **self.training).fit(self.classifier)

    def __repr__(self) -> str:
        return f"<Model: {self.classifier} on {len(self.names)} features for {self.classes}>"

    def predict(
        self,
        source: Any,
        *,
        masks: Any = None,
        objects: Any = None,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> Predictions:
        """Classify images, with the model's own extraction settings, or the rows of a table."""
        # To a model of images, a 2-D array is an image.
        is_image = isinstance(source, np.ndarray) and self.settings is not None
        if is_image and source.dtype.kind == "f" and source.shape[1:] == (len(self.names),):
            raise ValueError(
                "this could be an image or features: pass [image], or the FeatureTable"
            )
        inputs = None if is_image else read_table(source, self.names[0].partition("=")[0])
        if inputs is None:
            inputs = self._extract(source, masks, objects, n_jobs, progress)
        elif self.layout and inputs.table is None:
            inputs = Inputs(_named_as_in_training(inputs.about, self.layout))
        features, usable = self._features(inputs), ~failed_rows(inputs)
        probabilities = np.full((len(features), len(self.classes)), np.nan)
        if usable.any():
            finite = np.where(np.isinf(features), np.nan, features)
            probabilities[usable] = self.pipeline.predict_proba(finite[usable])
        labels = [
            self.classes[best] if ok else None
            for best, ok in zip(probabilities.argmax(1), usable, strict=True)
        ]
        rows = row_names(inputs)
        for row, note in zip(
            rows, inputs.about.get("note", []) if inputs.table else [], strict=False
        ):
            row |= {"note": note} if note else {}
        if self.schema and inputs.table is None:
            for k, note in unseen_categories(inputs.about, self.schema).items():
                rows[k]["note"] = note
        failures = inputs.table.failures if inputs.table else []
        return Predictions(labels, probabilities, self.classes, rows, failures)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, which holds no pickle, and no name or path of any training row."""
        check_writable(Path(path))
        header = {key: getattr(self, key) for key in model_file.HEADER_FIELDS}
        with replacing(Path(path)) as (draft,):
            model_file.write(
                draft, header | {"recipe": asdict(self.recipe)}, self.training, self.pipeline
            )

    def _extract(
        self, images: Any, masks: Any, objects: Any, n_jobs: int | None, progress: bool
    ) -> Inputs:
        if self.settings is None:
            raise ValueError(
                "this model was trained on a table whose extraction settings are unknown, so it"
                " cannot measure images the same way: give it a table, or train it on images"
            )
        options = settings_from_dict(self.settings) | {"masks": masks, "objects": objects}
        options["size"] = options["size"] or "keep"
        return extract_images(images, options, n_jobs, progress)

    def _features(self, inputs: Inputs) -> Array:
        table = inputs.table
        if table is None:
            schema = self.schema or dict.fromkeys(self.names)
            if self.settings is not None:
                raise ValueError(
                    "this model takes images, or a table that texfeat extracted with its settings"
                )
            return feature_matrix(inputs.about, schema)[0]
        if self.settings is not None:
            _check_same_extraction(self.settings, table.settings, inputs)
        elif not table.settings and len(table.names) == len(self.names):
            return table.values  # A bare matrix, in the model's order.
        places = [table.names.index(find_column(table.names, n, "a feature")) for n in self.names]
        return table.values[:, places]


def train(
    source: Any,
    target: Any = None,
    *,
    groups: Any = None,
    classifier: str = "svm",
    balance: bool = True,
    select: bool | Literal["auto"] = "auto",
    outliers: float | None = None,
    seed: int = 0,
    n_jobs: int | None = -1,
    progress: bool = False,
    **extraction: Any,
) -> Model:
    """Fit one classifier to all the rows. The options are those of `evaluate`.

    Examples
    --------
    >>> model = train(np.array([[0], [1], [2], [7], [8], [9]]), list("aaabbb"))
    >>> model.predict(np.array([[1], [8]])).labels
    ['a', 'b']
    """
    recipe, name = Recipe(balance, select, outliers, seed), checked_classifier(classifier)
    data = build_dataset(read_inputs(source, extraction, n_jobs, progress, target), target, groups)
    splits = inner_folds(data.labels, data.groups, recipe.seed)
    notes = [f"groups for the inner folds: {data.grouping}", *data.notes]
    if sum(len(test) for _, test in splits) == len(data.labels):
        notes += size_shortcut(data, splits)
    training = {"features": data.features, "labels": data.labels, "groups": data.groups}
    settings = data.settings if extraction.get("size") == "keep" else _settings_to_keep(data)
    return Model(
        name,
        recipe,
        data.classes,
        data.names,
        settings,
        data.schema,
        data.layout,
        training,
        None,
        notes,
        data.failures,
    )


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a model. Under other library versions it is fitted again, with a warning."""
    header, training, pipeline = model_file.read(Path(path))
    if pipeline is None:
        warnings.warn(
            f"{path} was saved under other library versions ({model_file.changes(header)}), so it"
            " was fitted again from its training features: save it to keep the new fit",
            stacklevel=2,
        )
    with model_file.refusing(Path(path)):
        fields = {key: header[key] for key in model_file.HEADER_FIELDS}
        return Model(
            **fields, recipe=Recipe(**header["recipe"]), training=training, pipeline=pipeline
        )


def _settings_to_keep(data: Dataset) -> dict[str, Any] | None:
    """Images that all had one size were not resized, but new ones must be brought to it."""
    settings = data.settings
    if settings is None or data.sizes is None or settings["size"] or settings["tile"]:
        return settings
    sides = set(data.sizes.min(1).tolist())
    return (
        settings | {"size": sides.pop()}
        if len(sides) == 1 and not settings["objects"]
        else settings
    )


def _named_as_in_training(columns: Columns, layout: dict[str, Any]) -> Columns:
    """A table without a header has the training table's columns, with or without the target."""
    if list(columns) != column_names([""] * len(columns)):
        return columns
    names = layout["columns"]
    if len(columns) != len(names):
        names = [name for name in names if name != layout["target"]]
    if len(columns) != len(names):
        raise ValueError(
            f"this table has no header and {len(columns)} columns, and the model needs {len(names)}"
        )
    return dict(zip(names, columns.values(), strict=True))


def _check_same_extraction(wanted: dict[str, Any], given: dict[str, Any], inputs: Inputs) -> None:
    sizes = zip(inputs.about.get("height", []), inputs.about.get("width", []), strict=True)
    if not given.get("size") and {min(size) for size in sizes if size[0]} == {wanted["size"]}:
        given = given | {"size": wanted["size"]}
    if failed_rows(inputs).all():
        return
    for key, value in wanted.items():
        if key in ("masks", "objects") and given.get(key) != value:
            raise ValueError(
                f"this model was trained {'with' if value else 'without'} {key}: use it likewise"
            )
        if key not in ("features", "channel_axis") and given.get(key) != value:
            raise ValueError(
                f"the table was extracted with {key} {given.get(key)}, and the model needs {value}:"
                " give it the images instead"
            )
