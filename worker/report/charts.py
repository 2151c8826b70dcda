"""The report's pictures. Each is called without its first argument, and gives an SVG image."""

import base64
import io
import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, Concatenate, ParamSpec

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from clustering.arrays import Floats, Integers
from clustering.explanation.wording import shortened
from worker.report.blocks import INK, NEUTRAL, PALE, PALETTE, QUIET, colour, ink_on

Arguments = ParamSpec("Arguments")

# Inches. Text at this width can still be read when a phone shrinks the picture.
FIGURE_WIDTH, FIGURE_HEIGHT = 5.0, 2.6
LONGEST_LABEL = 18
STYLE = {
    # Text stays text, so the browser's fonts draw every script, and "$" is not mathematics.
    "svg.fonttype": "none",
    "text.parse_math": False,
    # The same job gives the same bytes.
    "svg.hashsalt": "fiedler",
    "font.size": 9.5,
    "font.sans-serif": ["DejaVu Sans", "Segoe UI", "Helvetica", "Arial"],
    "text.color": INK,
    "axes.labelcolor": QUIET,
    "axes.edgecolor": PALE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": PALE,
    "ytick.color": PALE,
    "xtick.labelcolor": QUIET,
    "ytick.labelcolor": QUIET,
}
ACCENT, ALARM = PALETTE[0], PALETTE[2]
# More than this many of each would hide the picture.
NUMBERED_CLUSTERS, NAMED_POINTS, NAMED_LINES, WRITTEN_LINES = 40, 40, 30, 10
# A cluster whose colour is a repeat is numbered on a map only if it has this many points.
NUMBERED_POINTS = 5

# Past this, a few large counts would flatten the rest on a linear scale.
LONGEST_LINEAR = 300
THOUSANDS = EngFormatter(sep="").format_eng
CENTRED: dict[str, Any] = {"ha": "center", "va": "center"}
BESIDE: dict[str, Any] = CENTRED | {"textcoords": "offset points"}
SLANTED: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}

Ticks = tuple[Sequence[float], Sequence[str]]


def chart(draw: Callable[Concatenate[Axes, Arguments], None]) -> Callable[Arguments, str]:
    """Turns a function that draws on axes into one that gives an image's data URL."""

    @wraps(draw)
    def picture(*arguments: Arguments.args, **named: Arguments.kwargs) -> str:
        buffer = io.BytesIO()
        with style.context(STYLE, after_reset=True), warnings.catch_warnings():
            # matplotlib's own font only measures the text.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            figure = Figure((FIGURE_WIDTH, FIGURE_HEIGHT), layout="constrained")
            draw(figure.add_subplot(), *arguments, **named)
            figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
        return f"data:image/svg+xml;base64,{base64.b64encode(buffer.getvalue()).decode()}"

    return picture


def resize(axes: Axes, height: float, width: float = FIGURE_WIDTH) -> None:
    axes.figure.set_size_inches(width, height)  # type: ignore[union-attr]


def label(name: object, most: int = LONGEST_LABEL) -> str:
    """A user's text for a chart: one short line, with none of the characters that XML forbids."""
    return "".join(c if c.isprintable() else "\ufffd" for c in shortened(str(name), most))


@chart
def scatter(
    axes: Axes,
    places: Floats,
    labels: Integers | None,
    names: Sequence[object],
    titles: Sequence[str] = (),
    links: Sequence[Integers] = (),
) -> None:
    """Without `titles` the axes mean nothing, and are hidden.

    `links` are two (m, 2) arrays of points to join: pairs that the clusters respect, and the rest.
    """
    resize(axes, 4.4)
    if links:
        strength = np.clip(8 / (sum(map(len, links)) + 1) ** 0.5, 0.3, 0.9)
        for pairs, ink in zip(links, (NEUTRAL, ALARM), strict=True):
            # One path, with a break after each segment.
            path = np.pad(places[pairs], [(0, 0), (0, 1), (0, 0)], constant_values=np.nan)
            axes.plot(*path.reshape(-1, 2).T, color=ink, linewidth=strength, alpha=strength)
    dots = {"markersize": np.clip(90 / len(places) ** 0.5, 3.5, 9), "markeredgewidth": 0}
    shades = np.zeros(len(places), int) if labels is None else labels % len(PALETTE)
    for shade in np.unique(shades):
        axes.plot(*places[shades == shade].T, "o", color=PALETTE[shade], alpha=0.8, **dots)
    if len(places) <= NAMED_POINTS:
        for name, place in zip(names, places, strict=True):
            axes.annotate(label(name, 12), place, (0, 9), size=7.5, **BESIDE)
    if labels is not None:
        for cluster in np.unique(labels)[:NUMBERED_CLUSTERS].tolist():
            own = places[labels == cluster]
            if cluster < len(PALETTE) or len(own) >= NUMBERED_POINTS:
                _number(axes, own, cluster, len(places) <= NAMED_POINTS)
    axes.margins(0.07)
    if titles:
        axes.set(xlabel=label(titles[0], 40), ylabel=label(titles[1], 40))
    else:
        axes.set_axis_off()


def _number(axes: Axes, places: Floats, cluster: int, below: bool) -> None:
    """A cluster's number, on its most central point, since a ring's centre is not in the ring."""
    centre = places[np.abs(places - np.median(places, 0)).sum(1).argmin()]
    box = {"boxstyle": "circle,pad=0.25", "facecolor": colour(cluster), "edgecolor": "white"}
    shift, ink = (0, -15 * below), ink_on(cluster)
    axes.annotate(str(cluster), centre, shift, weight="bold", color=ink, bbox=box, **BESIDE)


@chart
def ranges(axes: Axes, quantiles: Floats, ticks: Ticks) -> None:
    """A line for each cluster's five quantiles, against a band for the last, which is all rows."""
    count = len(quantiles)
    resize(axes, 0.45 + 0.24 * count)
    colours, lines = [*map(colour, range(count - 1)), NEUTRAL], np.arange(count)
    lowest, lower, median, upper, highest = quantiles.T
    axes.axvspan(lower[-1], upper[-1], color=PALE, alpha=0.5, linewidth=0)
    axes.hlines(lines, lowest, highest, colours, linewidth=1.3)
    axes.hlines(lines, lower, upper, colours, linewidth=9)
    axes.plot(median, lines, "o", markersize=5, markerfacecolor="white", markeredgecolor=INK)
    axes.use_sticky_edges = False
    axes.set_xticks(ticks[0], [label(text, 20 if len(ticks[1]) < 4 else 12) for text in ticks[1]])
    axes.set_yticks(lines, [*map(str, range(count - 1)), "All"])
    axes.set_ylim(count - 0.4, -0.6)
    axes.spines.left.set_visible(False)


@chart
def series(
    axes: Axes, x: Sequence[int], y: Sequence[float], marked: Sequence[int], across: str, up: str
) -> None:
    """A line through whole-numbered x, with large dots at those in `marked`."""
    axes.plot(x, y, "o-", color=NEUTRAL, markersize=4, linewidth=1.2)
    chosen = np.isin(x, marked)
    axes.plot(np.array(x)[chosen], np.array(y)[chosen], "o", color=ACCENT, markersize=9)
    axes.xaxis.set_major_locator(MaxNLocator(12, integer=True, min_n_ticks=1))
    axes.set(xlabel=across, ylabel=up)


@chart
def histogram(
    axes: Axes, values: Floats, across: str, up: str, span: tuple[float, float] | None = None
) -> None:
    # Values that differ only by rounding leave no room for bins.
    values = values.astype(float)
    margin = 1e-4 * np.abs(values).max(initial=0)
    counts, edges = np.histogram(values, 25, span or (values.min() - margin, values.max() + margin))
    axes.stairs(counts, edges, fill=True, color=ACCENT)
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.set(xlabel=across, ylabel=up)


@chart
def sizes(axes: Axes, counts: Integers, up: str) -> None:
    """Cluster sizes, largest first, as a step for each distinct size."""
    starts = np.flatnonzero(np.diff(counts, prepend=0))
    axes.stairs(counts[starts], [*starts, len(counts)], fill=True, color=ACCENT)
    for axis, scale in ((axes.xaxis, axes.set_xscale), (axes.yaxis, axes.set_yscale)):
        if axis.get_data_interval()[1] > LONGEST_LINEAR:
            scale("symlog", linthresh=1, linscale=0.3)
        axis.set_major_formatter("{x:,.0f}")
    axes.set(xlabel="Clusters, largest first", ylabel=up, xlim=(0, len(counts)), ylim=(0, None))


@chart
def heatmap(
    axes: Axes,
    values: Floats,
    names: Sequence[object] = (),
    labels: Integers | None = None,
    apart: bool = False,
) -> None:
    """A square matrix, dark where items are alike. `apart` says that large values mean unlike.

    `labels`, in sorted order, are marked along its edges.
    """
    count, known = len(values), np.append(values[np.isfinite(values)], 0)
    resize(axes, min(1.2 + 0.35 * count, 4.4))
    # A few huge values would leave all the others one shade.
    top = float(np.quantile(np.abs(known), 0.99 if count > NAMED_LINES else 1))
    top = top or float(np.abs(known).max()) or 1
    signed = known.min() < 0
    shades = "RdBu" if signed else "Blues_r" if apart else "Blues"
    image = axes.imshow(values, shades, vmin=-top * signed, vmax=top, interpolation="none")
    named = [label(name) for name in names] if count <= NAMED_LINES else []
    slanted = SLANTED if max(map(len, named), default=0) > 3 else {}
    size = 9.5 if count <= WRITTEN_LINES else 7.5
    axes.set_xticks(range(len(named)), named, size=size, **slanted)
    axes.set_yticks(range(len(named)), named, size=size)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    axes.set_facecolor(PALE)
    if count <= WRITTEN_LINES:
        dark = image.to_rgba(values)[..., :3].sum(2) < 1.7
        for (row, column), value in np.ndenumerate(values):
            if not np.isfinite(value):
                continue
            ink = "white" if dark[row, column] else INK
            text = f"{value:.2g}" if abs(value) < 10 else THOUSANDS(float(f"{value:.3g}"))
            axes.text(column, row, text, color=ink, size=7.5, **CENTRED)
    else:
        axes.figure.colorbar(image, shrink=0.6).outline.set_visible(False)
    if labels is not None:
        _strip(axes, labels)


@chart
def votes(axes: Axes, matched: Floats, labels: Integers, names: Sequence[str]) -> None:
    """A line per clustering and a column per item, coloured as the cluster that the vote is for."""
    resize(axes, min(0.9 + 0.22 * len(matched), 6), 10)
    shades, steps = ListedColormap(PALETTE), Normalize(-0.5, len(PALETTE) - 0.5)
    axes.imshow(matched % len(PALETTE), shades, steps, aspect="auto", interpolation="none")
    axes.set_yticks(range(len(names)), map(label, names))
    axes.set_xticks([])
    axes.spines[:].set_visible(False)
    _strip(axes, labels)


def _strip(axes: Axes, labels: Integers) -> None:
    """A band above the axes that shows which cluster each column is in."""
    band = axes.inset_axes((0, 1.02, 1, 0.05 * 4.4 / axes.figure.bbox_inches.height))  # type: ignore[union-attr]
    clusters, starts, sizes = np.unique(labels, return_index=True, return_counts=True)
    band.barh(0.5, sizes, 1, starts, color=list(map(colour, clusters)))
    for cluster, start, size in zip(clusters.tolist(), starts, sizes, strict=True):
        if size > len(labels) / NUMBERED_CLUSTERS:
            band.text(start + size / 2, 0.45, str(cluster), size=8, c=ink_on(cluster), **CENTRED)
    band.set(xlim=(0, len(labels)), ylim=(0, 1))
    band.set_axis_off()
