import av
import cv2
import numpy as np
import pytest

from gazewise.core.errors import InputError
from gazewise.video.frames import open_video, write_video


def encode(path, codec, count=40, display=(), **options):
    """Noise with a white top-left corner, at 10 frames a second."""
    rng = np.random.default_rng(0)
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, 10, width=64, height=48)
        if display:
            stream.set_display_rotation(*display)
        for _ in range(count):
            image = rng.integers(0, 100, (48, 64, 3), np.uint8)
            image[:16, :16] = 255
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="rgb24")))
        container.mux(stream.encode())
    return path


def test_uneven_time_stamps_and_colours_survive_a_round_trip(tmp_path):
    times_s = [0, 0.1, 0.25, 0.3, 1.0]
    with write_video(tmp_path / "a.mp4", 10) as write:
        for time_s in times_s:
            write(np.full((49, 65, 3), (200, 20, 20), np.uint8), time_s)
    frames = list(open_video(tmp_path / "a.mp4"))
    assert [frame.time_s for frame in frames] == pytest.approx(times_s, abs=1e-3)
    assert frames[-1].image[5, 5] == pytest.approx((200, 20, 20), abs=6)


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize(("hflip", "vflip"), [(False, False), (True, False), (False, True)])
def test_rotation_and_flips_are_honoured(tmp_path, turns, hflip, vflip):
    stored = next(iter(open_video(encode(tmp_path / "plain.mp4", "libx264", 2)))).image
    video = open_video(encode(tmp_path / "a.mp4", "libx264", 2, display=(90 * turns, hflip, vflip)))
    shown = np.flip(np.rot90(stored, turns), [0] * vflip + [1] * hflip)
    assert (video.height, video.width) == shown.shape[:2]
    assert np.array_equal(next(iter(video)).image, shown)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.avi", "mpeg4", {}),
        ("a.mkv", "libx264", {}),
        ("a.mp4", "libx264", {}),
        ("a.mp4", "libx264", {"movflags": "faststart"}),
    ],
)
def test_a_cut_video_is_refused(tmp_path, name, codec, options):
    path = encode(tmp_path / name, codec, **options)
    assert len(list(open_video(path))) == 40
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    with pytest.raises(InputError, match="cut short"):
        list(open_video(path))


def test_a_folder_is_read_in_the_order_of_its_numbers(tmp_path):
    for number in (10, 9, 100):
        cv2.imwrite(str(tmp_path / f"frame{number}.png"), np.full((4, 6, 3), (0, 0, number), np.uint8))
    with pytest.raises(InputError, match="--rate-hz"):
        open_video(tmp_path)
    (tmp_path / "seqinfo.ini").write_text("[Sequence]\nframeRate=4\n")
    assert [(frame.time_s, frame.image[0, 0, 0]) for frame in open_video(tmp_path)] == [(0, 9), (0.25, 10), (0.5, 100)]


def test_text_is_no_video(tmp_path):
    (tmp_path / "tracks.txt").write_text("1,9,499.2,157.7,31.0,75.2,1,-1,-1,-1\n" * 500)
    with pytest.raises(InputError, match="not a"):
        open_video(tmp_path / "tracks.txt")


def test_a_failed_write_leaves_nothing(tmp_path):
    with pytest.raises(KeyError), write_video(tmp_path / "a.mp4", 10) as write:
        write(np.zeros((16, 16, 3), np.uint8), 0)
        raise KeyError
    assert not list(tmp_path.iterdir())
