"""Every classifier that can be asked for by name, and fitting several to the same rows."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

from sklearn.base import BaseEstimator

from ...errors import one_of
from ..data.blocks import COLUMNS
from ..estimators.fusion import import_wavelets
from ..networks.voting import VOTES, hold_vote
from ..steps import Step
from .classifiers import CLASSIFIERS, FUSIONS, RIDGE, boosted_trees
from .own import OwnEstimator, name_of
from .preparing import Prepared, Training
from .recipe import Recipe
from .stacking import fit_side, fit_stack

STACKING = "stacking"
NAMES = (RIDGE, *CLASSIFIERS, *VOTES, STACKING)
# By name. Those that are texfeat's own have no estimator yet.
Chosen: TypeAlias = Mapping[str, BaseEstimator | None]


def checked_classifiers(given: Iterable[object], recipe: Recipe) -> Chosen:
    """Each name once. A missing extra shows now, and not after the extraction."""
    checked: dict[str, BaseEstimator | None] = {}
    for each in given:
        if hasattr(each, "fit"):
            checked[name_of(each, taken=checked)] = each
        else:
            checked[one_of("classifier", str(each).replace("_", "-"), NAMES)] = None
    if {"xgboost", STACKING} & set(checked):
        boosted_trees(recipe.seed)
    if FUSIONS.keys() & checked:
        import_wavelets()
    if STACKING in checked and recipe.fine_tune:
        raise ValueError(
            "stacking takes frozen networks, since it learns from predictions on rows that the"
            " image model has never seen: leave out fine-tuning"
        )
    return checked


def is_tuned(name: str, recipe: Recipe) -> bool:
    """Whether this classifier takes the features of fine-tuned networks."""
    return recipe.fine_tune or name in VOTES


class Fitter:
    """Classifiers share the steps that they have in common."""

    def __init__(self, recipe: Recipe, training: Training) -> None:
        self._recipe, self._training = recipe, training
        self._prepared: dict[bool, Prepared] = {}
        self.choices: dict[str, str] = {}
        """What fusion and voting chose, in words."""

    @property
    def prepared(self) -> Prepared | None:
        """The steps before the plain classifiers, if one was fitted."""
        return self._prepared.get(False)

    def fit(self, name: str, own: BaseEstimator | None = None) -> Step:
        """The steps from features to probabilities, just as a saved model holds them.

        `own` is a copy of the caller's estimator of that name, which no model can hold.
        """
        recipe, training = self._recipe, self._training
        if name == STACKING:
            has_both = 0 < (training.blocks == COLUMNS).sum() < len(training.blocks)
            return fit_stack(recipe, training) if has_both else fit_side(recipe, training)
        if name in VOTES:
            vote = hold_vote(name, training.heads, training.blocks, recipe.voters)
            self.choices |= vote.choices
            return vote.step
        fused = name in FUSIONS
        if fused not in self._prepared:
            self._prepared[fused] = Prepared(recipe, training, fused)
        prepared = self._prepared[fused]
        if own is not None:
            return prepared.fit(own, as_step=OwnEstimator)
        if name == RIDGE:
            return prepared.fit_ridge()
        fitted = prepared.fit(CLASSIFIERS[name](recipe.seed))
        if fused:
            self.choices["Fused"] = " + ".join(sorted(prepared.fused_blocks))
        return fitted
