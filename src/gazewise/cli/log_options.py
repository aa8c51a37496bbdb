"""Options that the commands which read a tracker's output share."""

from typing import Annotated

from typer import Option

ColumnMap = Annotated[
    str | None, Option(metavar="NAME|FILE", help="The columns, units and signs of another tracker, in TOML.")
]
RateHz = Annotated[float | None, Option(metavar="HZ", help="The frame rate, for a tracker that only counts frames.")]
