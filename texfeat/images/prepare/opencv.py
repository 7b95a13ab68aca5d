"""OpenCV, kept to the threads that the caller allows."""

import contextlib
import threading
from collections.abc import Iterator
from types import ModuleType

_lock = threading.Lock()
_users = 0
_own_threads = 0


@contextlib.contextmanager
def opencv(threads: int) -> Iterator[ModuleType]:
    """Its limit is one for the whole process, so the last user to leave puts the old one back."""
    import cv2

    global _users, _own_threads
    with _lock:
        if not _users:
            _own_threads = cv2.getNumThreads()
            cv2.setNumThreads(min(threads, _own_threads))
        _users += 1
    try:
        yield cv2
    finally:
        with _lock:
            _users -= 1
            if not _users:
                cv2.setNumThreads(_own_threads)
