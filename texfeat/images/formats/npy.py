"""NumPy's .npy files, which follow the rules for arrays."""

from collections.abc import Iterator

import numpy as np

from ...errors import ImageError
from ..arrays import as_batch, from_array
from ..picture import OpenFile, Picture


def read_npy(file: OpenFile) -> Iterator[Picture]:
    array = np.asarray(np.load(file.path, mmap_mode="r"))
    batch, single = as_batch(array, None if array.ndim == 2 else file.reading.channel_axis)
    if not len(batch):
        raise ImageError("the array holds no images")
    for page, image in enumerate(batch):
        yield from_array(image)._replace(page=None if single else page)
