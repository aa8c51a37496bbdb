"""One look for every figure, and one colour for every zone."""

import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from typing import Any

from matplotlib import rc_context
from matplotlib.colors import to_hex, to_rgb

INK, FAINT, GRID = "#1c2430", "#5b6675", "#e3e7ec"

# Paul Tol's "muted" scheme, which stays distinct in all common kinds of colour blindness.
_USUAL_COLOURS = {
    "road": "#44aa99",
    "center_stack": "#cc6677",
    "rear_mirror": "#332288",
    "instruments": "#ddcc77",
    "left_mirror": "#117733",
    "windshield": "#88ccee",
    "right_mirror": "#882255",
    "left_window": "#999933",
    "right_window": "#aa4499",
}
PALETTE = tuple(_USUAL_COLOURS.values())
_FIXED_COLOURS = _USUAL_COLOURS | {"other": "#444444", "unknown": "#bbbbbb"}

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


def zone_colours(labels: Sequence[str]) -> dict[str, str]:
    """The usual names always have the same colours. Others take those left over, and then paler ones."""
    free = [colour for name, colour in _USUAL_COLOURS.items() if name not in labels]
    paler = [to_hex(tuple((part + 1) / 2 for part in to_rgb(colour))) for colour in PALETTE]  # type: ignore[arg-type]
    spare = cycle([*free, *paler])
    return {name: _FIXED_COLOURS.get(name) or next(spare) for name in labels}
