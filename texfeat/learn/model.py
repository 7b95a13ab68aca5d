"""A trained model, and using it."""

import os
import warnings
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ..array_type import Array
from ..families import DEEP
from ..measuring import OnCrop
from ..rows import FIELDS, Row
from ..settings import settings_from_dict
from ..storage.atomic import check_writable, replacing
from . import model_file
from .columns import Schema, find_column
from .dataset import row_names
from .image_inputs import extract_images
from .inputs import Inputs, failed_rows
from .model_tables import column_features, read_as_in_training
from .predictions import Predictions
from .recipe import COLUMNS, Recipe, Training
from .systems import Fitter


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
    training: Training
    """Features, labels and group numbers, from which it can be fitted again."""
    pipeline: Any = None
    """The fitted scikit-learn steps, from features to class numbers."""
    networks: list[Any] = field(default_factory=list)
    """The `Deep` families among its features, with the weights that it was trained on."""
    notes: list[str] = field(default_factory=list)
    failures: list[Row] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.pipeline is None:
            with threadpool_limits(1):
                fitter = Fitter(self.recipe, self.training)
                self.pipeline = fitter.fit(self.classifier)
            self.notes += [f"{topic.lower()}: {choice}" for topic, choice in fitter.choices.items()]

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
        return self.predict_inputs(self.read(source, masks, objects, n_jobs, progress))

    def read(
        self,
        source: Any,
        masks: Any,
        objects: Any,
        n_jobs: int | None,
        progress: bool,
        on_crop: OnCrop | None = None,
        limit: int | None = None,
    ) -> Inputs:
        """The first half of `predict`, on at most `limit` images."""
        # To a model of images, a 2-D array is an image.
        is_image = isinstance(source, np.ndarray) and self.settings is not None
        if is_image and source.dtype.kind == "f" and source.shape[1:] == (len(self.names),):
            raise ValueError(
                "this could be an image or features: pass [image], or the FeatureTable"
            )
        inputs = None if is_image else read_as_in_training(source, self.names, self.layout)
        if inputs is None:
            options = self._extraction() | {"masks": masks, "objects": objects}
            return extract_images(source, options, n_jobs, progress, on_crop, limit)
        return inputs

    def predict_inputs(self, inputs: Inputs) -> Predictions:
        """The second half of `predict`."""
        features, usable = self._features(inputs), ~failed_rows(inputs)
        features = np.where(np.isinf(features), np.nan, features)
        probabilities = np.full((len(features), len(self.classes)), np.nan)
        if usable.any():
            probabilities[usable] = self.pipeline.predict_proba(features[usable])
        labels = [
            self.classes[best] if ok else None
            for best, ok in zip(probabilities.argmax(1), usable, strict=True)
        ]
        rows = row_names(inputs)
        for row, note in zip(
            rows, inputs.about.get("note", []) if inputs.table else [], strict=False
        ):
            row |= {"note": note} if note else {}
        if self.schema and (inputs.table is None or COLUMNS in self.training.blocks):
            for k, note in column_features(inputs, self.schema)[1].items():
                rows[k]["note"] = note
        failures = inputs.table.failures if inputs.table else []
        return Predictions(labels, probabilities, self.classes, rows, failures, features)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, which holds no pickle, and no name or path of any training row."""
        check_writable(Path(path))
        header = {key: getattr(self, key) for key in model_file.HEADER_FIELDS}
        header["recipe"] = asdict(self.recipe)
        with replacing(Path(path)) as (draft,):
            contents = model_file.Contents(header, self.training, self.pipeline, self.networks)
            model_file.write(draft, contents)

    def _extraction(self) -> dict[str, Any]:
        if self.settings is None:
            raise ValueError(
                "this model was trained on a table whose extraction settings are unknown, so it"
                " cannot measure images the same way: give it a table, or train it on images"
            )
        options = settings_from_dict(self.settings, self.networks)
        return options | {"size": options["size"] or "keep"}

    def _features(self, inputs: Inputs) -> Array:
        table = inputs.table
        if table is None:
            schema = self.schema or dict.fromkeys(self.names)
            if self.settings is not None:
                raise ValueError(
                    "this model takes images, or a table that texfeat extracted with its settings"
                )
            return column_features(inputs, schema)[0]
        if self.settings is not None:
            _check_same_extraction(self.settings, table.settings, inputs)
        elif not table.settings and len(table.names) == len(self.names):
            return table.values  # A bare matrix, in the model's order.
        names = np.array(self.names)[self.training.blocks != COLUMNS].tolist()
        places = {name: k for k, name in enumerate(table.names)}
        values = table.values[:, [places[find_column(places, n, "a feature")] for n in names]]
        if len(names) == len(self.names) or self.schema is None:
            return values
        if not inputs.about.keys() - FIELDS.keys():
            raise ValueError(
                f"this model takes a manifest of images with the columns {', '.join(self.schema)}"
            )
        return np.hstack([values, column_features(inputs, self.schema)[0]])


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a model. Under other library versions it is fitted again, with a warning."""
    header, training, pipeline, networks = model_file.read(Path(path))
    if changes := model_file.changes(header):
        warnings.warn(
            f"{path} was saved under other library versions ({changes}), so it"
            " was fitted again from its training features: save it to keep the new fit",
            stacklevel=2,
        )
    with model_file.refusing(Path(path)):
        fields = {key: header[key] for key in model_file.HEADER_FIELDS}
        recipe = Recipe(**header["recipe"])
        return Model(
            **fields, recipe=recipe, training=training, pipeline=pipeline, networks=networks
        )


def _check_same_extraction(wanted: dict[str, Any], given: dict[str, Any], inputs: Inputs) -> None:
    sizes = zip(inputs.about.get("height", []), inputs.about.get("width", []), strict=True)
    if not given.get("size") and {min(size) for size in sizes if size[0]} == {wanted["size"]}:
        given = given | {"size": wanted["size"]}
    if failed_rows(inputs).all():
        return
    if not _weights(wanted) <= _weights(given):
        raise ValueError(
            "the table was not extracted with this model's networks: give it the images instead"
        )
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


def _weights(settings: dict[str, Any]) -> set[str]:
    return {each["weights"] for each in settings.get("features", []) if each["family"] == DEEP}
