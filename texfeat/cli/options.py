"""Options that several commands share."""

import contextlib
import dataclasses
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import click

from ..families import DEFAULT_FEATURES, Family, resolve_families
from ..settings import Settings, check_settings

Command = TypeVar("Command", bound=Callable[..., Any])

# Options that take several values, whether they are typed "1,2" or "1 2".
NUMBER_LISTS = {"--distances", "--angles", "--channels", "--range"}


class Values(click.ParamType[tuple[Any, ...]]):
    """Words or numbers with a separator between them."""

    name = "list"

    def __init__(self, separator: str = r"[,\s]+") -> None:
        self.separator = separator

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[Any, ...]:
        return tuple(_number(word) for word in re.split(self.separator, value) if word)


class ListCommand(click.Command):
    """Lets the numbers after a list option be separated by spaces."""

    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        joined: list[str] = []
        for word in arguments:
            in_list = len(joined) > 1 and joined[-2] in NUMBER_LISTS and "--" not in joined
            if in_list and not isinstance(_number(word.rstrip(",")), str):
                joined[-1] += f",{word}"
            else:
                joined.append(word)
        return super().parse_args(context, joined)


def _options(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def family_options(command: Command) -> Command:
    option = click.option
    return _options(
        option(
            "--features",
            type=Values(),
            metavar="NAMES",
            help="Families (glcm,glrlm,lbp,focus) or columns (focus_lapv).  [default: all 116]",
        ),
        option("--levels", type=int, help="Grey levels of GLCM and GLRLM.  [default: 8 and 16]"),
        option("--distances", type=Values(), metavar="D...", help="GLCM steps.  [default: 1]"),
        option("--angles", type=Values(), metavar="A...", help="Of 0, 45, 90 and 135 degrees."),
        option("--per-angle", is_flag=True, default=None, help="Give each angle its own columns."),
        option("--points", type=int, help="LBP samples.  [default: 8]"),
        option("--radius", type=float, help="LBP radius.  [default: 1]"),
        option("--mapping", metavar="u2|riu2", help="LBP bins; riu2 is rotation-invariant."),
    )(command)


def image_options(command: Command) -> Command:
    option = click.option
    return _options(
        option(
            "--channels",
            type=Values(),
            metavar="gray|each|N...",
            help="Measure the grey image, or channels one by one.  [default: gray]",
        ),
        option("--channel-axis", type=int, help="The axis of a .npy array that holds channels."),
        option(
            "--range",
            "value_range",
            type=Values(),
            metavar="LO HI|image",
            help="The values that stand for black and white.  [default: 0 255 for 8 bits]",
        ),
        option(
            "--size",
            type=Values("[x×,]"),
            metavar="N|ROWSxCOLS",
            help="Resize first: the shorter side to N, or to an exact shape.",
        ),
        option(
            "--preprocess",
            type=Values(),
            metavar="STEPS",
            help="'paper', or any of gaussian,median,clahe,minmax.",
        ),
    )(command)


def jobs_option(command: Command) -> Command:
    return click.option("-j", "--jobs", default=-1, help="Threads.  [default: all cores]")(command)


@contextlib.contextmanager
def wrong_usage() -> Iterator[None]:
    """Report a refused option with exit status 2."""
    try:
        yield
    except (TypeError, ValueError) as error:
        raise click.UsageError(str(error)) from error


def settings_from(
    features: Sequence[str] | None,
    channels: tuple[Any, ...] | None = None,
    channel_axis: int | None = None,
    value_range: tuple[Any, ...] | None = None,
    size: tuple[int, ...] | None = None,
    preprocess: tuple[str, ...] | None = None,
    tile: tuple[int, ...] | None = None,
    **family_fields: Any,
) -> Settings:
    with wrong_usage():
        return check_settings(
            _families(DEFAULT_FEATURES if features is None else features, family_fields),
            channels="gray" if channels is None else _word_or_all(channels),
            channel_axis=channel_axis,
            value_range=value_range and _word_or_all(value_range),
            size=size,
            preprocess=preprocess,
            tile=tile,
        )


def _families(features: Sequence[str], fields: dict[str, Any]) -> list[Family]:
    """Each option goes to the families that have a field of its name."""
    given = {name: value for name, value in fields.items() if value is not None}
    families: Sequence[Any] = resolve_families(features)
    for name in given:
        if not any(name in vars(family) for family in families):
            raise ValueError(f"--{name.replace('_', '-')} applies to none of the chosen features")
    return [
        dataclasses.replace(family, **{k: v for k, v in given.items() if k in vars(family)})
        for family in families
    ]


def _word_or_all(values: tuple[Any, ...]) -> Any:
    return values[0] if len(values) == 1 else values


def _number(word: str) -> int | float | str:
    if re.fullmatch(r"[-+]?\d+", word):
        return int(word)
    return float(word) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", word) else word
