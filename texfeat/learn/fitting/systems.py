"""Every classifier that can be asked for by name, and fitting several to the same rows."""

from collections.abc import Iterable
from typing import Any

from ...errors import one_of
from ..data.blocks import COLUMNS
from ..estimators.fusion import import_wavelets
from ..steps import Step
from .classifiers import CLASSIFIERS, FUSIONS, boosted_trees
from .recipe import Prepared, Recipe, Training
from .stacking import fit_side, fit_stack
from .voting import best_heads, vote_of

# The best fine-tuned network alone, and the best few by mean and by highest probability.
VOTES = ("network", "vote", "vote-max")
STACKING = "stacking"
NAMES = (*CLASSIFIERS, *VOTES, STACKING)


def checked_classifiers(names: Iterable[Any], recipe: Recipe) -> list[str]:
    """Each name once. A missing extra shows now, and not after the extraction."""
    spelt = (str(name).replace("_", "-") for name in names)
    checked = list(dict.fromkeys(one_of("classifier", name, NAMES) for name in spelt))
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

    def fit(self, name: str) -> Step:
        """The steps from features to probabilities, just as a saved model holds them."""
        recipe, training = self._recipe, self._training
        if name == STACKING:
            has_both = 0 < (training.blocks == COLUMNS).sum() < len(training.blocks)
            return fit_stack(recipe, training) if has_both else fit_side(recipe, training)
        if name in VOTES:
            count = 1 if name == "network" else recipe.voters
            chosen = best_heads(training.heads, count)
            self.choices["Network" if count == 1 else "Voters"] = " + ".join(sorted(chosen))
            return vote_of(chosen, training.blocks, by_max=name == "vote-max")
        fused = name in FUSIONS
        if fused not in self._prepared:
            self._prepared[fused] = Prepared(recipe, training, fused)
        if fused:
            self.choices["Fused"] = " + ".join(sorted(self._prepared[fused].fused_blocks))
        return self._prepared[fused].fit(name)
