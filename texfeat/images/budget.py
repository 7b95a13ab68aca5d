"""A bound on the memory of the images that several threads have open at once."""

import contextlib
import threading
from collections.abc import Iterator
from contextvars import ContextVar

BUDGET_BYTES = 1 << 30
# The decoded pixels and the kernels' scratch, for the usual types.
BYTES_PER_VALUE = 6


class Budget:
    def __init__(self) -> None:
        self._free = BUDGET_BYTES
        self._changed = threading.Condition()

    @contextlib.contextmanager
    def share(self) -> Iterator["Share"]:
        """Within this, `claim` waits until there is room for the image."""
        share = Share(self)
        token = _current.set(share)
        try:
            yield share
        finally:
            _current.reset(token)
            self.exchange(share.size, 0)

    def exchange(self, held: int, wanted: int) -> None:
        # Giving back before waiting means that no two threads can wait for each other.
        with self._changed:
            self._free += held
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._free >= wanted)
            self._free -= wanted


class Share:
    def __init__(self, budget: Budget) -> None:
        self.budget, self.size = budget, 0

    @property
    def fraction(self) -> float:
        return self.size / BUDGET_BYTES


_current: ContextVar[Share | None] = ContextVar("share", default=None)


def claim(values: int) -> None:
    """Called with an image's size before it is decoded. One past the budget gets all of it."""
    share, size = _current.get(), min(values * BYTES_PER_VALUE, BUDGET_BYTES)
    if share and size > share.size:
        share.budget.exchange(share.size, size)
        share.size = size
