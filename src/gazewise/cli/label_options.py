"""Options that the commands which read coded labels share."""

from typing import Annotated

from typer import Option

Names = Annotated[
    str | None,
    Option(metavar="MAP|FILE", help='Rename labels: "forward=road,phone=other,blink=", or a TOML or CSV file.'),
]
Column = Annotated[str | None, Option(metavar="NAME", help="The column or tier that holds the zones.")]
RateHz = Annotated[float | None, Option(metavar="HZ", help="The frame rate, where labels count frames.")]
