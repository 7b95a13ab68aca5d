"""Pretrained networks as a family. This needs the deep extra."""

from ...errors import import_extra

import_extra("timm", "deep", "using a network")
