"""Units, as people write them in headers."""

import math
import re
import unicodedata
from functools import lru_cache
from typing import Any

_PUNCTUATION = re.compile(r"[\W_]+")
_SIGNS = str.maketrans({"°": "deg", "º": "deg", "˚": "deg", "%": "pct", "µ": "u", "μ": "u"})
_CLOCK_FORMAT = re.compile(r"(hh?)?mm?ss(0+|f+|s+|z+|ms|msec)?|ssmsec")

# For each kind of quantity: the size of each unit, and its spellings.
_SIZES: dict[str, dict[float, str]] = {
    "time": {
        1: "ns nanosecond nanoseconds",
        1e2: "100ns",
        1e3: "us usec microsecond microseconds",
        1e6: "ms msec millis millisec millisecond milliseconds",
        1e9: "s sec secs sek second seconds",
        60e9: "min mins minute minutes",
        3600e9: "h hr hrs hour hours",
    },
    "angle": {1: "deg degs degree degrees", math.degrees(1): "rad rads radian radians"},
    "turning": {1: "dps degs degps degsec degpers degreess degreessec", math.degrees(1): "rads radps radsec radpers"},
    "speed": {3.6: "mps ms msec ms1 mpers", 1: "kmh kph kmph kmhr kmperh", 1.609344: "mph mih", 1.09728: "fts ftps"},
    "length": {1: "mm", 10: "cm", 1000: "m metre metres meter meters"},
    "share": {1: "pct percent", 100: "share ratio fraction"},
}
_UNITS = {
    kind: {spelling: size for size, spellings in sizes.items() for spelling in spellings.split()}
    for kind, sizes in _SIZES.items()
}
# The units that a program may ask for.
_KINDS = dict.fromkeys(["s", "min", "h", "ms", "us", "100ns", "ns"], "time") | {
    "deg": "angle", "rad": "angle", "deg/s": "turning", "rad/s": "turning", "m/s": "speed", "km/h": "speed",
    "mph": "speed", "m": "length", "cm": "length", "mm": "length", "share": "share",
}  # fmt: skip


@lru_cache(maxsize=1 << 14)
def name_key(name: str) -> str:
    """Names match whatever their letter case, spacing and punctuation: 'Time (s)' is 'time_s'."""
    return _PUNCTUATION.sub("", unicodedata.normalize("NFKC", name.translate(_SIGNS))).casefold()


@lru_cache(maxsize=1 << 10)
def size_of(written: str, like: str) -> float | None:
    """The size of a written unit, if it measures the same thing as the unit `like`."""
    key, kind = name_key(written), _KINDS[like]
    return _UNITS[kind].get(key) or (_UNITS[kind]["s"] if kind == "time" and _CLOCK_FORMAT.fullmatch(key) else None)


def is_unit(written: str) -> bool:
    return any(size_of(written, like) for like in _KINDS)


def convert(values: Any, written: str, wanted: str) -> Any:
    """Numbers, or an array or a column of them, from a unit as it was written to the one that is wanted."""
    size, wanted_size = size_of(written, wanted), size_of(wanted, wanted)
    assert size and wanted_size
    if size == wanted_size:
        return values
    # Dividing by 1000 gives the decimal that was meant, and multiplying by 0.001 does not.
    return values * (size / wanted_size) if size > wanted_size else values / (wanted_size / size)
