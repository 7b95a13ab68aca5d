"""Features that are given as columns of single channels, such as glcm_contrast_c2."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from ..errors import OptionError, several
from ..families.base import Family
from ..families.choosing import CHANNEL_SUFFIX, SPACE_OF_SUFFIX, Features, choose, named_channel_of
from ..images.prepare.colour_spaces import SPACES

Channels: TypeAlias = str | tuple[int | str, ...]


class Asked(NamedTuple):
    families: tuple[Family, ...]
    channels: Channels
    columns: tuple[str, ...]
    """Empty, unless any of them names a channel."""


def asked_for(features: Features, channels: Channels, has_pattern: bool) -> Asked:
    """A column can end in a channel's name only where there may be names, or any slip would."""
    listed: Sequence[Any] = several("features", features)
    texts = [str(each).strip() for each in listed]
    has_names = isinstance(channels, tuple) and isinstance(channels[0], str)
    if has_pattern or has_names or channels == "each":
        parts = [named_channel_of(text) or (text, "") for text in texts]
        if names := tuple(dict.fromkeys(name for _, name in parts if name)):
            families = choose(dict.fromkeys(column for column, _ in parts)).families
            return Asked(families, channels if has_names else names, tuple(texts))
    families, channel_columns = choose(listed)
    if not channel_columns:
        return Asked(families, channels, ())
    return Asked(families, _channels_in(channel_columns, channels), tuple(map(str.lower, texts)))


def _channels_in(columns: Sequence[str], given: Channels) -> Channels:
    suffixes = [found for name in columns if (found := CHANNEL_SUFFIX.search(name))]
    named = sorted({int(found["number"]) for found in suffixes if found["number"]})
    spaces = {SPACE_OF_SUFFIX[found[0]] for found in suffixes if not found["number"]}
    if given in SPACES:
        spaces.add(str(given))
    if len(spaces) > 1 or (spaces and (named or isinstance(given, tuple))):
        raise OptionError("the columns and channels must be of one colour space, or all numbered")
    if isinstance(given, tuple) and (others := set(named) - set(given)):
        raise OptionError(f"a column is of channel {others.pop()}, which is not among the channels")
    return spaces.pop() if spaces else tuple(named)
