"""Fitting on threads, so that the caller's own thread is free to hear Ctrl-C.

The libraries release the GIL while they fit. Unlike worker processes, threads need no start-up and
no copy of the data, and cannot outlive a process that is killed.
"""

import operator
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.pool import ThreadPool
from typing import TypeVar

from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

Task = TypeVar("Task")
Result = TypeVar("Result")

# On Windows, a wait without an end does not notice Ctrl-C.
SECONDS_PER_WAIT = 0.2


def on_threads(
    function: Callable[[Task], Result], tasks: Sequence[Task], threads: int
) -> Iterator[Result]:
    """The results in order. After Ctrl-C or an error, no task starts, and none is waited for."""
    # One thread to a task gives the same rounding on any number of cores.
    with threadpool_limits(1), warnings.catch_warnings():
        # Threads share one list of filters, so the one that LASSO sets can be undone by another.
        warnings.filterwarnings("ignore", "Objective did not converge", ConvergenceWarning)
        # Unlike an executor's, its threads do not keep the interpreter from ending.
        with ThreadPool(min(threads, len(tasks)), _start) as pool:
            for result in [pool.apply_async(function, [task]) for task in tasks]:
                while not result.ready():
                    result.wait(SECONDS_PER_WAIT)
                yield result.get()


def on_a_thread(function: Callable[[], Result]) -> Result:
    (result,) = on_threads(operator.call, [function], 1)
    return result


def _start() -> None:
    threading.current_thread().name = "texfeat-fitting"
    threadpool_limits(1, "openmp")  # OpenMP keeps a limit for each thread.
