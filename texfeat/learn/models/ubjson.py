"""The part of Universal Binary JSON that XGBoost writes.

XGBoost's own reader trusts the lengths and indices in a file, and so is never given one.
"""

import io
from typing import Any

import numpy as np

NUMBERS = {
    b"i": ">i1",
    b"U": ">u1",
    b"I": ">i2",
    b"l": ">i4",
    b"L": ">i8",
    b"d": ">f4",
    b"D": ">f8",
}
CONSTANTS = {b"Z": None, b"T": True, b"F": False}


def loads(content: bytes) -> Any:
    stream = io.BytesIO(content)

    def take(count: int) -> bytes:
        if not 0 <= count <= len(content) - stream.tell():
            raise ValueError("its boosted trees are cut short")
        return stream.read(count)

    def numbers(marker: bytes, count: int) -> list[Any]:
        dtype = np.dtype(NUMBERS[marker])
        return list(np.frombuffer(take(count * dtype.itemsize), dtype).tolist())

    def length(marker: bytes) -> int:
        return int(numbers(marker, 1)[0])

    def value(marker: bytes) -> Any:
        if marker in CONSTANTS:
            return CONSTANTS[marker]
        if marker == b"S":
            return take(length(take(1))).decode()
        if marker == b"{":
            members = {}
            while (marker := take(1)) != b"}":
                key = take(length(marker)).decode()
                members[key] = value(take(1))
            return members
        if marker != b"[":
            return numbers(marker, 1)[0]
        if take(1) == b"#":
            return [value(take(1)) for _ in range(length(take(1)))]
        item_marker, _count_marker = take(1), take(1)
        return numbers(item_marker, length(take(1)))

    return value(take(1))
