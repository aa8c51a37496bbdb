import numpy as np
import polars as pl
import pytest

import gazewise
from gazewise.video.frames import write_video

TIME_S = np.arange(600) / 10
LOOKS_S = [(10, 11), (20, 24), (40, 42.5)]  # at the centre stack; the second raises alerts


@pytest.fixture
def results(tmp_path):
    """Two like drives of a minute. The camera was mirrored, so a review that forgot the options would show it."""
    away = sum((start_s <= TIME_S) & (end_s > TIME_S) for start_s, end_s in LOOKS_S)
    log = pl.DataFrame({"time_s": TIME_S, "gaze_yaw_deg": -30.0 * away, "gaze_pitch_deg": -25.0 * away})
    (tmp_path / "logs").mkdir()
    for name in ("p1", "p2"):
        log.write_csv(tmp_path / "logs" / f"{name}.csv")
    gazewise.analyze_study(tmp_path / "logs", tmp_path / "out", method="fixed", mirrored=True, report=False)
    return tmp_path / "out"


@pytest.fixture(scope="session")
def video(tmp_path_factory):
    """Half a minute in which the grey of the picture is eight times the second."""
    pytest.importorskip("av")
    with write_video(path := tmp_path_factory.mktemp("video") / "camera.mkv", 20) as write:
        for frame in range(600):
            write(np.full((48, 64, 3), 8 * (frame // 20), np.uint8), frame / 20)
    return path
