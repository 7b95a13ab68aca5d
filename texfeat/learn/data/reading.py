"""Reading a study's sources: the training rows, and a test set that is measured as they were."""

import os
from dataclasses import replace
from typing import Any, NamedTuple

from ...array_type import Array
from ...extraction.measuring import OnCrop
from ...extraction.settings import settings_from_dict
from ...images.picture import Picture
from ...images.sources.source import is_path
from .assembly import Choices, TestSet
from .groups.copies import sketch_of
from .image_inputs import comparable_table, extract_images
from .image_sizes import USUAL_SIDE
from .inputs import Dialect, Inputs, failed_rows, read_source
from .labels import TARGET_NAMES
from .pixel_types import PIXEL_TYPES
from .same_extraction import check_regions, check_table, extraction_of


class Reader(NamedTuple):
    choices: Choices
    dialect: Dialect
    options: dict[str, Any]
    """Those of `extract`."""
    n_jobs: int | None = 1
    progress: bool = False
    on_crop: OnCrop | None = None

    def training_set(self, source: Any) -> Inputs:
        found = self._read(source)
        if not isinstance(found, Inputs):
            return self._extract(found, self.options)
        if given := [name for name, value in self.options.items() if value is not None]:
            raise ValueError(
                f"{given[0]} applies to images, and this is a table of features already (a manifest"
                " of images must be CSV or Excel)"
            )
        return comparable_table(found)

    def test_set(self, source: Any, training: Inputs, networks: list[Any]) -> TestSet:
        """`source` may be a pair, of a source and a label for each of its rows."""
        is_pair = isinstance(source, tuple) and len(source) == 2 and not is_path(source[1])
        source, labels = source if is_pair else (source, None)
        if is_path(source):
            os.stat(source)
        names = () if training.table else list(training.about)
        found = self._read(source, *names)
        settings = training.table.settings if training.table else {}
        if isinstance(found, Inputs):
            if settings and found.table:
                check_table(settings, found.table)
            return TestSet(comparable_table(found), labels)
        if not settings:
            raise ValueError(
                "the training table's extraction settings are unknown, so test images cannot be"
                " measured the same way: give a table"
            )
        options = settings_from_dict(extraction_of(settings), networks)
        options |= {key: settings.get(key) for key in (USUAL_SIDE, PIXEL_TYPES)}
        options |= {key: self.options.get(key) for key in ("masks", "objects")}
        if not options["size"] and not options[USUAL_SIDE]:
            options["size"] = "keep"
        tested = self._extract(found, options)
        if tested.table and not failed_rows(tested).all():
            check_regions(settings, tested.table.settings)
        return TestSet(tested, labels)

    def _read(self, source: Any, *more_names: str) -> Any:
        target, groups, columns, stacks, _ = self.choices
        given = [each for each in (target, groups, *(columns or ())) if isinstance(each, str)]
        words = [name for name in given if not name.lstrip("-").isdecimal()]
        features = (
            () if stacks else [name for each in columns or () for name in str(each).split(",")]
        )
        return read_source(source, [*words, *TARGET_NAMES, *more_names], self.dialect, features)

    def _extract(self, images: Any, options: dict[str, Any]) -> Inputs:
        sketches: dict[str | int, Array] = {}

        def keep_sketch(name: str | int, picture: Picture) -> None:
            if not picture.page and (sketch := sketch_of(picture)) is not None:
                sketches[name] = sketch

        inputs = extract_images(
            images, options, self.n_jobs, self.progress, self.on_crop, on_picture=keep_sketch
        )
        is_folder = is_path(images) and os.path.isdir(images)
        folder = os.path.basename(os.path.abspath(images)) if is_folder else None
        return replace(inputs, sketches=sketches, folder=folder, dialect=self.dialect)
