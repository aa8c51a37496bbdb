"""A live source to answers and alerts, whatever the source does: damage, repeats, silence or a restart."""

import logging
import math
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from gazewise.core.errors import InputError
from gazewise.drive.cabin import UNKNOWN, Cabin
from gazewise.drive.estimator.calibration import Calibration
from gazewise.drive.results import rounded
from gazewise.drive.turning import turning_dps
from gazewise.formats.cabins import read_cabin
from gazewise.formats.column_maps import MapSource
from gazewise.formats.log_checks import check_rate, refuse_radians
from gazewise.formats.messages import LineReader, PacketReader, Sample
from gazewise.glances.alerts import AlertMonitor, AlertRules
from gazewise.pipeline.live import DriveTracker

Reply = dict[str, Any]  # ready for JSON

SILENCE_S = 1.0  # five missed frames at the lowest rate
# Frames that stay this far behind, and rise among themselves for this long, are on a new clock: the tracker was
# restarted, or one damaged time stamp leapt ahead and would otherwise make every later frame late.
RESTART_BEHIND_S, RESTART_RUN_S, RESTART_FRAMES = 5.0, 1.0, 5
UNITS_CHECK_S, UNITS_CHECK_FRAMES = 30.0, (100, 40_000)  # the opening stretch that is checked as a log is


class DriveStream:
    """Answers a live tracker's messages, with alerts. It is what `gazewise stream` runs.

    It goes on through damaged, late and repeated messages, and through a restart of the tracker's clock.

    Args:
        cabin: A built-in cabin's name, a TOML file or a `Cabin`.
        calibration: A calibration of this driver to start from, or its file.
        mirrored: Whether the camera's image is mirrored.
        packets: Whether messages are Smart Eye Pro's packets. Otherwise they are JSON lines, with a log's names.
        alert_rules: Other thresholds for the alerts.
        column_map: Another tracker's names, as a TOML file or a dict.
        rate_hz: The frame rate, for messages that only count frames.

    Examples:
        >>> stream = gazewise.DriveStream(cabin="sedan")
        >>> stream.answer('{"time_s": 0.0, "gaze_yaw_deg": 4.0, "gaze_pitch_deg": -2.5}')["state"]
        'warming_up'
    """

    def __init__(
        self,
        cabin: str | Path | Cabin = "sedan",
        calibration: str | Path | Calibration | None = None,
        *,
        mirrored: bool = False,
        packets: bool = False,
        alert_rules: AlertRules | None = None,
        column_map: "MapSource | None" = None,
        rate_hz: float | None = None,
    ) -> None:
        self.cabin, self._mirrored, self._rules = read_cabin(cabin), mirrored, alert_rules
        self.counts: Counter[str] = Counter()  # of answered, damaged, unwanted, late and repeated messages
        self._read: Any = (PacketReader if packets else LineReader)(column_map, rate_hz)
        self._opening: list[Sample] | None = None if packets else []  # packets have known units
        self._noun = "packet" if packets else "line"
        self._columns = [f"p_{name}" for name in self.cabin.labels[:-1]]
        AlertMonitor(self.cabin, alert_rules).update(0.0, UNKNOWN)  # loads its code before the first frame waits
        self._start(calibration)

    def _start(self, calibration: str | Path | Calibration | None) -> None:
        self.tracker = DriveTracker(self.cabin, calibration, self._mirrored)
        self._monitor = AlertMonitor(self.cabin, self._rules)
        self._level: str | None = None  # the reasons are told when it changes
        self._last_s, self._unanswered = -math.inf, 0
        self._behind_s: list[float] = []  # the present run of frames that are far behind: first, last and count

    def answer(self, message: bytes | str) -> Reply:
        """Answer one message.

        Args:
            message: A JSON line or a packet.

        Returns:
            A dict with `alerts`, and either `verdict` and the columns of `frames.csv`, or else `error`.
        """
        try:
            sample = self._read(message)
        except InputError as error:
            return self._skip("damaged", str(error))
        if sample is None:
            return self._skip("unwanted", "the column map does not pick it")
        if sample.time_s == self._last_s:
            return self._skip("repeated", f"time_s {sample.time_s} is repeated")
        if sample.time_s < self._last_s:
            if not self._is_new_clock(sample.time_s):
                return self._skip("late", f"time_s {sample.time_s} is late: {self._last_s} has been answered")
            self._start(self.tracker.calibration)
        return self._answer(sample)

    def answers(self, source: Iterable[bytes | str | None], silence_s: float = SILENCE_S) -> Iterator[Reply]:
        """Answer every message of a source, and report its silences.

        A source of lines may take as long as it needs over its first, so that there is one reply to each line.

        Args:
            source: Yields messages, and None now and then while it has none.
            silence_s: After only None for this long, one reply says that tracking is lost. 0 turns that off.

        Yields:
            The replies, as from `answer`.
        """
        quiet_since, watching = None, self._noun == "packet"
        for message in source:
            if message is not None:
                quiet_since, watching = None, True
                yield self.answer(message)
            elif watching and silence_s > 0:
                quiet_since = quiet_since or time.monotonic()
                if time.monotonic() - quiet_since >= silence_s:
                    watching = False
                    reply = self._reply(None, UNKNOWN, [None] * len(self._columns), [None, None], "lost")
                    yield reply | {"alerts": ["tracking_lost"], "places": {}, "silent_s": silence_s}

    def save_calibration(self, path: str | Path) -> bool:
        """Save the tracker's calibration, if it has one yet. There is none before the first usable frame.

        Args:
            path: The JSON file to write.

        Returns:
            Whether there was one to save.
        """
        if calibration := self.tracker.calibration:
            try:
                calibration.save(path)
            except OSError as error:
                raise InputError(f"{path}: the calibration could not be saved ({error.strerror})") from None
        return calibration is not None

    def __repr__(self) -> str:
        return f"<DriveStream: {self.counts['answered']:,} of {self.counts.total():,} messages answered>"

    def _answer(self, sample: Sample) -> Reply:
        self.counts["answered"] += 1
        self._last_s, self._behind_s, self._unanswered = sample.time_s, [], 0
        if (opening := self._opening) is not None:
            opening.append(sample)
            fewest, most = UNITS_CHECK_FRAMES
            if len(opening) >= (fewest if sample.time_s - opening[0].time_s >= UNITS_CHECK_S else most):
                self._opening = None
                _warn_of_units(opening)
        time_s, zone, probabilities, yaw, pitch, state = self.tracker.update(**sample._asdict())
        level = self.tracker.verdict.level
        alerts = self._monitor.update(
            *(time_s, zone, yaw, pitch, sample.speed_mps),
            ready=state != "warming_up" and level != "poor",
            yaw_rate_dps=turning_dps(sample.yaw_rate_dps, sample.steering_deg, sample.speed_mps),
            eye_openness=sample.eye_openness,
            probabilities=probabilities,
        )
        shares, angles = rounded(np.array([probabilities]), np.array([yaw, pitch]), float)
        direction = [None if math.isnan(angle) else angle for angle in angles.tolist()]
        return self._reply(time_s, zone, shares[0].tolist(), direction, state) | self._told(alerts)

    def _reply(self, time_s: float | None, zone: str, probabilities: list, direction: list, state: str) -> Reply:
        reply: Reply = {"time_s": time_s, "zone": zone}
        reply.update(zip(self._columns, probabilities, strict=True))
        reply.update(yaw_deg=direction[0], pitch_deg=direction[1], state=state, verdict=self.tracker.verdict.level)
        if (verdict := self.tracker.verdict).level != self._level:
            reply["reasons"], self._level = list(verdict.reasons), verdict.level
        return reply

    def _skip(self, kind: str, cause: str) -> Reply:
        """A run of messages that cannot be answered, as from a stuck clock, is lost time at the source's usual rate."""
        self.counts[kind] += 1
        self._unanswered += kind != "unwanted"
        alerts = self._monitor.unanswered(self._unanswered)
        return {"error": cause, "skipped": kind, self._noun: self.counts.total()} | self._told(alerts)

    def _told(self, alerts: tuple[str, ...]) -> Reply:
        return {"alerts": list(alerts), "places": self._monitor.places}

    def _is_new_clock(self, time_s: float) -> bool:
        if time_s > self._last_s - RESTART_BEHIND_S:
            return False
        first_s, last_s, count = self._behind_s or (time_s, time_s, 0)
        if not 0 <= time_s - last_s < RESTART_RUN_S:
            first_s, count = time_s, 0
        self._behind_s = [first_s, time_s, count + 1]
        return time_s - first_s >= RESTART_RUN_S and count >= RESTART_FRAMES


def _warn_of_units(samples: list[Sample]) -> None:
    """What would stop a log is only said here, since a stream must go on."""
    time_s, lost = np.array([sample.time_s for sample in samples]), (math.nan, math.nan)
    try:
        check_rate(time_s)
        for kind in ("gaze", "head"):
            refuse_radians(time_s, np.array([getattr(sample, kind) or lost for sample in samples]), kind)
    except InputError as error:
        logging.getLogger("gazewise").warning(f"These answers are probably wrong: {str(error).partition(';')[0]}.")
