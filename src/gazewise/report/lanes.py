"""What the timeline shows, whether it is drawn in the page or as a figure."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from gazewise.drive.estimate import EYES_SHUT, HEAD_ONLY, WARMING_UP
from gazewise.drive.results import DriveTables
from gazewise.glances.detect import LONGEST_BLINK_S, frame_ends
from gazewise.report.colours import zone_colours

ALERT_NAMES = {
    "attend": "AttenD",
    "long_distraction": "Long distraction",
    "short_distraction": "Short distraction",
    "eu_warning": "EU warning",
    "microsleep": "Microsleep",
    "sleep": "Sleep",
    "tracking_lost": "Tracking lost",
}
_ALERT_COLOUR, _TASK_COLOUR, _STATE_COLOUR = "#e4572e", "#1d4f91", "#8792a2"
_MOST_TASK_LANES = 6


@dataclass(frozen=True, eq=False)
class Lane:
    name: str
    group: str
    colour: str
    spans_s: np.ndarray  # (N, 2) from the drive's start, in order and not overlapping

    def share(self, edges_s: np.ndarray) -> np.ndarray:
        """How much of each step between these edges the spans cover."""
        covered_s = np.r_[0, np.repeat(np.cumsum(np.diff(self.spans_s)), 2)]
        return np.diff(np.interp(edges_s, np.r_[-1, self.spans_s.ravel()], np.r_[0, covered_s[:-1]])) / np.diff(edges_s)

    def packed(self) -> dict[str, Any]:
        """For the page. Steps between edges are short numbers, which keeps a long drive's page small."""
        steps_ms = np.diff(np.rint(self.spans_s.ravel() * 1000).astype(np.int64), prepend=0)
        return {"name": self.name, "group": self.group, "colour": self.colour, "steps_ms": steps_ms.tolist()}


def lanes_of(drive: DriveTables) -> list[Lane]:
    """A lane for every zone and for lost data, and for each alert, state and task that occurred."""
    origin_s, end_s = drive.measures.select("start_s", "end_s").row(0)
    colours = zone_colours(drive.cabin.labels)

    def spans(table: pl.DataFrame) -> np.ndarray:
        return table.select("start_s", "end_s").to_numpy().clip(origin_s, end_s) - origin_s

    lanes = [Lane(name, "zones", colours[name], spans(drive.glances.filter(zone=name))) for name in list(colours)[:-1]]
    between = np.r_[0, spans(drive.glances).ravel(), end_s - origin_s].reshape(-1, 2)
    lanes.append(Lane("Lost data", "data", _STATE_COLOUR, between[between[:, 1] > between[:, 0]]))
    occasional = [
        Lane(name, "data", _STATE_COLOUR, _state_spans(drive, state) - origin_s)
        for name, state in (("Head only", HEAD_ONLY), ("Eyes shut", EYES_SHUT), ("Warming up", WARMING_UP))
    ]
    for alert, name in ALERT_NAMES.items():
        occasional.append(Lane(name, "alerts", _ALERT_COLOUR, spans(drive.alerts.filter(alert=alert))))
    tasks = drive.measures[1:]
    if tasks["task"].n_unique() > _MOST_TASK_LANES:
        tasks = tasks.with_columns(task=pl.lit("Tasks"))
    for windows in tasks.partition_by("task"):
        occasional.append(Lane(windows["task"][0], "tasks", _TASK_COLOUR, _merged(spans(windows.sort("start_s")))))
    return lanes + [lane for lane in occasional if len(lane.spans_s)]


def _state_spans(drive: DriveTables, state: int) -> np.ndarray:
    edges = np.flatnonzero(np.diff(drive.estimate.state == state, prepend=False, append=False))
    spans_s = np.c_[drive.log.time_s[edges[::2]], frame_ends(drive.log.time_s)[edges[1::2] - 1]]
    return spans_s[spans_s[:, 1] - spans_s[:, 0] > LONGEST_BLINK_S]


def _merged(spans_s: np.ndarray) -> np.ndarray:
    reach_s = np.maximum.accumulate(spans_s[:, 1])
    apart = spans_s[1:, 0] >= reach_s[:-1]
    return np.c_[spans_s[np.r_[True, apart], 0], reach_s[np.r_[apart, True]]]
