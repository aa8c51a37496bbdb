"""How a result shows itself: one line at the prompt, and its main tables in a notebook."""

from collections.abc import Iterable
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl


class Viewable:
    """A dataclass that takes this needs `repr=False`."""

    def _headline(self) -> str:
        raise NotImplementedError

    def _details(self) -> "Iterable[str | pl.DataFrame | None]":
        """Sentences and tables for a notebook. Empty ones are left out."""
        return ()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._headline()}>"

    def _repr_html_(self) -> str:
        parts = [part for part in self._details() if part is not None and len(part)]
        html = [f"<p>{escape(part)}</p>" if isinstance(part, str) else part._repr_html_() for part in parts]
        return f"<div><p><b>{type(self).__name__}</b>: {escape(self._headline())}</p>{''.join(html)}</div>"


def counted(count: int, noun: str) -> str:
    """As in "1 log" and "1,200 frames"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"
