"""Times texfeat beside a rival. Each module is a table of the page, and each race a cell."""

import os
import time

import numpy as np
import pytest

from texfeat import _core

from .page import Cell, render_tables, write_page

CELLS = []
collect_ignore = ["pictologics_rival.py"]  # It is a script, for another Python.
os.environ["NUMBA_NUM_THREADS"] = "1"


def pytest_addoption(parser):
    parser.addoption("--write-page", action="store_true", help="rewrite docs/benchmarks.md")


@pytest.fixture
def record(request):
    return lambda row, column, **figures: CELLS.append(Cell(request.module, row, column, **figures))


@pytest.fixture
def race(benchmark, record):
    """race(row, column, ours, theirs) checks that the two agree, then times them turn by turn.

    pytest-benchmark times `ours`, and `theirs` runs as its set-up, so both meet the same noise.
    """

    def run(row, column, ours, theirs, *, per=1, compare=None, rtol=1e-3, atol=1e-4, rounds=9):
        results = np.asarray(ours()), np.asarray(theirs())
        np.testing.assert_allclose(*(compare(*results) if compare else results), rtol, atol)
        rival_times = []

        def time_rival():
            start = time.perf_counter()
            theirs()
            rival_times.append(time.perf_counter() - start)

        benchmark.pedantic(ours, setup=time_rival, rounds=rounds)
        if benchmark.stats:
            record(row, column, ours=benchmark.stats["min"] / per, theirs=min(rival_times) / per)

    return run


@pytest.fixture
def use_target():
    original = _core.current_target()

    def use(name):
        if name not in _core.supported_targets():
            pytest.skip(f"this processor cannot run {name}")
        _core.use_target(name)

    yield use
    _core.use_target(original)


def pytest_terminal_summary(terminalreporter, exitstatus, config):
    terminalreporter.line(render_tables(CELLS))
    if config.getoption("--write-page") and exitstatus == pytest.ExitCode.OK:
        write_page(CELLS)
