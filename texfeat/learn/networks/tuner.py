"""Fine-tuning the networks among a study's features, anew on each set of training rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...array_type import Array
from ...errors import OptionError
from ...families.base import Family
from .heads import Head, Schedule
from .held import networks_among
from .views import Views

ALL_OUTPUTS = "fine-tuning changes all of a network's outputs, so it needs every column of {}"


class Tuning(NamedTuple):
    features: Array
    """Of all the rows, as the tuned networks see them."""
    heads: dict[str, Head]
    """By block."""
    families: list[Family]


class Tuner:
    """Pass `on_crop` to the extraction, so that it keeps what the networks saw."""

    def __init__(self, families: Sequence[Family], schedule: Schedule, threads: int) -> None:
        self._networks = networks_among(families)
        self._schedule, self._threads = schedule, threads
        if not self._networks:
            raise OptionError(
                "fine-tuning needs images, and a network among the features, such as deep:resnet18"
            )
        for network in self._networks:
            if network.outputs is not None:
                raise OptionError(ALL_OUTPUTS.format(network.label))
        self._views = Views(self._networks)
        self.on_crop = self._views.add

    def tune(
        self,
        rows: Array,
        *,
        features: Array,
        blocks: Array,
        labels: Array,
        groups: Array,
        pixel_hashes: Sequence[str],
    ) -> Tuning:
        """Only `rows` are trained on. The other arguments are about all the rows."""
        from .tuning import fine_tune

        tuning = Tuning(features.copy(), {}, [])
        for network in self._networks:
            columns = np.flatnonzero(blocks == network.label)
            if len(columns) != network.backbone.width:
                raise ValueError(ALL_OUTPUTS.format(network.label))
            views = self._views.of(network, pixel_hashes)
            tuned = fine_tune(
                network.backbone,
                views=[views[k] for k in rows],
                features=features[np.ix_(rows, columns)],
                labels=labels[rows],
                groups=groups[rows],
                schedule=self._schedule,
                threads=self._threads,
            )
            if tuned.backbone.digest != network.backbone.digest:
                tuning.features[:, columns] = tuned.backbone.features(views, self._threads)
            tuning.heads[network.label] = tuned.head
            tuning.families.append(network.with_backbone(tuned.backbone))
        return tuning
