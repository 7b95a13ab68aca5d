"""The true classes of new data, where it has them."""

from collections.abc import Sequence

from .cells import plain
from .inputs import Inputs


def known_labels(
    inputs: Inputs, target: str | None, classes: Sequence[str]
) -> list[str | None] | None:
    """Each row's class as the model spells it, or None if the data has no labels.

    They come from the column that was the target, or else from class folders. A row without a
    label has None, and a class that the model does not know keeps its own spelling.
    """
    spelling = {plain(name): name for name in classes}
    column = next((name for name in inputs.about if target and plain(name) == plain(target)), None)
    if column is not None:
        cells = [str(cell).strip() if plain(cell) else None for cell in inputs.about[column]]
    else:
        paths = [str(name).split("/")[:-1] for name in inputs.about.get("source", [])]
        cells = [next((name for name in path if plain(name) in spelling), None) for path in paths]
    labels = [cell if cell in classes else spelling.get(plain(cell), cell) for cell in cells]
    return labels if any(labels) else None
