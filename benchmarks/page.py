"""Turns the races into docs/benchmarks.md and its chart."""

import importlib.metadata
import platform
import subprocess
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import cpuinfo
import joblib
from matplotlib.figure import Figure

import texfeat

DOCS = Path(__file__).parents[1] / "docs"
ORDER = """glue peers radiomics volumes rich idioms commands interfaces costs maps pixels learning
    networks""".split()  # noqa: SIM905
LIBRARIES = """numpy opencv-python-headless PyWavelets numba scikit-image mahotas flash-radiomics
    cp_measure itk scikit-learn torch timm"""
GOAL = 2
INTRODUCTION = """# Benchmarks

```text
pip install -e ".[bench]"
pytest benchmarks --write-page
```

That writes this page and its chart. Each benchmark checks that both sides agree on the values,
times them turn by turn, and compares their best times. Ratios move by about 10% from run to run.
Unless a table says otherwise, it is for one core, on 224×224 crops of scikit-image's sample
photographs.

{machine}

![How many times as fast as each rival texfeat is](benchmarks.png)

{close}
"""


class Cell(NamedTuple):
    module: ModuleType
    """Its docstring is the table's title and its explanation."""
    row: str
    column: str
    ours: float = 0
    theirs: float = 0
    text: str = ""
    """In place of the two times."""

    @property
    def is_race(self) -> bool:
        """Otherwise the rival is texfeat's own plain case, and the figure is a cost."""
        return not (self.text or getattr(self.module, "SHOWS_COSTS", False))

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours if self.is_race else self.ours / self.theirs

    def __str__(self) -> str:
        return self.text or f"{_figure(self.ratio)}× ({_duration(self.ours)})"


def render_tables(cells: list[Cell]) -> str:
    modules = sorted({cell.module for cell in cells}, key=lambda m: ORDER.index(_topic(m)))
    return "".join(_table(module, [c for c in cells if c.module is module]) for module in modules)


def write_page(cells: list[Cell]) -> None:
    close = [
        f"- {_title(cell.module)}: {cell.row}, {cell.column}".removesuffix(", Result")
        + f": {_figure(cell.ratio)}×"
        + (" (**texfeat loses**)" if cell.ratio < 1 else "")
        for cell in cells
        if cell.is_race and cell.ratio < GOAL
    ]
    verdict = "Every case where texfeat is less than twice as fast:\n\n" + "\n".join(close)
    text = INTRODUCTION.format(
        machine=_machine(),
        close=verdict if close else "texfeat is twice as fast in every case.",
    )
    (DOCS / "benchmarks.md").write_text(text + render_tables(cells), encoding="utf-8")
    _chart(cells).savefig(DOCS / "benchmarks.png")


def _table(module: ModuleType, cells: list[Cell]) -> str:
    columns = list(dict.fromkeys(cell.column for cell in cells))
    found = {(cell.row, cell.column): str(cell) for cell in cells}
    rows = [["", *columns]] + [
        [row, *(found.get((row, column), "") for column in columns)]
        for row in dict.fromkeys(cell.row for cell in cells)
    ]
    lines = [f"| {' | '.join(row)} |" for row in rows]
    lines.insert(1, "|---" * len(rows[0]) + "|")
    explanation = str(module.__doc__).partition("\n\n")[2].strip()
    return f"\n## {_title(module)}\n\n{explanation}\n\n" + "\n".join(lines) + "\n"


def _chart(cells: list[Cell]) -> Figure:
    shown = [(c, "the glue") for c in cells if _topic(c.module) == "glue" and c.column == "224×224"]
    shown += [(c, c.column) for c in cells if _topic(c.module) == "peers"]
    figure = Figure(figsize=(7.5, 1 + 0.24 * len(shown)), layout="constrained")
    axes = figure.subplots()
    rivals = list(dict.fromkeys(rival for _, rival in shown))
    shown.sort(key=lambda each: rivals.index(each[1]))
    bars = axes.barh(
        [f"{cell.row} · {rival}" for cell, rival in shown],
        [cell.ratio - 1 for cell, _ in shown],
        left=1,
        color=[f"C{rivals.index(rival)}" for _, rival in shown],
    )
    axes.bar_label(bars, [f"{_figure(cell.ratio)}×" for cell, _ in shown], padding=3, fontsize=8)
    axes.set(xscale="log", xlabel="Times as fast, on one core", ylim=(len(shown) - 0.4, -0.6))
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.tick_params(labelsize=8)
    axes.margins(x=0.08)
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def _machine() -> str:
    installed = {each.name.lower(): each.version for each in importlib.metadata.distributions()}
    names = [name for name in LIBRARIES.split() if name.lower() in installed]
    compiler = subprocess.check_output(["c++", "--version"], text=True).splitlines()[0]
    commit = subprocess.check_output(["git", "describe", "--always"], text=True, cwd=DOCS).strip()
    processor = cpuinfo.get_cpu_info()
    return (
        f"The figures are from {joblib.cpu_count()} cores of an {processor['brand_raw']} (family"
        f" {processor.get('family')}), with the `{texfeat.simd_target()}` kernels of commit"
        f" {commit} built by {compiler}, Python {platform.python_version()}, "
        + ", ".join(f"{name} {installed[name.lower()]}" for name in names)
        + "."
    )


def _topic(module: ModuleType) -> str:
    return module.__name__.rpartition("test_")[2]


def _title(module: ModuleType) -> str:
    return str(module.__doc__).partition("\n")[0].rstrip(".")


def _figure(number: float) -> str:
    return (
        f"{number:,.0f}" if number >= 20 else f"{number:.1f}" if number >= 2.5 else f"{number:.2f}"
    )


def _duration(seconds: float) -> str:
    seconds = float(f"{seconds:.3g}")  # Rounded first, or 999.6 µs would be shown as 1e+03.
    unit, scale = ("s", 1) if seconds >= 0.5 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * scale:.3g} {unit}"
