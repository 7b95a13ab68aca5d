"""SHAP values of any model, among the things that a user would call its inputs."""

from typing import NamedTuple

import numpy as np

from ...array_type import Array
from ..data.columns import feature_origins
from ..models.model import Model
from ..networks.embeddings import input_names
from .aspects import Sums, name_of, origins_of, sums_of

PERMUTATIONS = 5
# Time grows with the players, and no one can read more than this many.
MOST_FEATURES = 200
CELLS_AT_ONCE = 4 << 20


class Contribution(NamedTuple):
    name: str
    value: float | str | None
    """The row's own value. A network or a set of features has none."""
    shap: float


def answer(model: Model, features: Array, chosen: int) -> Array:
    """What is explained: the chosen class's probability, or a model of one class's novelty."""
    if model.pipeline is None:
        return np.nan_to_num(model.novelty.score(features))
    return model.pipeline.predict_proba(features)[:, chosen]


class Players:
    """A feature is one player. So is a column with all its categories, and a whole network.

    Of many texture features, those of one family, plane and scale play together.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        owners = feature_origins(model.schema or {})
        origins = origins_of(model)
        if len(origins.keys() & set(model.names)) > MOST_FEATURES:
            owners |= {name: name_of(origin) for name, origin in origins.items()}
            origins = {name_of(origin): origin for origin in origins.values()}
        self._origins = origins
        of_column = [owners.get(name, name) for name in input_names(model.names, model.blocks)]
        places = {name: k for k, name in enumerate(dict.fromkeys(of_column))}
        self.names = list(places)
        self._player_of_column = np.array([places[name] for name in of_column])
        self._background = model.background

    def contributions(self, features: Array, chosen: int) -> tuple[float, list[Contribution]]:
        """The mean of `answer` over the background, and what each player adds to that."""
        import shap

        # SHAP mixes row numbers, one for each player, and the features are looked up from those.
        pool = np.vstack([self._background, features])
        numbers = np.repeat(np.arange(len(pool), dtype=float)[:, np.newaxis], len(self.names), 1)
        columns = np.arange(pool.shape[1])

        def answers(mixed: Array) -> Array:
            parts = np.array_split(
                mixed.astype(int), -(-len(mixed) * len(columns) // CELLS_AT_ONCE)
            )
            rows = (pool[part[:, self._player_of_column], columns] for part in parts if len(part))
            return np.concatenate([answer(self._model, part, chosen) for part in rows])

        state = np.random.get_state()  # noqa: NPY002  SHAP seeds the global generator.
        try:
            explainer = shap.PermutationExplainer(answers, numbers[:-1], seed=0)
            evaluations = PERMUTATIONS * (2 * len(self.names) + 1)
            found = explainer(numbers[-1:], max_evals=evaluations, silent=True)
        finally:
            np.random.set_state(state)  # noqa: NPY002
        contributions = [
            Contribution(name, self._value(features, k), float(found.values[0, k]))
            for k, name in enumerate(self.names)
        ]
        return float(found.base_values[0]), sorted(contributions, key=lambda c: -abs(c.shap))

    def sums(self, contributions: list[Contribution]) -> Sums:
        shaps = {each.name: each.shap for each in contributions}
        return sums_of([shaps[n] for n in self.names], [self._origins.get(n) for n in self.names])

    def _value(self, features: Array, player: int) -> float | str | None:
        name, values = self.names[player], features[self._player_of_column == player]
        if np.isnan(values).all():
            return "missing"
        if categories := (self._model.schema or {}).get(name):
            return categories[int(values.argmax())]
        return float(values[0]) if len(values) == 1 else None
