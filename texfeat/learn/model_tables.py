"""Reading a table as a model's training table was read."""

from typing import Any

from ..array_type import Array
from ..spreadsheets import column_names
from .columns import Columns, Schema, feature_matrix, unseen_categories
from .inputs import Inputs, read_table


def read_as_in_training(
    source: Any, names: list[str], layout: dict[str, Any] | None
) -> Inputs | None:
    """None for images."""
    inputs = read_table(source, names[0].partition("=")[0])
    if inputs and layout and inputs.table is None:
        return Inputs(_named_as_in_training(inputs.about, layout))
    return inputs


def column_features(inputs: Inputs, schema: Schema) -> tuple[Array, dict[int, str]]:
    """The features in a table's columns, and a note for each row that needs one."""
    return feature_matrix(inputs.about, schema)[0], unseen_categories(inputs.about, schema)


def _named_as_in_training(columns: Columns, layout: dict[str, Any]) -> Columns:
    """A table without a header has the training table's columns, with or without the target."""
    if list(columns) != column_names([""] * len(columns)):
        return columns
    names = layout["columns"]
    if len(columns) != len(names):
        names = [name for name in names if name != layout["target"]]
    if len(columns) != len(names):
        raise ValueError(
            f"this table has no header and {len(columns)} columns, and the model needs {len(names)}"
        )
    return dict(zip(names, columns.values(), strict=True))
