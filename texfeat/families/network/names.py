"""How networks, their files and their columns are named."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

KEY = "deep"
# timm's own layout, which is also that of its models on the hub.
FILES = ("config.json", "model.safetensors")
COLUMN = re.compile(rf"{KEY}_(?P<stem>.+)_(?P<number>\d{{4,}})(_s(?P<size>\d+))?")


def stem_of(model: str) -> str:
    """What stands for a network in its columns' names."""
    return re.sub(r"[\W_]+", "_", model.lower()).strip("_") or "network"


def label_of(stem: str, size: int | str | None) -> str:
    """What a table calls the family of a network's columns."""
    return f"{KEY}_{stem}_s{size}" if size else f"{KEY}_{stem}"


def output_of(column: str) -> int:
    """Which of its network's features a column is."""
    if not (found := COLUMN.fullmatch(column)):
        raise ValueError(f"{column!r} is not a network's column")
    return int(found["number"])


def is_network(label: str) -> bool:
    """`label` is a column's family, as a table or a model gives it, and never a column's name."""
    return label.startswith(f"{KEY}_")


def network_options(features: Iterable[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """Those of the stored families that are networks."""
    return [options for options in features if options["family"] == KEY]


def label_by_name(column: str, features: Iterable[Mapping[str, Any]]) -> str | None:
    """For what was stored without labels: the column's network, if its settings list any."""
    found = COLUMN.fullmatch(column) if network_options(features) else None
    return label_of(found["stem"], found["size"]) if found else None
