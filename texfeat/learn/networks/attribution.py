"""Where in a picture a score comes from: Grad-CAM and LIME, by Captum."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from captum._utils.models.linear_model import SkLearnRidge
from captum.attr import LayerGradCam, Lime
from skimage.segmentation import slic
from torch import Tensor, nn

from ...array_type import Array
from ...families.network.backbone import Backbone, using_threads

SUPERPIXELS = 40
LIME_BATCH = 16


def grad_cam(backbone: Backbone, view: Array, slopes: Array, threads: int) -> Array | None:
    """A coarse map over a view, for a score with these slopes in the backbone's features.

    None if the network has no last map to weigh.
    """
    network, tap = backbone.network, _Tap(backbone)
    weights = torch.tensor(slopes, dtype=torch.float32, device=backbone.device)
    # A transformer may pool only its class token, which its last attention fills from the patches.
    blocks = getattr(network, "blocks", None) if hasattr(network, "num_prefix_tokens") else None
    last_norm = getattr(blocks[-1], "norm1", None) if blocks else None

    def score(batch: Tensor) -> Tensor:
        found = network.forward_features(batch)
        return network.forward_head(found if last_norm else tap.through(found)) @ weights

    with using_threads(threads):
        hook = last_norm and last_norm.register_forward_hook(lambda *call: tap.through(call[2]))
        try:
            batch = backbone.normalised(backbone.tensor([view])).requires_grad_(True)
            found = LayerGradCam(score, tap).attribute(batch, relu_attributions=True)
        except _NoMap:
            return None
        finally:
            if hook:
                hook.remove()
    return np.asarray(found[0, 0].detach().cpu().numpy(), np.float64)


def lime(
    pixels: Array, score: Callable[[Sequence[Array]], Array], samples: int, seed: int, threads: int
) -> tuple[Array, Array]:
    """The superpixels of an RGB picture, and how much the presence of each adds to `score`.

    A superpixel that is absent takes the picture's mean colour.
    """
    segments = np.unique(slic(pixels, SUPERPIXELS, sigma=1, start_label=0), return_inverse=True)[1]
    image = torch.tensor(pixels, dtype=torch.float32)[np.newaxis]
    explainer = Lime(
        lambda batch: torch.tensor(score(list(batch.round().byte().numpy())), dtype=torch.float32),
        interpretable_model=SkLearnRidge(alpha=1),
        similarity_func=lambda _image, _changed, present, **_: _closeness(present),
    )
    with using_threads(threads), torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        weights = explainer.attribute(
            image,
            baselines=image.mean((1, 2), keepdim=True).expand_as(image),
            feature_mask=torch.tensor(segments)[np.newaxis, ..., np.newaxis],
            n_samples=samples,
            perturbations_per_eval=LIME_BATCH,
            return_input_shape=False,
        )
    return segments, np.asarray(weights.numpy(), np.float64).ravel()


def _closeness(present: Tensor) -> float:
    """Ribeiro et al.'s kernel, on the cosine distance from the picture with nothing hidden."""
    distance = 1 - math.sqrt(present.float().mean())
    return math.exp(-((distance / 0.25) ** 2) / 2)


class _NoMap(Exception):
    pass


class _Tap(nn.Identity):
    """The layer that Captum watches. It needs channels × rows × columns, whatever the network."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self._shape = backbone.shape
        self._prefix = getattr(backbone.network, "num_prefix_tokens", 0)
        self._channels = backbone.network.num_features

    def through(self, found: Tensor) -> Tensor:
        axes = getattr(found, "ndim", 0)  # A network with several branches gives a list.
        if axes == 4 and found.shape[1] == self._channels:
            return self(found)
        if axes == 4:
            return self(found.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        count = found.shape[1] if axes == 3 else 0
        for skipped in (self._prefix, 0, 1):  # Some networks add their class token only later.
            rows = math.isqrt(max(0, count - skipped) * self._shape[0] // self._shape[1])
            cols = rows * self._shape[1] // self._shape[0]
            if rows > 1 and skipped + rows * cols == count:
                prefix, patches = found.split([skipped, rows * cols], 1)
                grid = self(patches.mT.unflatten(2, (rows, cols)))
                return torch.cat([prefix, grid.flatten(2).mT], 1)
        raise _NoMap
