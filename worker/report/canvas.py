"""A matplotlib figure in the report's style, and the SVG image that it becomes."""

import base64
import io
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from clustering.explanation.wording import shortened
from worker.report.blocks import INK, PALE, QUIET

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
