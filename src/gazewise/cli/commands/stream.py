import json
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from gazewise.cli.log_options import ColumnMap, RateHz
from gazewise.core.errors import InputError

if TYPE_CHECKING:
    from gazewise.pipeline.stream import DriveStream, Reply

_SKIPS = ("damaged", "unwanted", "late", "repeated")
_SAVE_EVERY_S = 60  # in a car, the usual end is a cut in the power


def stream(
    cabin: Annotated[
        str, Option(metavar="NAME|FILE", help="sedan, suv or truck (add -rhd for right-hand drive), or a TOML file.")
    ] = "sedan",
    udp: Annotated[
        str | None, Option(metavar="[HOST:]PORT", help="Listen for Smart Eye Pro packets, on loopback unless told.")
    ] = None,
    show: Annotated[bool, Option("--show", help="Show the present zone in the terminal.")] = False,
    mirrored: Annotated[bool, Option("--mirrored", help="The camera's image is mirrored.")] = False,
    calibration: Annotated[Path | None, Option(metavar="FILE", help="Start from this saved calibration.")] = None,
    save_calibration: Annotated[
        Path | None, Option(metavar="FILE", help="Save the calibration here, each minute and at the end.")
    ] = None,
    silence_s: Annotated[float, Option(min=0, help="Report a source as lost after this silence; 0 for never.")] = 1.0,
    column_map: ColumnMap = None,
    rate_hz: RateHz = None,
) -> None:
    """Answer frames as they come: JSON lines on standard input, or Smart Eye Pro packets, to JSON lines."""
    stops: list[int] = []

    def stop(number: int, _frame: object) -> None:
        """Finish the frame in hand, so that the calibration is whole. A second signal does not wait."""
        if stops:
            raise KeyboardInterrupt
        stops.append(number)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)

    from gazewise.files.streams import lines_from, listen, packets_from
    from gazewise.pipeline.stream import DriveStream

    if save_calibration:
        _check_can_save(save_calibration)
    listener = None if udp is None else listen(udp)
    drive = DriveStream(
        cabin, calibration, mirrored=mirrored, packets=udp is not None, column_map=column_map, rate_hz=rate_hz
    )
    if listener:
        _say("Listening for Smart Eye Pro packets at {}:{}".format(*listener.getsockname()))
    elif sys.stdin.isatty():
        _say('Reading lines such as {"time_s": 0.0, "gaze_yaw_deg": 4.2, "gaze_pitch_deg": -1.5}')
    source = packets_from(listener) if listener else lines_from(sys.stdin.fileno())
    replies = drive.answers(takewhile(lambda _: not stops, source), silence_s)
    try:
        _send(_saving(replies, drive, save_calibration) if save_calibration else replies, show)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python reports it again as it exits
    finally:
        saved = save_calibration and drive.save_calibration(save_calibration)
    skipped = [f"{drive.counts[kind]:,} {kind}" for kind in _SKIPS if drive.counts[kind]]
    _say(f"{drive.counts['answered']:,} frames answered" + (f"; skipped {', '.join(skipped)}" if skipped else ""))
    if save_calibration:
        _say(f"Calibration saved to {save_calibration}" if saved else "No usable frame, so no calibration was saved")
    if skipped and not drive.counts["answered"]:
        raise Exit(1)


def _check_can_save(path: Path) -> None:
    """Now, and not at the end of the drive."""
    from gazewise.drive.stored.calibrations import read_calibration

    if path.is_dir() or not os.access(next(folder for folder in path.absolute().parents if folder.exists()), os.W_OK):
        raise InputError(f"{path}: cannot save a calibration there; name a file in a folder that you can write to")
    if path.exists() and path.stat().st_size:
        try:
            read_calibration(path)
        except InputError:
            raise InputError(f"{path} is not a calibration and would be overwritten; choose another name") from None


def _saving(replies: "Iterator[Reply]", drive: "DriveStream", path: Path) -> "Iterator[Reply]":
    saved_at = time.monotonic()
    for reply in replies:
        yield reply
        if time.monotonic() - saved_at > _SAVE_EVERY_S:
            saved_at = time.monotonic()
            try:
                drive.save_calibration(path)
            except InputError as error:  # a full disk must not stop the alerts
                _say(f"gazewise: {error}; trying again in a minute")


def _send(replies: "Iterator[Reply]", show: bool) -> None:
    from gazewise.cli.display import ZoneDisplay

    display, wants_lines = ZoneDisplay(), not (show and sys.stdout.isatty())
    try:
        for reply in replies:
            if wants_lines:
                print(json.dumps(reply), flush=True)
            if show:
                display.show(reply)
    finally:
        display.close()


def _say(text: str) -> None:
    with suppress(BrokenPipeError):
        print(text, file=sys.stderr, flush=True)
