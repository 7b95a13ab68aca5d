"""The model file: a zip of a JSON header, the training arrays, and the pipeline by skops."""

import contextlib
import importlib.metadata
import io
import json
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import import_extra
from ..images.picture import Array
from ..version import __version__

FORMAT = 1
HEADER_FIELDS = ("classifier", "classes", "names", "settings", "schema", "layout")
TRAINING_ARRAYS = ("features", "labels", "groups")
MAX_BYTES = 8 << 30
# What a model may hold, beyond the scikit-learn and NumPy types that skops itself allows.
ALLOWED_TYPES = [
    "numpy.dtype",
    "sklearn.tree._tree.Tree",
    "texfeat.learn.power.GridPowerTransformer",
    "texfeat.learn.selection.LassoSelector",
    "texfeat.learn.svm.TunedSVC",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
]


def write(path: Path, header: dict[str, Any], training: dict[str, Array], pipeline: Any) -> None:
    import skops.io

    header = {"texfeat_model": FORMAT, "versions": _versions(header["classifier"])} | header
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("model.json", json.dumps(header, indent=1))
        archive.writestr("pipeline.skops", skops.io.dumps(pipeline))
        for name in TRAINING_ARRAYS:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, training[name], allow_pickle=False)


def read(path: Path) -> tuple[dict[str, Any], dict[str, Array], Any]:
    """The header, the training arrays, and the pipeline unless other versions saved it."""
    with open(path, "rb") as file, refusing(path), zipfile.ZipFile(file) as archive:
        _check_size(archive)
        header = json.loads(archive.read("model.json"))
        if header["texfeat_model"] > FORMAT:
            raise ValueError("a newer texfeat wrote it, so upgrade")
        training = {
            name: np.load(io.BytesIO(archive.read(f"{name}.npy"))) for name in TRAINING_ARRAYS
        }
        if changes(header):  # scikit-learn does not load its estimators across versions.
            return header, training, None
        import skops.io

        fitted = archive.read("pipeline.skops")
        _check_size(zipfile.ZipFile(io.BytesIO(fitted)))
        return header, training, skops.io.loads(fitted, trusted=ALLOWED_TYPES)


def changes(header: dict[str, Any]) -> str:
    """The libraries whose versions differ from those that saved a model."""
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


def _check_size(archive: zipfile.ZipFile) -> None:
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise ValueError(f"it unpacks to more than {MAX_BYTES >> 30} GB")


def _versions(classifier: str) -> dict[str, str]:
    versions = {"texfeat": __version__}
    for name in ("scikit-learn", "imbalanced-learn", "skops", "numpy"):
        versions[name] = importlib.metadata.version(name)
    if classifier == "xgboost":
        versions["xgboost"] = import_extra("xgboost", "xgboost", "this model").__version__
    return versions
