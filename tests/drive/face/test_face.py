"""On Matplotlib's sample portrait, bent and painted in known ways. The first run fetches the models."""

import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import polars as pl
import pytest
from matplotlib.cbook import get_sample_data
from scipy.spatial.transform import Rotation

from gazewise.core.angles import to_angles
from gazewise.core.errors import InputError
from gazewise.drive.face import track
from gazewise.drive.face.landmarks import Box
from gazewise.drive.face.models import load_models
from gazewise.drive.face.pose import to_camera_axes
from gazewise.drive.face.search import cover_picture, find_faces
from gazewise.drive.face.seats import find_seats
from gazewise.formats.logs import read_log
from gazewise.pipeline.drive import analyze_drive
from gazewise.pipeline.face import log_from_video
from gazewise.video.frames import open_video, write_video

PORTRAIT = cv2.imread(get_sample_data("grace_hopper.jpg", asfileobj=False))[:400, 60:460, ::-1].copy()
EYES, NOSE = [(163, 191), (247, 187)], (206, 222)


def pushed(image, places, shift, radius):
    """The pixels around each place, moved by `shift`."""
    y, x = np.mgrid[:400, :400].astype(np.float32)
    weight = sum(np.exp(-((np.hypot(x - across, y - down) / radius) ** 2)) for across, down in places)
    return cv2.remap(image, x - shift[0] * weight, y - shift[1] * weight, cv2.INTER_LINEAR)


def painted(colour):
    image = PORTRAIT.copy()
    for eye in EYES:
        cv2.ellipse(image, eye, (30, 20), 0, 0, 360, colour, -1)
    return image


def film(path, images, times_s=None):
    with write_video(path, 20) as write:
        for number, image in enumerate(images):
            write(image, times_s[number] if times_s else number / 20)
    return path


def measure(tmp_path, images, **options):
    return pl.read_csv(log_from_video(film(tmp_path / "v.mp4", images), tmp_path / "out", **options))


def change(tmp_path, image):
    log = measure(tmp_path, [PORTRAIT] * 4 + [image] * 4)
    return (log[7] - log[3]).row(0, named=True)


# Someone who faces the camera and looks to their own right moves nose and irises to the image's left.
@pytest.mark.parametrize(
    ("shift", "angle", "sign"), [((-1, 0), "yaw", 1), ((1, 0), "yaw", -1), ((0, -1), "pitch", 1), ((0, 1), "pitch", -1)]
)
def test_signs(tmp_path, shift, angle, sign):
    turned = change(tmp_path, pushed(PORTRAIT, [NOSE], 22 * np.array(shift, np.float32), 70))
    assert sign * turned[f"head_{angle}_deg"] > 3
    glanced = change(tmp_path, pushed(PORTRAIT, EYES, 5 * np.array(shift, np.float32), 11))
    assert sign * glanced[f"gaze_{angle}_deg"] > max(3, abs(glanced[f"head_{angle}_deg"]))


def test_a_mirrored_video_flips_yaw(tmp_path):
    turned = pushed(PORTRAIT, [NOSE], (-25, 0), 70)
    plain, mirrored = (measure(tmp_path, [image] * 4).row(3, named=True) for image in (turned, turned[:, ::-1]))
    assert plain["head_yaw_deg"] > 5
    assert mirrored["head_yaw_deg"] == pytest.approx(-plain["head_yaw_deg"], abs=4)


def test_lowered_lids_lower_the_openness(tmp_path):
    lowered = pushed(PORTRAIT, [(across, down - 4) for across, down in EYES], (0, 9), 20)
    lowered = pushed(lowered, [(across, down + 10) for across, down in EYES], (0, -4), 12)
    wide, narrow = (measure(tmp_path, [image] * 3)["eye_openness"][2] for image in (PORTRAIT, lowered))
    assert narrow < wide - 0.1


def test_hidden_eyes_and_a_hidden_face(tmp_path):
    images = [PORTRAIT, painted((0, 0, 0)), painted((225, 150, 120)), np.zeros_like(PORTRAIT), PORTRAIT]
    log = measure(tmp_path, np.repeat(images, [3, 3, 3, 3, 9], axis=0))[2:15:3]
    assert (log["gaze_quality"] > 0.5).to_list() == [True, False, False, False, True]
    assert log["gaze_quality"][1:4].max() == log["gaze_yaw_deg"][1:4].count() == 0
    assert log["eye_openness"][0] > 0.5
    assert log["eye_openness"][1] is log["eye_openness"][3] is None
    assert log["head_yaw_deg"].is_null().to_list() == [False, False, False, True, False]


def test_tiny_eyes_leave_the_head_and_the_verdict_says_so(tmp_path):
    sways = [pushed(PORTRAIT, [NOSE], (shift, 0), 70) for shift in range(-10, 10)]
    log = measure(tmp_path, [cv2.resize(image, (80, 80), interpolation=cv2.INTER_AREA) for image in sways])
    assert (log["head_yaw_deg"].count(), log["gaze_yaw_deg"].count(), log["eye_openness"].count()) == (20, 0, 0)
    assert "Only head pose" in " ".join(analyze_drive(tmp_path / "out/log.csv").summary["verdict"]["reasons"])


@pytest.mark.parametrize("place", [(15, 360), (1265, 360), (640, 20), (1250, 695)])
def test_a_small_face_that_the_edge_cuts_is_found(tmp_path, place):
    shrink = np.column_stack([0.35 * np.eye(2), place - 0.35 * np.array(NOSE)])
    log = measure(tmp_path, [cv2.warpAffine(PORTRAIT, shrink, (1280, 720), borderValue=(90, 90, 90))] * 3)
    assert np.abs(log.select("face_x_px", "face_y_px").to_numpy() - place).max() < 15


@pytest.mark.parametrize(("turn_deg", "yaws_deg"), [(45, [55]), (-45, [-55]), (15, [])])
def test_a_face_that_the_mesh_denies_counts_only_as_a_profile(turn_deg, yaws_deg):
    models = load_models()

    def denying(image):
        points = models.mesh(image)[0].reshape(-1, 3) - (96, 96, 0)
        return Rotation.from_euler("y", turn_deg, degrees=True).apply(points) + np.array([96, 96, 0]), [-5]

    denying.side_px = models.mesh.side_px
    faces = find_faces(replace(models, mesh=denying), PORTRAIT, cover_picture(400, 400))
    assert [to_angles(face.axes[2])[0] for face in faces] == pytest.approx(yaws_deg)


def test_a_face_that_points_at_the_camera_from_the_side_is_turned():
    # At the right edge of a wide image that is half the angle of view, and to the person's own right.
    right, up, forward = to_camera_axes(np.array([[0.0, 0, 1]]), np.array([[999.5, 0]]), 1000, 1)[0]
    assert (np.degrees(np.arctan2(right, forward)), up) == pytest.approx((35, 0), abs=0.01)


@pytest.mark.parametrize(
    ("options", "side"), [({}, 1), ({"cabin": "sedan-rhd"}, 0), ({"mirrored": True}, 0), ({"driver": "left"}, 0)]
)
def test_the_passenger_never_stands_in_for_the_driver(tmp_path, options, side):
    both, alone = np.hstack([PORTRAIT] * 2), np.hstack([PORTRAIT] * 2)
    alone[:, 400 * side : 400 * side + 400] = 90
    log = measure(tmp_path, [alone] * 3 + [both] * 20 + [alone] * 3, **options)
    assert (log["face_x_px"] // 400).to_list() == [None] * 3 + [side] * 20 + [None] * 3


def test_the_nearest_regular_face_is_the_drivers():
    driver, behind, visitor = Box(200 + 300j, 200), Box(900 + 300j, 90), Box(600 + 300j, 260)
    seats = find_seats([[behind, driver]] * 20 + [[visitor, driver]], None, "right")
    assert seats.pick([behind, visitor, driver]) == driver
    assert seats.pick([behind, visitor]) is None


def test_a_false_face_in_the_hair_takes_no_seat():
    driver, hair, leaning_back = Box(300 + 500j, 400), Box(350 + 310j, 330), Box(300 + 380j, 280)
    assert find_seats([[driver]] * 20 + [[driver, hair]], None, "right").pick([leaning_back]) == leaning_back


def test_time_stamps_and_rotation_are_honoured(tmp_path):
    times_s = [0, 0.05, 0.2, 0.23, 0.3]
    film(tmp_path / "sideways.mp4", [np.rot90(PORTRAIT, -1)] * 5, times_s)
    content = bytearray((tmp_path / "sideways.mp4").read_bytes())
    matrix = content.index(b"tkhd") + 44  # how a phone marks its picture as turned
    content[matrix : matrix + 20] = np.array([0, -65536, 0, 65536, 0], ">i4").tobytes()
    (tmp_path / "v.mp4").write_bytes(content)
    log = pl.read_csv(log_from_video(tmp_path / "v.mp4", tmp_path / "out"))
    assert log["time_s"].to_list() == pytest.approx(times_s)
    assert abs(log["face_x_px"] - NOSE[0]).max() < 15 and log["gaze_quality"].min() > 0.5


def test_the_log_is_made_once_for_each_video(tmp_path, monkeypatch):
    video = film(tmp_path / "v.mp4", [PORTRAIT] * 3)
    assert len(read_log(log_from_video(video, tmp_path / "out"))) == 3
    with monkeypatch.context() as patch:
        patch.delattr(track, "track_driver")
        assert len(read_log(log_from_video(video, tmp_path / "out"))) == 3
    assert len(read_log(log_from_video(film(video, [PORTRAIT] * 5), tmp_path / "out"))) == 5


def test_no_face_no_log_and_no_overwriting(tmp_path):
    with pytest.raises(InputError, match=r"v\.mp4: no face"):
        measure(tmp_path, [np.zeros_like(PORTRAIT)] * 3)
    assert not (tmp_path / "out").exists()
    (tmp_path / "log.csv").write_text("mine")
    with pytest.raises(InputError, match="overwritten"):
        log_from_video(tmp_path / "v.mp4", tmp_path)


def test_a_named_folder_of_models_is_used(tmp_path):
    with pytest.raises(InputError, match=r"models.face_detection_full_range_sparse\.tflite is missing"):
        measure(tmp_path, [PORTRAIT] * 3, models=tmp_path / "models")


def test_the_command_from_a_video_to_an_annotated_one(tmp_path):
    video = film(tmp_path / "cabin.mp4", [PORTRAIT] * 10 + [np.zeros_like(PORTRAIT)] * 30)
    command = [sys.executable, "-m", "gazewise", "drive", video, "--annotate", "--no-report", "-o", tmp_path / "out"]
    subprocess.run(command, check=True)
    zones = pl.read_csv(tmp_path / "out/cabin/frames.csv")["zone"]
    assert len(zones) == 40 and zones[0] != zones[-1] == "unknown"
    images = [frame.image for frame in open_video(tmp_path / "out/cabin/annotated.mp4")]
    assert len(images) == 40
    assert images[-1][:20, :120].max() > 200 and images[-1][200:].max() < 20  # the zone's name, and no box
    assert np.abs(images[0][:20, :120].astype(int) - images[-1][:20, :120]).max() > 100
