"""Finding the patches of a label image that is seen only a strip at a time."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ...array_type import Array
from ...images.prepare.opencv import opencv


class Patches:
    """A patch is the pixels of one class that touch, if only at a corner."""

    def __init__(self, width: int) -> None:
        self._count = 0
        self._last_codes: Array = np.zeros(width, np.uint8)
        self._last_pieces: Array = np.zeros(width, np.int64)
        self._links: list[Array] = []

    def pieces_in(self, codes: Array) -> Array:
        """For the next strip down, a number for each piece of a patch."""
        # The strip above lends its last row, in which the pieces of both then meet.
        codes = np.vstack([self._last_codes, codes])
        pieces = np.zeros(codes.shape, np.int64)
        with opencv(threads=1) as cv2:
            for code in pd.unique(codes[codes != 0]):
                is_class = codes == code
                count, numbers = cv2.connectedComponents(is_class.view(np.uint8), connectivity=8)
                pieces[is_class] = numbers[is_class] + np.int64(self._count)
                self._count += count - 1
        self._links.append(np.unique([self._last_pieces, pieces[0]], axis=1))
        self._last_codes, self._last_pieces = codes[-1].copy(), pieces[-1].copy()
        return pieces[1:]

    def of(self, pieces: Array) -> Array:
        """A number for the patch of each piece, once all the strips have been seen."""
        links = np.hstack(self._links)
        known, nodes = np.unique(np.append(pieces, links), return_inverse=True)
        ends = nodes[len(pieces) :].reshape(2, -1)
        graph = coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(len(known),) * 2)
        return np.asarray(connected_components(graph, directed=False)[1][nodes[: len(pieces)]])
