"""What the timeline shows, whether it is drawn in the page or as a figure."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from gazewise.drive.estimate import EYES_SHUT, HEAD_ONLY, WARMING_UP
from gazewise.drive.results import DriveTables
from gazewise.formats.recordings import columns_for
from gazewise.glances.detect import LONGEST_BLINK_S, frame_ends, off_road_glances, seconds_before, spans_of
from gazewise.glances.motion import moving_spans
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
LOOKS_AWAY, LOST_DATA, SHUT, STOPPED = "Looks away", "Lost data", "Eyes shut", "Stopped"
_LOOK_COLOUR, _ALERT_COLOUR, _TASK_COLOUR, _STATE_COLOUR = "#1c2430", "#e4572e", "#1d4f91", "#8792a2"
_MOST_TASK_LANES = 8


@dataclass(frozen=True, eq=False)
class Lane:
    name: str
    group: str
    colour: str
    spans_s: np.ndarray  # (N, 2) from the drive's start, in order and not overlapping

    def share(self, edges_s: np.ndarray) -> np.ndarray:
        """How much of each step between these edges the spans cover."""
        return np.diff(seconds_before(self.spans_s, edges_s)) / np.diff(edges_s)

    def packed(self) -> dict[str, Any]:
        """For the page. Steps between edges are short numbers, which keeps a long drive's page small."""
        steps_ms = np.diff(np.rint(self.spans_s.ravel() * 1000).astype(np.int64), prepend=0)
        return {"name": self.name, "group": self.group, "colour": self.colour, "steps_ms": steps_ms.tolist()}


def lanes_of(drive: DriveTables) -> list[Lane]:
    """A lane for looks away, every zone and lost data, and for each state, alert and task that occurred."""
    origin_s, end_s = drive.measures.select("start_s", "end_s").row(0)
    colours, frames_end_s = zone_colours(drive.cabin.labels), frame_ends(drive.log.time_s)

    def spans(table: pl.DataFrame) -> np.ndarray:
        return table.select("start_s", "end_s").to_numpy().clip(origin_s, end_s) - origin_s

    def outside(table: pl.DataFrame) -> np.ndarray:
        between_s = np.r_[0, spans(table).ravel(), end_s - origin_s].reshape(-1, 2)
        return between_s[between_s[:, 1] > between_s[:, 0]]

    lanes = [Lane(LOOKS_AWAY, "looks", _LOOK_COLOUR, spans(off_road_glances(drive.glances)))]
    lanes += [Lane(name, "zones", colours[name], spans(drive.glances.filter(zone=name))) for name in list(colours)[:-1]]
    lanes.append(Lane(LOST_DATA, "data", _STATE_COLOUR, outside(drive.glances)))
    occasional = []
    for name, state in (("Head only", HEAD_ONLY), (SHUT, EYES_SHUT), ("Warming up", WARMING_UP)):
        spells_s = spans_of(drive.log.time_s, frames_end_s, drive.estimate.state == state) - origin_s
        occasional.append(Lane(name, "data", _STATE_COLOUR, spells_s[np.diff(spells_s)[:, 0] > LONGEST_BLINK_S]))
    if (moving := moving_spans(drive.log.time_s, drive.log.speed_mps)) is not None:
        occasional.append(Lane(STOPPED, "data", _STATE_COLOUR, outside(moving)))
    for alert, name in ALERT_NAMES.items():
        occasional.append(Lane(name, "alerts", _ALERT_COLOUR, spans(drive.alerts.filter(alert=alert))))
    tasks = drive.measures[1:]
    by = ["task", *(name for name in columns_for("condition", tasks.columns) if tasks[name].n_unique() > 1)]
    tasks = tasks.with_columns(task=pl.concat_str(by, separator=", ", ignore_nulls=True))
    if tasks["task"].n_unique() > _MOST_TASK_LANES:
        tasks = tasks.with_columns(task=pl.lit("Tasks"))
    for windows in tasks.partition_by("task"):
        occasional.append(Lane(windows["task"][0], "tasks", _TASK_COLOUR, _merged(spans(windows.sort("start_s")))))
    return lanes + [lane for lane in occasional if len(lane.spans_s)]


def _merged(spans_s: np.ndarray) -> np.ndarray:
    reach_s = np.maximum.accumulate(spans_s[:, 1])
    apart = spans_s[1:, 0] >= reach_s[:-1]
    return np.c_[spans_s[np.r_[True, apart], 0], reach_s[np.r_[apart, True]]]
