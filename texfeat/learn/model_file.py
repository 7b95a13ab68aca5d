"""The model file: a zip of a JSON header, arrays, the pipeline by skops, and any networks."""

import contextlib
import importlib.metadata
import io
import json
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import import_extra
from ..families import DEEP
from ..heads import Head
from ..version import __version__
from .dataset import blocks_of
from .recipe import Training
from .systems import STACKING, VOTES

FORMAT = 2
HEADER_FIELDS = ("classifier", "classes", "names", "settings", "schema", "layout")
TRAINING_ARRAYS = ("features", "labels", "groups")
MAX_BYTES = 8 << 30
# What a model may hold, beyond the scikit-learn and NumPy types that skops itself allows.
ALLOWED_TYPES = [
    "numpy.dtype",
    "sklearn.tree._tree.Tree",
    "texfeat.learn.ensembles.LinearSVM",
    "texfeat.learn.ensembles.SubsetRotation",
    "texfeat.learn.fusion.EntropySelector",
    "texfeat.learn.fusion.HaarFusion",
    "texfeat.learn.power.GridPowerTransformer",
    "texfeat.learn.selection.LassoSelector",
    "texfeat.learn.stacking.Stack",
    "texfeat.learn.svm.TunedSVC",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
]


class Contents(NamedTuple):
    header: dict[str, Any]
    training: Training
    pipeline: Any
    """None where it must be made again from the training rows."""
    networks: list[Any]


def write(path: Path, contents: Contents) -> None:
    import skops.io

    header, training, pipeline, networks = contents
    header = {"texfeat_model": FORMAT, "versions": _versions(header["classifier"])} | header
    header |= {"blocks": training.blocks.tolist()}
    header |= {"heads": {block: head.loss for block, head in training.heads.items()}}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("model.json", json.dumps(header, indent=1))
        if header["classifier"] not in VOTES:  # A vote is nothing but its heads.
            archive.writestr("pipeline.skops", skops.io.dumps(pipeline))
        for name in TRAINING_ARRAYS:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, getattr(training, name), allow_pickle=False)
        for name, content in _weight_files(networks, training):
            archive.writestr(name, content, zipfile.ZIP_STORED)  # Weights hardly compress.
        _check_size(archive)


def read(path: Path) -> Contents:
    with open(path, "rb") as file, refusing(path), zipfile.ZipFile(file) as archive:
        _check_size(archive)
        header = json.loads(archive.read("model.json"))
        if header["texfeat_model"] > FORMAT:
            raise ValueError("a newer texfeat wrote it, so upgrade")
        if header["texfeat_model"] == 1:
            header |= {"blocks": blocks_of(header["names"]), "heads": {}}
        networks = _read_networks(archive, header)
        features, labels, groups = (
            np.load(io.BytesIO(archive.read(f"{name}.npy"))) for name in TRAINING_ARRAYS
        )
        heads = _read_heads(archive, header)
        training = Training(features, labels, groups, np.array(header["blocks"]), heads)
        # scikit-learn does not load its estimators across versions.
        if header["classifier"] in VOTES or changes(header):
            return Contents(header, training, None, networks)
        import skops.io

        fitted = archive.read("pipeline.skops")
        _check_size(zipfile.ZipFile(io.BytesIO(fitted)))
        return Contents(header, training, skops.io.loads(fitted, trusted=ALLOWED_TYPES), networks)


def changes(header: dict[str, Any]) -> str:
    """The libraries whose versions differ from those that saved a model, if it needs them."""
    if header["classifier"] in VOTES:
        return ""
    saved, now = header["versions"], _versions(header["classifier"])
    return ", ".join(f"{name} {saved.get(name)}" for name in now if saved.get(name) != now[name])


@contextlib.contextmanager
def refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # A foreign file can fail anywhere, in any way.
        reason = str(error).partition("\n")[0]
        raise ValueError(f"{path} is damaged, or is not a texfeat model: {reason}") from error


def _weight_files(networks: list[Any], training: Training) -> Iterator[tuple[str, bytes]]:
    if not networks:
        return
    from safetensors.numpy import save

    from ..deep.loading import to_files

    for k, network in enumerate(networks):
        for name, content in to_files(network.backbone).items():
            yield f"networks/{k}/{name}", content
    for k, head in enumerate(training.heads.values()):
        layers = {name: value for name, value in head._asdict().items() if name != "loss"}
        yield f"heads/{k}.safetensors", save(layers)


def _read_networks(archive: zipfile.ZipFile, header: dict[str, Any]) -> list[Any]:
    families = header["settings"]["features"] if header["settings"] else []
    if not (listed := [options for options in families if options["family"] == DEEP]):
        return []
    from ..deep.family import restore
    from ..deep.loading import FILES

    return [
        restore(options, {name: archive.read(f"networks/{k}/{name}") for name in FILES})
        for k, options in enumerate(listed)
    ]


def _read_heads(archive: zipfile.ZipFile, header: dict[str, Any]) -> dict[str, Head]:
    if not header["heads"]:
        return {}
    from safetensors.numpy import load

    return {
        block: Head(**load(archive.read(f"heads/{k}.safetensors")), loss=loss)
        for k, (block, loss) in enumerate(header["heads"].items())
    }


def _check_size(archive: zipfile.ZipFile) -> None:
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise ValueError(f"the model unpacks to more than {MAX_BYTES >> 30} GB")


def _versions(classifier: str) -> dict[str, str]:
    versions = {"texfeat": __version__}
    for name in ("scikit-learn", "imbalanced-learn", "skops", "numpy"):
        versions[name] = importlib.metadata.version(name)
    if classifier in ("xgboost", STACKING):
        versions["xgboost"] = import_extra("xgboost", "xgboost", "this model").__version__
    return versions
