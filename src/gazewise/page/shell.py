"""The shell of every page: one HTML file that needs nothing outside itself."""

import base64
import io
import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

from gazewise.core.version import __version__
from gazewise.files.output import atomic

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_UNITS = {"s": "s", "deg": "°", "pct": "%", "mps": "m/s", "kmh": "km/h", "hz": "Hz"}
_ACRONYMS = {"eu": "EU", "nhtsa": "NHTSA", "attend": "AttenD"}


def write_page(path: Path, template: Path, *, title: str, subtitle: str = "", **context: Any) -> None:
    """Render a template that extends page.html. Everything put into it is escaped."""
    page = _environment(template.parent).get_template(template.name)
    html = page.render(title=title, subtitle=subtitle, version=__version__, **context)
    with atomic(path) as scratch:
        scratch.write_text(html, encoding="utf-8", errors="replace")


def heading(name: str) -> str:
    """A column's name as words: `off_road_s` becomes "Off road (s)"."""
    *words, last = name.split("_")
    words.append(f"({_UNITS[last]})" if words and last in _UNITS else last)
    text = " ".join(_ACRONYMS.get(word, word) for word in words)
    return text[:1].upper() + text[1:]


def shown(value: object) -> str:
    """A value as a reader wants it."""
    if value is None:
        return "\N{EN DASH}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.2f}"
    if isinstance(value, dict):
        return "; ".join(f"{key}: {shown(part)}" for key, part in value.items()) or "none"
    if isinstance(value, list | tuple):
        return ("; " if any(isinstance(part, dict) for part in value) else ", ").join(map(shown, value)) or "none"
    return str(value)


def clock(seconds: float) -> str:
    hours, rest = divmod(round(seconds), 3600)
    return f"{hours} h {rest // 60:02d} min" if hours else f"{rest // 60} min {rest % 60:02d} s"


def stopwatch(seconds: float) -> str:
    """A time from the start, to a tenth of a second: 1:05.3, or 2:01:05.3."""
    minutes, tenths = divmod(round(abs(seconds) * 10), 600)
    whole = f"{minutes // 60}:{minutes % 60:02d}" if minutes >= 60 else minutes
    return f"{'-' * (seconds <= -0.05)}{whole}:{tenths / 10:04.1f}"


def _data_address(figure: "Figure") -> str:
    from gazewise.page.style import figure_style

    drawing = io.StringIO()
    with figure_style():
        figure.savefig(drawing, format="svg", dpi=170, metadata={"Date": None, "Creator": None})
    legal = re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f]", " ", drawing.getvalue())  # XML allows no control characters
    return "data:image/svg+xml;base64," + base64.b64encode(legal.encode(errors="replace")).decode()


@cache
def _environment(folder: Path) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([folder, Path(__file__).with_name("templates")]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"heading": heading, "shown": shown, "clock": clock, "data_address": _data_address}
    return environment
