"""The statistics of a matrix that counts things by their grey level and by a size."""

from typing import NamedTuple

from .leveled import Statistic


class Words(NamedTuple):
    """What a family calls the parts of its matrix."""

    small: str
    large: str
    thing: str
    size: str
    things_in_prose: str
    size_in_prose: str
    percentage: str


def size_statistics(words: Words, kernel_prefix: str = "") -> dict[str, Statistic]:
    """The 16 that they all have, in IBSI's order."""
    small, large, thing, size, things, j, percentage = words
    over = f"over the {things}"
    by_level = f"sum of the squared {things[:-1]} counts per level, over"
    by_size = f"sum of the squared {things[:-1]} counts per {j}, over"
    table = [
        (f"{small}_emphasis", "small", f"mean of 1 / {j}² {over}"),
        (f"{large}_emphasis", "large", f"mean of {j}² {over}"),
        (f"low_gray_level_{thing}_emphasis", "low", f"mean of 1 / level² {over}"),
        (f"high_gray_level_{thing}_emphasis", "high", f"mean of level² {over}"),
        (f"{small}_low_gray_level_emphasis", "small_low", f"mean of 1 / (level × {j})²"),
        (f"{small}_high_gray_level_emphasis", "small_high", f"mean of (level / {j})²"),
        (f"{large}_low_gray_level_emphasis", "large_low", f"mean of ({j} / level)²"),
        (f"{large}_high_gray_level_emphasis", "large_high", f"mean of (level × {j})²"),
        ("gray_level_nonuniformity", "level_nonuniformity", f"{by_level} all {things}"),
        (
            "gray_level_nonuniformity_normalized",
            "level_nonuniformity_normalized",
            f"{by_level} the square of all {things}",
        ),
        (f"{size}_nonuniformity", "size_nonuniformity", f"{by_size} all {things}"),
        (
            f"{size}_nonuniformity_normalized",
            "size_nonuniformity_normalized",
            f"{by_size} the square of all {things}",
        ),
        (f"{thing}_percentage", "percentage", percentage),
        ("gray_level_variance", "level_variance", f"variance of the level {over}"),
        (f"{size}_variance", "size_variance", f"variance of the {j} {over}"),
        (f"{size}_entropy", "entropy", f"entropy of level and {j} together, in bits"),
    ]
    return {name: Statistic(kernel_prefix + kernel, meaning) for name, kernel, meaning in table}
