"""Why a model gave each row its class."""

from typing import Any

from tqdm import tqdm

from ...errors import import_extra, whole_number
from ...hardware import thread_count
from ...images.prepare.thumbnails import picture_of_row, small_crop
from ..data.image_inputs import evenly
from ..data.inputs import Dialect
from ..models.model import Model
from .explanation import Explanation
from .results import Explanations
from .shapley import Players

__all__ = ["Explanation", "Explanations", "explain"]

DEFAULT_LIMIT = 20
MAX_LIMIT = 10_000
DEFAULT_SAMPLES = 300


def explain(
    model: Model,
    source: Any,
    *,
    limit: int = DEFAULT_LIMIT,
    samples: int = DEFAULT_SAMPLES,
    masks: Any = None,
    objects: Any = None,
    value_range: tuple[float, float] | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    n_jobs: int | None = -1,
    progress: bool = False,
) -> Explanations:
    """Explain the class that a model gives to images, or to the rows of a table.

    Features and a manifest's columns get SHAP values. Where the model has networks and `source` has
    images, each also gets a Grad-CAM map per network, and LIME's weights on its superpixels. Of a
    model of one class, it is the novelty that is explained.

    Parameters
    ----------
    model : Model
    source, masks, objects, value_range, decimal, sheet, n_jobs, progress
        As in `Model.predict`.
    limit : int
        The most rows to explain. Of more, this many are taken at even steps.
    samples : int
        How many partly hidden copies of each image LIME classifies. 0 leaves LIME out.
    """
    limit = whole_number("limit", limit, 1, MAX_LIMIT)
    samples = whole_number("samples", samples, 0, 100_000)
    players = Players(model)
    # One network alone has nothing to share the prediction with.
    has_shap = len(players.names) > 1 or not model.networks
    if has_shap:
        import_extra("shap", "explain", "explaining features")
    for module in ("captum", "skimage") if model.networks else ():
        import_extra(module, "deep", "explaining a network")
    crops = {}
    side = max((max(network.backbone.shape) for network in model.networks), default=0)

    def keep(row: dict[str, Any], crop: Any) -> None:
        crops[row["pixel_hash"]] = small_crop(crop, side)

    options = {"masks": masks, "objects": objects, "value_range": value_range}
    inputs = model.read(source, options, Dialect(decimal, sheet), n_jobs, progress, keep, limit)
    predictions = model.predict_inputs(inputs)
    usable = [k for k, label in enumerate(predictions.labels) if label is not None]
    chosen = evenly(usable, limit)
    if not has_shap and usable and not crops:
        raise ValueError("this model is one network, which only images can explain: give it those")

    explained = []
    for k in tqdm(chosen, unit=" rows", leave=False, disable=not progress):
        features, shares = predictions.features[k], predictions.probabilities[k]
        best = int(shares.argmax())
        each = Explanation(
            row=predictions.rows[k],
            prediction=str(predictions.labels[k]),
            probability=None if model.pipeline is None else float(shares[best]),
            novelty=float(predictions.novelty[k]),
        )
        if has_shap:
            each.base, each.contributions = players.contributions(features, best)
        if crops:
            from .networks import add_maps

            crop = crops[inputs.about["pixel_hash"][k]]
            add_maps(each, model, crop, features, best, samples, thread_count(n_jobs))
        elif source_of_row := inputs.sources.get(each.row.get("source", "")):
            each.picture = picture_of_row(source_of_row, each.row, model.settings or {})
        explained.append(each)
    return Explanations(
        explained, predictions.failures, inputs.left_out + len(usable) - len(chosen)
    )
