"""Models of formats 1 and 2, converted from what their files hold. Nothing is fitted again.

Their estimators are in a skops file: a zip of arrays, and of a schema.json that records each
object's class and attributes. Only those records are read, and no class is imported.
"""

import functools
import io
import json
import zipfile
from collections.abc import Callable
from typing import Any

import numpy as np

from ...families.choosing import texture_family_of
from ...families.network.names import label_by_name
from ..data.blocks import OTHER
from ..fitting.novelty import fit_novelty
from ..fitting.recipe import recipe_of
from ..networks.held import StoredSettings
from ..networks.voting import VOTES, hold_vote, read_old_heads
from ..steps import Chain, Fill, Neighbours, Step
from ..steps.checks import require
from ..steps.freezing import freeze, joined_log_odds, xgboost_steps
from . import ubjson
from .archives import check_size, read_array
from .background import background_of
from .parts import ModelParts
from .trained_rows import fingerprints_of


def convert(archive: zipfile.ZipFile, header: dict[str, Any]) -> ModelParts:
    features, labels, groups = (
        read_array(archive, f"{name}.npy") for name in ("features", "labels", "groups")
    )
    names, layout = header["names"], header.get("layout")
    require(features.shape == (len(labels), len(names)), "its training rows have the wrong shape")
    blocks = header.get("blocks") or _blocks_by_name(names, header["settings"])
    recipe = recipe_of(header["recipe"])
    if header["classifier"] in VOTES:
        heads = read_old_heads(archive, header["heads"])
        pipeline = hold_vote(header["classifier"], heads, np.array(blocks), recipe.voters).step
    else:
        pipeline = freeze(_pipeline(archive))
    return ModelParts(
        classifier=header["classifier"],
        recipe=recipe,
        classes=header["classes"],
        names=names,
        blocks=blocks,
        per_pixel=[],
        settings=header["settings"],
        schema=header["schema"],
        layout=layout,
        target=layout and layout["target"],
        row_count=len(labels),
        pipeline=pipeline,
        novelty=fit_novelty(features, groups, recipe.seed),
        background=background_of(features, labels, recipe.seed),
        trained_rows=fingerprints_of(features, groups, of_images=bool(header["settings"])),
    )


def _blocks_by_name(names: list[str], settings: StoredSettings | None) -> list[str]:
    features = settings["features"] if settings else []
    return [label_by_name(name, features) or texture_family_of(name) or OTHER for name in names]


def _pipeline(outer: zipfile.ZipFile) -> Any:
    archive = zipfile.ZipFile(io.BytesIO(outer.read("pipeline.skops")))
    check_size(archive)
    array_in = functools.cache(functools.partial(read_array, archive))
    seen: dict[int, Any] = {}

    def value_of(node: dict[str, Any]) -> Any:
        # Some versions of skops record an object once, and refer to it after that.
        if node["__loader__"] != "CachedNode":
            seen[node.get("__id__", 0)] = built(node)
        return seen[node.get("__id__", 0)]

    def built(node: dict[str, Any]) -> Any:
        loader, content = node["__loader__"], node.get("content")
        if loader == "JsonNode":
            return json.loads(node["content"])
        if loader == "NdArrayNode" and node["type"] == "numpy":
            return array_in(node["file"])[()]
        if loader in ("BytesNode", "BytearrayNode"):
            return archive.read(node["file"])
        if loader in ("ListNode", "TupleNode"):
            return [value_of(each) for each in node["content"]]
        if loader == "DictNode":
            return {key: value_of(each) for key, each in node["content"].items()}
        if loader in ("ObjectNode", "TreeNode") and content:
            return _record(node["__class__"], value_of(content))
        return None  # Types, functions and random states play no part in a prediction.

    return value_of(json.loads(archive.read("schema.json")))


def _record(name: str, attributes: dict[str, Any] | None) -> Any:
    """Steps, or else a bare object with the name and the attributes that `freeze` goes by."""
    record = type(name, (), {})()
    vars(record).update(attributes or {})
    # An ensemble also records the estimator that it copies, which was never fitted.
    is_fitted = "_sklearn_version" not in vars(record) or "n_features_in_" in vars(record)
    return AS_RECORDED[name](record) if name in AS_RECORDED and is_fitted else record


def _svc(record: Any) -> Any:
    record.n_support_ = record._n_support
    return record


def _tree(record: Any) -> Any:
    nodes = record.nodes
    record.children_left, record.children_right = nodes["left_child"], nodes["right_child"]
    record.feature, record.threshold = nodes["feature"], nodes["threshold"]
    record.missing_go_to_left, record.value = nodes["missing_go_to_left"], record.values
    return record


def _neighbours(record: Any) -> Step:
    labels = record._y.astype(np.int64)
    return Neighbours(record._fit_X, labels, record.n_neighbors, share_ties=False)


def _stack(record: Any) -> Step:
    sides = zip(map(freeze, record.models), (~record.is_column, record.is_column), strict=True)
    return Chain([joined_log_odds(list(sides)), freeze(record.combiner)])


# Where a record has private attributes in place of the public ones, or a class that is gone.
AS_RECORDED: dict[str, Callable[[Any], Any]] = {
    "SimpleImputer": lambda record: Fill(np.nan_to_num(record.statistics_)),
    "SVC": _svc,
    "Tree": _tree,
    "KNeighborsClassifier": _neighbours,
    "XGBClassifier": lambda record: xgboost_steps(ubjson.loads(record._Booster.handle)["Model"]),
    "Stack": _stack,
}
