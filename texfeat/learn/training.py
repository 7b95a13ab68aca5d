"""`train`: one classifier, fitted to all the rows."""

from typing import Any, Literal

import numpy as np

from ..families import DEEP, family_from_options
from ..folds import inner_folds
from ..heads import DEFAULT_EPOCHS
from .dataset import Dataset
from .evaluation import size_shortcut
from .model import Model
from .recipe import Recipe
from .study import Study
from .systems import checked_classifiers, is_tuned
from .voting import DEFAULT_VOTERS


def train(
    source: Any,
    target: Any = None,
    *,
    groups: Any = None,
    classifier: str = "svm",
    balance: bool = True,
    select: bool | Literal["auto"] = "auto",
    outliers: float | None = None,
    fine_tune: bool = False,
    epochs: int = DEFAULT_EPOCHS,
    voters: int = DEFAULT_VOTERS,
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
    recipe = Recipe(balance, select, outliers, seed, fine_tune, epochs, voters)
    (name,) = checked_classifiers([classifier], recipe)
    study = Study(source, target, groups, [name], recipe, extraction, n_jobs, progress)
    data, training, networks = study.data, study.frozen, study.networks
    splits = inner_folds(data.labels, data.groups, recipe.seed)
    notes = [f"groups for the inner folds: {data.grouping}", *data.notes]
    if sum(len(test) for _, test in splits) == len(data.labels):
        notes += size_shortcut(data, splits)
    if is_tuned(name, recipe):
        training, networks = study.tuned_on(np.arange(len(data.labels)))
    settings = data.settings
    if settings is not None:
        if extraction.get("size") != "keep":
            settings = settings | {"size": _size_to_keep(data, settings)}
        settings, networks = _with_networks(settings, networks)
    return Model(
        name,
        recipe,
        data.classes,
        data.names,
        settings,
        data.schema,
        data.layout,
        training,
        networks=networks,
        notes=notes,
        failures=data.failures,
    )


def _size_to_keep(data: Dataset, settings: dict[str, Any]) -> Any:
    """Images that all had one size were not resized, but new ones must be brought to it."""
    has_textures = any(options["family"] != DEEP for options in settings["features"])
    in_parts = settings["tile"] or settings["objects"]
    if data.sizes is None or settings["size"] or in_parts or not has_textures:
        return settings["size"]
    sides = set(data.sizes.min(1).tolist())
    return sides.pop() if len(sides) == 1 else None


def _with_networks(settings: dict[str, Any], made: list[Any]) -> tuple[dict[str, Any], list[Any]]:
    """A model holds its networks, so its settings name no folder. A saved table's are loaded."""
    features, networks = [], list[Any]()
    for options in settings["features"]:
        if options["family"] == DEEP:
            network: Any = made[len(networks)] if made else family_from_options(**options)
            networks.append(network.with_backbone(network.backbone))
            options = options | networks[-1].options()
        features.append(options)
    return settings | {"features": features}, networks
