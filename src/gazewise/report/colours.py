"""One colour for every zone."""

from collections.abc import Sequence
from itertools import cycle

from matplotlib.colors import to_hex, to_rgb

from gazewise.page.style import PALETTE

_USUAL_ZONES = (
    "road", "center_stack", "rear_mirror", "instruments", "left_mirror",
    "windshield", "right_mirror", "left_window", "right_window",
)  # fmt: skip
_USUAL_COLOURS = dict(zip(_USUAL_ZONES, PALETTE, strict=True))
_FIXED_COLOURS = _USUAL_COLOURS | {"other": "#444444", "unknown": "#bbbbbb"}


def zone_colours(labels: Sequence[str]) -> dict[str, str]:
    """The usual names always have the same colours. Others take those left over, and then paler ones."""
    free = [colour for name, colour in _USUAL_COLOURS.items() if name not in labels]
    paler = [to_hex(tuple((part + 1) / 2 for part in to_rgb(colour))) for colour in PALETTE]  # type: ignore[arg-type]
    spare = cycle([*free, *paler])
    return {name: _FIXED_COLOURS.get(name) or next(spare) for name in labels}
