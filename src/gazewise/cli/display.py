"""The stream's present zone, as one line on standard error."""

import shutil
import sys
import time
from typing import Any

_REDRAW_S = 0.1
_BAR = 10


class ZoneDisplay:
    """A terminal's line is redrawn in place. Anything else gets a line for each change."""

    def __init__(self) -> None:
        self._in_place = sys.stderr.isatty()
        self._shown: object = None
        self._drawn_at, self._skipped = 0.0, 0

    def show(self, reply: dict[str, Any]) -> None:
        if "error" in reply:
            self._skipped += 1
            now = "lost" if "tracking_lost" in reply["alerts"] else "error"
            text = f"{'! tracking_lost  ' * (now == 'lost')}skipped: {reply['error']}"
            if now == "error" and self._shown not in (None, "error") and time.monotonic() - self._drawn_at < 1:
                return  # good frames are still coming
        else:
            now, text = str((reply["zone"], reply["state"], reply["alerts"])), self._describe(reply)
        if now != self._shown or (self._in_place and time.monotonic() - self._drawn_at >= _REDRAW_S):
            width = shutil.get_terminal_size().columns - 1
            sys.stderr.write(f"\r{text[:width]:{width}}" if self._in_place else f"{text}\n")
            sys.stderr.flush()
            self._shown, self._drawn_at = now, time.monotonic()

    def close(self) -> None:
        if self._in_place and self._shown:
            sys.stderr.write("\n")

    def _describe(self, reply: dict[str, Any]) -> str:
        if "silent_s" in reply:
            return "lost: the source is silent"
        bar = "#" * round(_BAR * reply.get(f"p_{reply['zone']}", 0))
        alerts = "".join(f"  ! {alert}" for alert in reply["alerts"])
        skipped = f"  ({self._skipped:,} skipped)" if self._skipped else ""
        return f"{reply['time_s']:9.1f} s  {reply['zone']:14} [{bar:{_BAR}}]  {reply['state']}{alerts}{skipped}"
