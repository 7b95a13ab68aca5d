"""The pictures of explanations. Names that users chose are drawn as text, never as formulas."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from ...array_type import Array
from .aspects import Sums
from .explanation import Explanation

PANEL_INCHES, SUMS_INCHES = 3.4, 2.4
BARS_SHOWN = 12
SUPERPIXELS_SHOWN = 5  # As in Sitaula and Shahi.
FOR, AGAINST = "#d6452b", "#2b7bba"
MAX_LABEL = 48


def draw_row(each: Explanation) -> Figure:
    pictures = (each.picture is not None) + len(each.grad_cams) + (each.lime is not None)
    widths = [1] * pictures + [2] * bool(each.contributions)
    size = PANEL_INCHES * max(sum(widths), 2), PANEL_INCHES + 0.8
    figure, top = _above_sums(size, each.sums, f"Change in the {each.quantity}")
    panels = iter(top.subplots(1, len(widths), width_ratios=widths, squeeze=False).flat)
    numbers = f"novelty {each.novelty:.2f}"
    if each.probability is not None:
        numbers = f"{each.probability:.2f}, {numbers}"
    title = f"{_short(each.title, 70)}: {_short(each.prediction)} ({numbers})"
    figure.suptitle(title, parse_math=False)
    if each.picture is not None:
        _show(next(panels), each.picture, "Image")
    subject = "novelty" if each.probability is None else "class"
    for name, (view, heat) in each.grad_cams.items():
        _grad_cam(next(panels), name, view, heat, subject)
    if each.picture is not None and each.lime:
        _lime(next(panels), each.picture, *each.lime, subject)
    if each.contributions:
        _contributions(next(panels), each)
    return figure


def draw_importance(
    importance: Mapping[str, float], sums: Sums, rows: Sequence[Explanation]
) -> Figure:
    names = list(importance)[: 2 * BARS_SHOWN]
    size = PANEL_INCHES * max(2, len(sums)), 1.2 + 0.24 * len(names)
    figure, top = _above_sums(size, sums, "Mean absolute sum")
    axes = top.subplots()
    _bars(axes, [*map(_short, names)], [importance[name] for name in names])
    axes.set_xlabel(f"Mean absolute SHAP value, in {rows[0].quantity}")
    figure.suptitle(f"What swayed the predictions most (rows explained: {len(rows):,})")
    return figure


def _above_sums(
    size: tuple[float, float], sums: Sums, measure: str
) -> tuple[Figure, Figure | SubFigure]:
    """A figure with a chart of each aspect along its foot, and the part of this size above."""
    if not sums:
        figure = Figure(figsize=size, layout="constrained")
        return figure, figure
    figure = Figure(figsize=(size[0], size[1] + SUMS_INCHES), layout="constrained")
    top, foot = figure.subfigures(2, height_ratios=[size[1], SUMS_INCHES], squeeze=False).flat
    panels = foot.subplots(1, len(sums), sharex=True, squeeze=False).flat
    for axes, (aspect, totals) in zip(panels, sums.items(), strict=True):
        largest = sorted(totals, key=lambda name: -abs(totals[name]))[:BARS_SHOWN]
        names = [name for name in totals if name in largest]
        _bars(axes, [*map(_short, names)], [totals[name] for name in names])
        axes.set_title(f"Summed by {aspect}", fontsize=9)
        axes.set_xlabel(measure, fontsize=9)
    return figure, top


def _show(axes: Axes, pixels: Array, title: str) -> None:
    axes.imshow(pixels, cmap="gray", vmin=0, vmax=255)
    axes.set_title(title, fontsize=9, parse_math=False)
    axes.set_axis_off()


def _grad_cam(axes: Axes, name: str, view: Array, heat: Array, subject: str) -> None:
    verdict = f"{'bright' if heat.any() else 'no area'} supports the {subject}"
    # In grey, the map's colours cannot be taken for the picture's own.
    _show(axes, view.mean(2), f"Grad-CAM: {verdict}\n{_short(name)}")
    extent = -0.5, view.shape[1] - 0.5, view.shape[0] - 0.5, -0.5
    shades = heat / (heat.max() or 1)
    axes.imshow(
        shades, "inferno", alpha=0.55, vmin=0, vmax=1, extent=extent, interpolation="bicubic"
    )


def _lime(axes: Axes, pixels: Array, segments: Array, weights: Array, subject: str) -> None:
    strongest = np.argsort(-weights)[:SUPERPIXELS_SHOWN]
    strongest = strongest[weights[strongest] > 1e-6]
    inside = np.isin(segments, strongest)
    faded = np.where(inside[..., np.newaxis], pixels, 178 + pixels * 0.3).astype(np.uint8)
    _show(axes, faded, f"LIME: the {len(strongest)} superpixels\nthat most support the {subject}")
    if inside.any() and not inside.all() and min(inside.shape) > 1:
        axes.contour(inside, [0.5], colors=FOR, linewidths=1.2)


def _contributions(axes: Axes, each: Explanation) -> None:
    shown, rest = each.contributions[:BARS_SHOWN], each.contributions[BARS_SHOWN:]
    labels = [
        _short(name) + ("" if value is None else f" = {_value_text(value)}")
        for name, value, _ in shown
    ]
    lengths = [shap for _, _, shap in shown]
    if rest:
        labels.append(f"the other {len(rest):,} together")
        lengths.append(sum(shap for _, _, shap in rest))
    _bars(axes, labels, lengths)
    axes.set_title(f"SHAP: from {each.base:.2f} on average to {each.amount:.2f}", fontsize=9)
    axes.set_xlabel(f"Change in the {each.quantity}", fontsize=9)


def _bars(axes: Axes, labels: Sequence[str], lengths: Sequence[float]) -> None:
    places = -np.arange(len(labels))
    axes.barh(places, lengths, color=[FOR if length > 0 else AGAINST for length in lengths])
    axes.set_yticks(places, labels, fontsize=8, parse_math=False)
    axes.axvline(0, color="black", linewidth=0.6)
    axes.locator_params("x", nbins=6)
    axes.tick_params("x", labelsize=8)
    axes.spines[["top", "right"]].set_visible(False)


def _value_text(value: float | str) -> str:
    return _short(value, 20) if isinstance(value, str) else f"{value:.4g}"


def _short(text: str, most: int = MAX_LABEL) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else f"…{line[1 - most :]}"
