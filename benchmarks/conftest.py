"""Times texfeat beside a rival, and prints their ratio."""

import time

import numpy as np
import pytest

RESULTS = []


@pytest.fixture
def race(benchmark, request):
    """race(ours, theirs) checks that the two agree, then times them turn by turn.

    pytest-benchmark times `ours`, and `theirs` runs as its set-up, so both meet the same noise.
    """

    def run(ours, theirs, *, per=1, compare=None, rtol=1e-3, atol=1e-4, rounds=9):
        results = np.asarray(ours()), np.asarray(theirs())
        np.testing.assert_allclose(*(compare(*results) if compare else results), rtol, atol)
        rival_times = []

        def time_rival():
            start = time.perf_counter()
            theirs()
            rival_times.append(time.perf_counter() - start)

        benchmark.pedantic(ours, setup=time_rival, rounds=rounds)
        if benchmark.stats:
            benchmark.extra_info["rival_min"] = min(rival_times)
            name = request.node.name.removeprefix("test_")
            RESULTS.append((name, min(rival_times) / per, benchmark.stats["min"] / per))

    return run


def pytest_terminal_summary(terminalreporter):
    if RESULTS:
        terminalreporter.section("best milliseconds per image: rival, texfeat, ratio")
    for name, theirs, ours in RESULTS:
        terminalreporter.line(
            f"{name:44}{theirs * 1e3:10.3f}{ours * 1e3:10.3f}{theirs / ours:9.2f}x"
        )
