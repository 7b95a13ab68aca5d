"""A dataset as some classifiers need it: with a manifest's columns, or with images to tune on."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...array_type import Array
from ...errors import several
from ...families.base import ColourFamily
from ...families.choosing import resolve_features
from ...hardware import thread_count
from ..data.assembly import Choices, build_dataset
from ..data.inputs import Dialect
from ..data.reading import Reader
from .recipe import Recipe, Training
from .systems import STACKING, is_tuned

if TYPE_CHECKING:
    from ...families.network.family import Deep

NO_TEST = "none"


class Study:
    def __init__(
        self,
        source: Any,
        target: Any,
        groups: Any,
        classifiers: Sequence[str],
        recipe: Recipe,
        extraction: dict[str, Any],
        n_jobs: int | None,
        progress: bool,
        *,
        test: Any = NO_TEST,
        columns: str | Sequence[str | int] | None = None,
        decimal: str | None = None,
        sheet: str | None = None,
    ) -> None:
        self._recipe, self._threads = recipe, thread_count(n_jobs)
        self.networks: list[Any] = []
        """The Deep families that this run extracts with."""
        if extraction.get("features") is not None:
            families = resolve_features(extraction["features"])
            extraction = extraction | {"features": families}
            self.networks = [each for each in families if isinstance(each, ColourFamily)]
        on_crop = None
        if any(is_tuned(name, recipe) for name in classifiers):
            if not self.networks:
                raise ValueError(
                    "fine-tuning needs images, and a network among the features, such as"
                    " deep:resnet18"
                )
            from ..networks.views import Views

            self._views = Views(self.networks)
            on_crop = self._views.add
        pools = isinstance(test, str) and test.lower() == NO_TEST
        listed = None if columns is None else several("columns", columns)
        choices = Choices(target, groups, listed, STACKING in classifiers, pools)
        reader = Reader(choices, Dialect(decimal, sheet), extraction, n_jobs, progress, on_crop)
        inputs = reader.training_set(source)
        tested = None if pools or test is None else reader.test_set(test, inputs, self.networks)
        self.data = data = build_dataset(inputs, choices, tested)
        self.frozen = Training(data.features, data.labels, data.groups, data.blocks)

    def tuned_on(self, rows: Array) -> "Tuning":
        """All the rows, as networks see them that were fine-tuned on `rows` alone."""
        from ..networks.tuning import Schedule, fine_tune

        data, recipe = self.data, self._recipe
        schedule = Schedule(recipe.epochs, balance=recipe.balance, seed=recipe.seed)
        features, heads, networks = data.features.copy(), {}, []
        for network in self.networks:
            columns = np.flatnonzero(data.blocks == network.label)
            views = self._views.of(network, data.pixel_hashes)
            backbone, heads[network.label], _ = fine_tune(
                network.backbone,
                [views[k] for k in rows],
                data.features[np.ix_(rows, columns)],
                data.labels[rows],
                data.groups[rows],
                schedule,
                self._threads,
            )
            if backbone.digest != network.backbone.digest:
                features[:, columns] = backbone.features(views, self._threads)
            networks.append(network.with_backbone(backbone))
        return Tuning(self.frozen._replace(features=features, heads=heads), networks)


class Tuning(NamedTuple):
    rows: Training
    networks: list["Deep"]
