"""The networks that a model holds, which stay as files until an image needs them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ...families import DEEP

if TYPE_CHECKING:
    from ...families.network.family import Deep

# timm's own layout, which is also that of its models on the hub.
NETWORK_FILES = ("config.json", "model.safetensors")


def network_options(settings: dict[str, Any] | None) -> list[dict[str, Any]]:
    return [each for each in (settings or {}).get("features", []) if each["family"] == DEEP]


class Networks:
    """Made from either form, it gives the other when asked. Only that imports PyTorch."""

    def __init__(
        self, families: Sequence["Deep"] = (), files: Sequence[Mapping[str, bytes]] = ()
    ) -> None:
        self._families, self._files = list(families), list(files)

    def families(self, settings: dict[str, Any] | None) -> list["Deep"]:
        if self._files and not self._families:
            from ...families.network.family import restore

            self._families = list(map(restore, network_options(settings), self._files))
        return self._families

    def files(self) -> list[Mapping[str, bytes]]:
        if self._files or not self._families:
            return self._files
        from ...families.network.loading import to_files

        return [to_files(family.backbone) for family in self._families]
