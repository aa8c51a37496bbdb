import json
import math
import random
import struct

import pytest

from gazewise.formats.messages import PacketReader
from gazewise.pipeline.drive import analyze_drive
from gazewise.pipeline.simulate import simulate_drive
from gazewise.pipeline.stream import DriveStream


def line(time_s, yaw=1.0, **others):
    return json.dumps({"time_s": time_s, "gaze_yaw_deg": yaw, "gaze_pitch_deg": -2.0} | others)


def packet(*fields):
    parts = [(number, struct.pack(layout, *values)) for number, layout, *values in fields]
    body = b"".join(struct.pack(">HH", number, len(part)) + part for number, part in parts)
    return b"SEPD" + struct.pack(">HH", 4, len(body)) + body


GAZE = (0x29, ">d", -math.pi / 4), (0x2A, ">d", math.pi / 6), (0x22, ">d", 0.5)
STAMP = (0x03, ">Q", 25_000_000)


def test_a_packet_in_any_order_with_unknown_parts():
    sample = PacketReader()(packet((0x777, "2000s", b""), *GAZE, (0x17, ">d", 0), (0x16, ">d", math.pi), STAMP))
    assert (sample.time_s, sample.quality, sample.head) == (2.5, 0.5, (180, 0))
    assert sample.gaze == pytest.approx((-45, 30))


def test_packets_with_a_vector_a_blink_or_only_frame_numbers():
    assert PacketReader()(packet(STAMP, (0x21, ">3d", -1, 0, 1))).gaze == pytest.approx((45, 0))
    assert PacketReader()(packet(STAMP, *GAZE, (0x3F, ">I", 3))).gaze is None
    read = PacketReader()
    clocks = [((0x01, ">I", number), (0x05, ">d", rate), (0x09, ">Q", 0)) for number, rate in [(600, 60), (630, 66)]]
    assert [read(packet(*clock, *GAZE)).time_s for clock in clocks] == [10, 10.5]


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (b"hello there", "not a Smart Eye"),
        (packet(STAMP, *GAZE)[:-12], "cut short"),
        (packet((0x03, ">I", 1), *GAZE), "lengths"),
        (packet(*GAZE), "no clock"),
        (packet(STAMP), "no gaze or head"),
    ],
)
def test_damaged_packets(message, cause):
    assert cause in DriveStream(packets=True).answer(message)["error"]


def test_skipped_lines_are_counted_and_change_no_answer():
    good = [line(n / 10, n % 9) for n in range(40)]
    bad = ["", "[1]", "{", b"\xff", line(None), line(9, "left"), line(9, True), line(9, gaze_quality=90), "[" * 5000]
    clean, stream = DriveStream(), DriveStream()
    replies = [stream.answer(each) for each in [*good[:20], *bad, good[19], good[3], *good[20:]]]
    assert [reply for reply in replies if "error" not in reply] == [clean.answer(each) for each in good]
    assert stream.counts == {"answered": 40, "damaged": len(bad), "repeated": 1, "late": 1}


def test_misnamed_angles_are_an_error_and_absent_ones_are_lost():
    stream = DriveStream()
    assert "gaze_yaw_deg" in stream.answer('{"time_s": 0, "yaw": 1, "pitch": 2}')["error"]
    assert stream.answer('{"time_s": 0}')["yaw_deg"] is None
    assert stream.answer('{"Time (s)": "0.1", "GAZE_YAW_DEG": 1, "gaze_pitch_deg": 2}')["yaw_deg"] is not None


@pytest.mark.parametrize(("step", "look", "warning"), [(0.1, 30, ""), (0.1, 0.5, "radians"), (100, 30, "100 s apart")])
def test_wrong_units_are_pointed_out(caplog, step, look, warning):
    stream = DriveStream()
    caplog.clear()
    for n in range(400):
        stream.answer(line(n * step, look * (n % 30 < 10), gaze_pitch_deg=-look / 4))
    assert len(caplog.records) == bool(warning) and warning in caplog.text


def test_it_recovers_from_a_time_stamp_that_leaps_ahead():
    stream = DriveStream()
    times_s = [*(n / 10 for n in range(50)), 1e12, *(n / 10 for n in range(50, 100))]
    replies = [stream.answer(line(time_s, n % 9)) for n, time_s in enumerate(times_s)]
    assert stream.counts["late"] == 10
    assert replies[-1]["time_s"] == 9.9


def test_alerts_match_those_of_the_replayed_log():
    log = simulate_drive(minutes=3, rate_hz=20, case="phone").log
    stream, starts, before = DriveStream(), [], []
    for row, time_s in enumerate(log.time_s):
        (yaw, pitch), (head_yaw, head_pitch) = log.gaze_deg[row], log.head_deg[row]
        others = {"gaze_pitch_deg": pitch, "head_yaw_deg": head_yaw, "head_pitch_deg": head_pitch}
        others |= {"gaze_quality": log.quality[row], "speed_mps": None if log.speed_mps is None else log.speed_mps[row]}
        alerts = stream.answer(line(time_s, yaw, **others))["alerts"]
        starts += [(alert, time_s) for alert in alerts if alert not in before]
        before = alerts
    assert starts and starts == analyze_drive(log, live=True).alerts.select("alert", "start_s").rows()


@pytest.mark.parametrize("packets", [False, True])
def test_no_damage_stops_the_stream_or_spoils_its_json(packets):
    rng, stream = random.Random(0), DriveStream(packets=packets)
    for n in range(3000):
        whole = packet((0x03, ">Q", n * 10**6), *GAZE, (0x16, ">d", n % 3), (0x17, ">d", 0.1))
        message = bytearray(whole if packets else line(n / 10, n % 9, gaze_quality=0.5).encode())
        for _ in range(rng.choice([0, 0, 0, 1, 3])):
            message[rng.randrange(len(message))] = rng.choice([rng.randrange(256), *b"\x7f\xffe9-"])
        json.dumps(stream.answer(bytes(message)), allow_nan=False)
    assert stream.counts.total() == 3000 and stream.counts["answered"] > 300 and stream.counts["damaged"] > 300


def test_packets_carry_the_eyelids():
    assert PacketReader()(packet(STAMP, *GAZE, (0x50, ">d", 0.004))).eye_openness == pytest.approx(0.4)


@pytest.mark.parametrize(("speed_kmh", "alerted"), [(0, False), (90, True)])
def test_speed_in_any_unit_gates_the_alerts(speed_kmh, alerted):
    log, stream = simulate_drive(minutes=3, rate_hz=20, case="phone").log, DriveStream()
    rows = zip(log.time_s, *log.gaze_deg.T, strict=True)
    replies = [stream.answer(line(t, yaw, gaze_pitch_deg=pitch, speed_kmh=speed_kmh)) for t, yaw, pitch in rows]
    assert any("attend" in reply["alerts"] for reply in replies) == alerted


@pytest.mark.parametrize(("stuck_s", "step_s"), [(0.9, 0.1), (0.18, 0.02), (0, 0.1)])
def test_a_stuck_clock_is_lost_time(stuck_s, step_s):
    stream, frames = DriveStream(), round(5 / step_s)
    for n in range(10):
        stream.answer(line(round(n * step_s, 2), n % 9))
    replies = [stream.answer(line(stuck_s, n % 9)) for n in range(2 * frames)]
    assert [reply["alerts"] for reply in replies] == [[]] * frames + [["tracking_lost"]] * frames
    assert stream.answer(line(1.0))["alerts"] == []


def test_the_first_frame_after_missing_rows_reports_them():
    stream = DriveStream()
    replies = [stream.answer(line(time_s, yaw=time_s)) for time_s in (0, 0.1, 9, 9.1)]
    assert [reply["alerts"] for reply in replies] == [[], [], ["tracking_lost"], []]


def test_turns_shut_eyes_and_places_reach_the_stream():
    log, stream = simulate_drive(minutes=2, rate_hz=10, case="multi_camera").log, DriveStream()
    for time_s, (yaw, pitch) in zip(log.time_s, log.gaze_deg, strict=True):
        stream.answer(line(time_s, yaw, gaze_pitch_deg=pitch))

    def after_4_s(start_s, yaw, **others):
        frames = [(start_s + n / 10, (yaw if n >= 20 else 0) + n % 3 / 2) for n in range(60)]
        return [stream.answer(line(*frame, speed_kmh=25, **others)) for frame in frames][-1]

    assert after_4_s(120, -70)["places"] == {"long_distraction": "non_driving"}
    assert after_4_s(126, -70, steering_deg=-150)["alerts"] == []
    assert after_4_s(132, 0, eye_openness=0)["alerts"] == ["sleep"]
