"""Keeping what networks saw during an extraction, so that training need not decode again."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from ...array_type import Array
from ...images.prepare.crops import Crop
from ...tables.rows import Row

if TYPE_CHECKING:
    from ...families.network.family import Deep

MAX_BYTES = 16 << 30


class Views:
    """Pass `add` as an extraction's `on_crop`."""

    def __init__(self, families: Sequence["Deep"]) -> None:
        self.families = families
        self._by_hash: dict[str, list[Array]] = {}
        row_bytes = sum(3 * each.backbone.shape[0] * each.backbone.shape[1] for each in families)
        self._most = MAX_BYTES // row_bytes

    def check_room(self, rows: int) -> None:
        if rows > self._most:
            raise ValueError(
                f"fine-tuning holds its images in memory, up to {MAX_BYTES >> 30} GB, which is"
                f" {self._most:,} of these: use fewer, or a smaller input as in deep:NAME:160"
            )

    def add(self, row: Row, crop: Crop) -> None:
        self.check_room(len(self._by_hash) + 1)
        self._by_hash[row["pixel_hash"]] = [each.backbone.view(crop) for each in self.families]

    def of(self, family: "Deep", pixel_hashes: Iterable[str]) -> list[Array]:
        place = self.families.index(family)
        return [self._by_hash[each][place] for each in pixel_hashes]
