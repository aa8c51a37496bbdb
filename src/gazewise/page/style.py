"""One look for every figure."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from matplotlib import rc_context

INK, FAINT, GRID = "#1c2430", "#5b6675", "#e3e7ec"

# Paul Tol's "muted" scheme, which stays distinct in all common kinds of colour blindness.
PALETTE = ("#44aa99", "#cc6677", "#332288", "#ddcc77", "#117733", "#88ccee", "#882255", "#999933", "#aa4499")

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Segoe UI", "Helvetica", "Arial"],
    "text.color": INK,
    "text.parse_math": False,  # a zone's name is text, dollars and all
    "axes.edgecolor": "#aab2bd",
    "axes.labelcolor": FAINT,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.axisbelow": True,
    "xtick.color": "#aab2bd",
    "ytick.color": "#aab2bd",
    "xtick.labelcolor": FAINT,
    "ytick.labelcolor": FAINT,
    "grid.color": GRID,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "gazewise",  # the same input gives the same file
    "pdf.fonttype": 42,  # journals refuse Type 3
}
_DRAWING = threading.RLock()  # Matplotlib's settings are global, and a cluster's workers run threads


@contextmanager
def figure_style() -> Iterator[None]:
    """For drawing and for saving; also a decorator. The user's own Matplotlib settings are left alone."""
    with _DRAWING, rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # the viewer's fonts draw an SVG's text
        yield
