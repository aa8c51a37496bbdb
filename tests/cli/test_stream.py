"""The stream as a process, with real pipes, sockets and signals."""

import json
import math
import signal
import socket
import struct
import subprocess
import sys
from contextlib import contextmanager

import polars as pl
import pytest

from gazewise.drive.stored.calibrations import read_calibration
from gazewise.pipeline.simulate import simulate_drive

GAZEWISE = [sys.executable, "-m", "gazewise"]
LINE = '{{"time_s": {}, "gaze_yaw_deg": {}, "gaze_pitch_deg": 2}}\n'


@contextmanager
def streaming(*options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*GAZEWISE, "stream", *map(str, options)], **pipes, text=True, bufsize=1) as process:
        try:
            yield process
        finally:
            process.kill()


def ask(process, line):
    process.stdin.write(line)
    return json.loads(process.stdout.readline())


def packet(row):
    body = struct.pack(">HHQ", 3, 8, row["TimeStamp"])
    for number, name in [(0x29, "GazeHeading"), (0x2A, "GazePitch"), (0x22, "GazeDirectionQ"), (0x16, "HeadHeading")]:
        body += struct.pack(">HHd", number, 8, row[name])
    body += struct.pack(">HHd", 0x17, 8, row["HeadPitch"])
    return b"SEPD" + struct.pack(">HH", 4, len(body)) + body


def test_lines_packets_and_a_replayed_log_agree_frame_for_frame(tmp_path):
    log = simulate_drive(minutes=1.2, rate_hz=20, case="dropouts").log
    smart_eye = pl.DataFrame(
        {"TimeStamp": [10**9 + round(time_s * 1e7) for time_s in log.time_s], "GazeDirectionQ": log.quality}
        | dict(zip(["GazeHeading", "GazePitch"], log.gaze_deg.T * math.pi / 180, strict=True))
        | dict(zip(["HeadHeading", "HeadPitch"], log.head_deg.T * math.pi / 180, strict=True))
    ).with_columns(pl.col("GazeDirectionQ").fill_nan(0))
    smart_eye.write_csv(tmp_path / "p.log", separator="\t")
    subprocess.run(
        [*GAZEWISE, "drive", tmp_path / "p.log", "--live", "--no-report", "-o", tmp_path / "out"], check=True
    )
    replayed = pl.read_csv(tmp_path / "out/p/frames.csv").to_dicts()
    assert len(replayed) == len(log) and len({row["zone"] for row in replayed}) > 3

    def columns(replies):
        return [{name: reply[name] for name in replayed[0]} for reply in replies]

    with streaming("--udp", 0, "--silence-s", 0) as process, socket.socket(type=socket.SOCK_DGRAM) as tracker:
        host, port = next(line for line in process.stderr if "Listening" in line).split()[-1].split(":")
        assert host == "127.0.0.1"
        replies = []
        for row in smart_eye.iter_rows(named=True):
            tracker.sendto(packet(row), (host, int(port)))
            replies.append(json.loads(process.stdout.readline()))
    assert columns(replies) == replayed

    lines = "".join(
        json.dumps(
            {
                "time_s": row["TimeStamp"] / 1e7,
                "gaze_yaw_deg": math.degrees(row["GazeHeading"]) if row["GazeDirectionQ"] else None,
                "gaze_pitch_deg": math.degrees(row["GazePitch"]),
                "gaze_quality": row["GazeDirectionQ"],
                "head_yaw_deg": math.degrees(row["HeadHeading"]),
                "head_pitch_deg": math.degrees(row["HeadPitch"]),
            }
        )
        + "\n"
        for row in smart_eye.iter_rows(named=True)
    )
    with streaming("--silence-s", 0) as process:
        assert columns(map(json.loads, process.communicate(lines)[0].splitlines())) == replayed


def test_damage_and_silence_then_ctrl_c(tmp_path):
    with streaming("--show", "--silence-s", 0.5, "--save-calibration", tmp_path / "c.json") as process:
        process.stdin.write("".join(LINE.format(n / 10, n % 7) for n in range(50)) + "x" * 200_000 + "\n{\n")
        replies = []
        while not replies or "silent_s" not in replies[-1] or len(replies) < 53:
            replies.append(json.loads(process.stdout.readline()))
        assert [reply["line"] for reply in replies if "error" in reply] == [51, 52]
        assert (replies[-1]["state"], replies[-1]["zone"]) == ("lost", "unknown")
        assert ask(process, LINE.format(9, 1))["time_s"] == 9
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
        said = process.stderr.read()
    assert "the source is silent" in said and "51 frames answered; skipped 2 damaged" in said
    assert "Traceback" not in said
    assert len(read_calibration(tmp_path / "c.json").memory) > 10


def test_a_closed_pipe_ends_it_cleanly(tmp_path):
    with streaming("--silence-s", 0, "--save-calibration", tmp_path / "c.json") as process:
        for n in range(30):
            ask(process, LINE.format(n / 10, n % 7))
        process.stdout.close()
        process.stdin.write(LINE.format(4, 1))
        assert process.wait() == 0
        assert "Error" not in process.stderr.read()
    assert read_calibration(tmp_path / "c.json").source == "gaze"


@pytest.mark.parametrize(
    ("option", "cause"), [("--save-calibration", "would be overwritten"), ("--udp", "give a port")]
)
def test_bad_options_stop_it_before_it_starts(tmp_path, option, cause):
    (tmp_path / "log.csv").write_text("mine")
    with streaming(option, tmp_path / "log.csv") as process:
        assert process.wait() == 1
        assert cause in process.stderr.read()
    assert (tmp_path / "log.csv").read_text() == "mine"
