"""Options that several commands share."""

import contextlib
import dataclasses
import math
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import click

from ..extraction.settings import check_settings
from ..families import DEEP, DEFAULT_FEATURES, Family, names_a_network, resolve_families
from ..images.prepare.planes import STEPS

Command = TypeVar("Command", bound=Callable[..., Any])

Continues: TypeAlias = Callable[[Sequence[Any], Any], bool]

EXISTING = click.Path(exists=True, readable=False)
IMAGE_OPTIONS = ("channels", "channel_axis", "value_range", "size", "preprocess", "tile")


class Values(click.ParamType[tuple[Any, ...]]):
    """Words or numbers with a separator between them.

    `continues` says, from the values so far, whether the next word typed is one more. It goes by
    the word alone, so that a command means the same in any folder.
    """

    name = "list"

    def __init__(self, continues: Continues | None = None, separator: str = r"[,\s]+") -> None:
        continues = continues or words(_classifier_names)
        self.continues, self.separator = continues, separator

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[Any, ...]:
        return tuple(_number(word) for word in re.split(self.separator, value) if word)

    def takes(self, typed: list[str], word: str) -> bool:
        values = self.convert(",".join(typed), None, None)
        more = self.convert(word, None, None)
        return bool(more) and (typed[-1].endswith(",") or self.continues(values, more[0]))


def numbers(most: float = math.inf) -> Continues:
    return lambda values, word: (
        len(values) < most and not any(isinstance(each, str) for each in (*values, word))
    )


def words(choices: Callable[[], Iterable[str]]) -> Continues:
    """`choices` is called only when it is needed, as it may have to load the learning stage."""
    return lambda _, word: str(word).lower().replace("_", "-") in choices()


def _classifier_names() -> Iterable[str]:
    from ..learn.fitting.systems import NAMES

    return NAMES


def _is_feature(_: Sequence[Any], word: Any) -> bool:
    if str(word).lower().startswith(f"{DEEP}:"):
        return True
    try:
        return not names_a_network(word) and bool(resolve_families(word))
    except ValueError:
        return False


class ListCommand(click.Command):
    """Takes a list typed as "--angles 0 90" or "--angles 0 --angles 90" for "--angles 0,90"."""

    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        kinds = {name: param.type for param in self.params for name in param.opts}
        lists: dict[str, list[str]] = {}
        rest: list[str] = []
        current: str | None = None
        typed = iter(arguments)
        for word in typed:
            name, has_value, value = word.partition("=")
            kind = kinds.get(current or "")
            if word == "--":
                rest += [word, *typed]
            elif isinstance(kinds.get(name), Values):
                current = name
                lists.setdefault(name, []).append(value if has_value else next(typed, ""))
            elif current and isinstance(kind, Values) and kind.takes(lists[current], word):
                lists[current].append(word)
            else:
                current = None
                rest.append(word)
        joined = [f"{name}={','.join(values)}" for name, values in lists.items()]
        return super().parse_args(context, joined + rest)


def combine(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def family_options(default: str) -> Callable[[Command], Command]:
    option = click.option
    return combine(
        option(
            "--features",
            # A space within the name of a network's folder separates nothing.
            type=Values(_is_feature, rf"\s*,\s*|\s+(?=(?i:{'|'.join(DEFAULT_FEATURES)}|deep:))"),
            metavar="NAMES",
            help="Families (glcm,glrlm,lbp,focus), columns (focus_lapv) or networks"
            f" (deep:resnet50).  [default: {default}]",
        ),
        option("--levels", type=int, help="Grey levels of GLCM and GLRLM.  [default: 8 and 16]"),
        option(
            "--distances", type=Values(numbers()), metavar="D...", help="GLCM steps.  [default: 1]"
        ),
        option(
            "--angles", type=Values(numbers()), metavar="A...", help="Of 0, 45, 90 and 135 degrees."
        ),
        option("--per-angle", is_flag=True, default=None, help="Give each angle its own columns."),
        option("--points", type=int, help="LBP samples.  [default: 8]"),
        option("--radius", type=float, help="LBP radius.  [default: 1]"),
        option("--mapping", metavar="u2|riu2", help="LBP bins; riu2 is rotation-invariant."),
    )


def pixel_options(command: Command) -> Command:
    option = click.option
    return combine(
        option(
            "--channels",
            type=Values(numbers()),
            metavar="gray|each|N...",
            help="Measure the grey image, or channels one by one.  [default: gray]",
        ),
        option("--channel-axis", type=int, help="The axis of a .npy array that holds channels."),
        option(
            "--range",
            "value_range",
            type=Values(numbers(2)),
            metavar="LO HI|image",
            help="The values that stand for black and white.  [default: 0 255 for 8 bits]",
        ),
    )(command)


def image_options(command: Command) -> Command:
    option = click.option
    return combine(
        pixel_options,
        option(
            "--size",
            type=Values(numbers(2), "[x×,]"),
            metavar="N|ROWSxCOLS",
            help="Resize first: the shorter side to N, or to an exact shape. 'keep' never does.",
        ),
        option(
            "--preprocess",
            type=Values(words(lambda: ("paper", *STEPS))),
            metavar="STEPS",
            help="'paper', or any of gaussian,median,clahe,minmax.",
        ),
    )(command)


def region_options(command: Command) -> Command:
    option = click.option
    return combine(
        option("--masks", type=EXISTING, metavar="DIR", help="Masks, named like the images."),
        option("--objects", type=EXISTING, metavar="DIR", help="Label images: a row per label."),
    )(command)


def tile_option(command: Command) -> Command:
    sides = Values(numbers(2), "[x×,]")
    return click.option("--tile", type=sides, metavar="N|ROWSxCOLS", help="A row per tile.")(
        command
    )


def jobs_option(command: Command) -> Command:
    explanation = "Threads.  [default: all cores]"
    return click.option("-j", "--jobs", "n_jobs", default=-1, help=explanation)(command)


def overwrite_option(command: Command) -> Command:
    explanation = "Replace an output that texfeat did not write."
    return click.option("--overwrite", is_flag=True, help=explanation)(command)


def refuse_overwriting(
    outputs: Iterable[Path], inputs: Iterable[str], overwrite: bool = False
) -> None:
    """An input is never replaced, and any other file of the user's only with `overwrite`."""
    from ..extraction.ownership import is_own_output

    existing = {output: output.stat() for output in outputs if output.exists()}
    for path in inputs if existing else ():
        with contextlib.suppress(OSError):
            found = os.stat(path)
            for output, status in existing.items():
                if os.path.samestat(status, found):
                    raise click.UsageError(f"{output} is also an input: choose another output")
    for output in () if overwrite else existing:
        if output.is_file() and not is_own_output(output):
            raise click.UsageError(
                f"{output} exists, and is not as texfeat wrote it: choose another output, or"
                " give --overwrite to replace it"
            )


@contextlib.contextmanager
def wrong_usage() -> Iterator[None]:
    """Report a refused option with exit status 2."""
    try:
        yield
    except (TypeError, ValueError) as error:
        raise click.UsageError(str(error)) from error


def extraction_from(features: Sequence[str] | None, **options: Any) -> dict[str, Any]:
    """The options that were given, checked, as arguments of `extract`."""
    given = {name: value for name, value in options.items() if value is not None}
    arguments = {name: _word_or_all(given.pop(name)) for name in IMAGE_OPTIONS if name in given}
    with wrong_usage():
        if features is not None or given:
            arguments["features"] = _families(
                DEFAULT_FEATURES if features is None else features, given
            )
        check_settings(**arguments)
    return arguments


def _families(features: Sequence[str], given: dict[str, Any]) -> list[Family]:
    """Each option goes to the families that have a field of its name."""
    families: Sequence[Any] = resolve_families(features)
    for name in given:
        if not any(name in vars(family) for family in families):
            raise ValueError(f"--{name.replace('_', '-')} applies to none of the chosen features")
    return [
        dataclasses.replace(family, **{k: v for k, v in given.items() if k in vars(family)})
        for family in families
    ]


def _word_or_all(values: Any) -> Any:
    return values[0] if isinstance(values, tuple) and len(values) == 1 else values


def _number(word: str) -> int | float | str:
    if re.fullmatch(r"[-+]?\d+", word):
        return int(word)
    return float(word) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", word) else word
