"""Options whose value is a list, typed with commas, with spaces, or by repeating the option."""

import itertools
import re
from collections import deque
from collections.abc import Callable, Collection, Sequence
from typing import TypeAlias

import click

from .. import is_feature

Value: TypeAlias = int | float | str


class Values(click.ParamType[tuple[Value, ...]]):
    """Up to `numbers` numbers, or any of the `words`, or one other word.

    Whether the next word typed is one more value goes by the words alone, so that a command means
    the same in any folder. Numbers come in sets of `together`.
    """

    name = "list"

    def __init__(
        self, numbers: float = 0, words: Callable[[], Collection[str]] = tuple, together: int = 1
    ) -> None:
        self._numbers, self._words, self._together = numbers, words, together

    def split(self, text: str) -> list[str]:
        return re.split(r"[,\s]+|(?<=\d)[x×](?=\d)", text)

    def continues(self, values: Sequence[Value], word: Value) -> bool:
        if isinstance(word, str):
            return word.lower().replace("_", "-") in self._words()
        words = (each.lower() for each in values if isinstance(each, str))
        return len(values) < self._numbers and all(each in self._words() for each in words)

    def convert(self, value: str, param: object = None, ctx: object = None) -> tuple[Value, ...]:
        return tuple(_number(word) for word in self.split(value) if word)

    def takes(self, typed: list[str], word: str, following: Sequence[str]) -> bool:
        if word.startswith("-") and isinstance(_number(word.rstrip(",")), str):
            return False
        values, more = self.convert(",".join(typed)), self.convert(word)
        if not more or typed[-1].endswith(","):
            return bool(more)
        # After whole pairs, a lone number is the name of a folder.
        rest = (*more, *self.convert(",".join(following)))[: self._together]
        is_whole = sum(not isinstance(each, str) for each in rest) == self._together
        if self._together > 1 and len(values) % self._together == 0 and not is_whole:
            return False
        return self.continues(values, more[0])


class FeatureList(Values):
    def split(self, text: str) -> list[str]:
        """Nothing within brackets separates, and nor does a space within a folder's name."""
        parts, depth = [""], 0
        pieces = re.split(r"(\s*,\s*|\s+)", text)
        for separator, piece in zip(["", *pieces[1::2]], pieces[::2], strict=True):
            starts_feature = is_feature(piece.partition("(")[0])
            if depth <= 0 and ("," in separator or (separator and starts_feature)):
                parts.append(piece)
            else:
                parts[-1] += separator + piece
            depth += piece.count("(") - piece.count(")")
        return parts

    def continues(self, values: Sequence[Value], word: Value) -> bool:
        return is_feature(str(word))


class ListCommand(click.Command):
    """Takes a list typed as "--angles 0 90" or "--angles 0 --angles 90" for "--angles 0,90"."""

    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        kinds = {name: param.type for param in self.params for name in param.opts}
        lists: dict[str, list[str]] = {}
        rest: list[str] = []
        current: str | None = None
        typed = deque(arguments)
        while typed:
            word = typed.popleft()
            following = list(itertools.islice(typed, 1))
            name, has_value, value = word.partition("=")
            kind = kinds.get(current or "")
            if word == "--":
                rest += [word, *typed]
                break
            if isinstance(kinds.get(name), Values):
                current = name
                lists.setdefault(name, []).append(
                    value if has_value or not typed else typed.popleft()
                )
            elif (
                current and isinstance(kind, Values) and kind.takes(lists[current], word, following)
            ):
                lists[current].append(word)
            else:
                current = None
                rest.append(word)
        joined = [f"{name}={','.join(values)}" for name, values in lists.items()]
        return super().parse_args(context, joined + rest)


def _number(word: str) -> int | float | str:
    if re.fullmatch(r"[-+]?\d+", word):
        return int(word)
    return float(word) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", word) else word
